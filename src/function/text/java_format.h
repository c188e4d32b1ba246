#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/int128.h"
#include "type/type.h"

// The format strings of Java's Formatter, for the root locale.
namespace rubato {

// %[index$][flags][width][.precision]conversion, and the plain text before it.
struct FormatSpecifier {
  static constexpr int32_t kNone = -1;

  std::string before;
  std::string flags;
  // From 0; kNone for %% and %n.
  int32_t argument = kNone;
  int32_t width = kNone;
  int32_t precision = kNone;
  // In lower case.
  char conversion = 0;
  bool upperCase = false;
  // What follows %t.
  char timeField = 0;

  bool has(char flag) const { return flags.find(flag) != std::string::npos; }
};

struct FormatPattern {
  std::vector<FormatSpecifier> specifiers;
  std::string after;
  // What is wrong with the pattern, if anything.
  std::string error;
};

FormatPattern parseFormatPattern(std::string_view text);

// A value that is not NULL, in the member that its physical type calls for.
struct FormatArgument {
  const Type& type;
  Int128 integer = 0;
  double floating = 0;
  std::string_view text;
};

// Each of these returns false if the conversion does not apply to the argument's type.

// d, o, x, e, f, g and a, with the sign and the zeros that the flags ask for.
bool appendFormattedNumber(std::string& out, const FormatSpecifier& specifier,
                           const FormatArgument& argument);
// The field that follows %t.
bool appendFormattedTime(std::string& out, char field, const FormatArgument& argument);
// Dates, times and timestamps as ISO 8601, leaving out seconds and digits that are zero.
bool appendJavaTime(std::string& out, const FormatArgument& argument);

// As Java's BigDecimal prints itself: "1.50", "1E-8".
void appendJavaDecimal(std::string& out, Int128 value, int32_t scale);

}  // namespace rubato
