#include <charconv>

#include "base/error.h"
#include "function/text/java_format.h"

namespace rubato {
namespace {

using Text = std::string_view;

constexpr int32_t kNone = FormatSpecifier::kNone;
constexpr int32_t kMaxNumber = 1 << 20;

bool isOneOf(char c, Text set) { return set.find(c) != Text::npos; }

Text takeAll(Text& text, Text set) {
  const Text taken = text.substr(0, text.find_first_not_of(set));
  text.remove_prefix(taken.size());
  return taken;
}

bool take(Text& text, char c) {
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}

int32_t takeNumber(Text& text) {
  const Text digits = takeAll(text, "0123456789");
  int32_t number = digits.empty() ? kNone : INT32_MAX;
  std::from_chars(digits.begin(), digits.end(), number);
  return number;
}

Text flagsAllowedIn(char conversion) {
  switch (conversion) {
    case 'd':
    case 'g':
      return "<-+ 0,(";
    case 'o':
    case 'x':
      return "<-#0";
    case 'e':
      return "<-#+ 0(";
    case 'f':
      return "<-#+ 0,(";
    case 'a':
      return "<-#+ 0";
    case '%':
      return "-";
    case 'n':
      return "";
    default:
      return "<-";
  }
}

std::string problemOf(const FormatSpecifier& s) {
  if (!isOneOf(s.conversion, s.upperCase ? "bhscxegat" : "bhscdoxefgat%n") ||
      (s.conversion == 't' && !isOneOf(s.timeField, "HIklMSLNpzZsQBbhAaCYyjmdeRTrDFc"))) {
    return "unknown conversion";
  }
  for (const char flag : s.flags) {
    if (s.flags.find(flag) != s.flags.rfind(flag)) return fmt::format("flag '{}' is repeated", flag);
    if (!isOneOf(flag, flagsAllowedIn(s.conversion))) return fmt::format("flag '{}' does not apply", flag);
  }
  if ((s.has('+') && s.has(' ')) || (s.has('-') && s.has('0'))) return "the flags conflict";
  if (s.width == kNone && (s.has('-') || s.has('0'))) return "the width is missing";
  if (s.width != kNone && s.conversion == 'n') return "a width does not apply";
  if (s.precision != kNone && !isOneOf(s.conversion, "bhsefga")) return "a precision does not apply";
  if (std::max(s.width, s.precision) > kMaxNumber) return fmt::format("a size is over {}", kMaxNumber);
  return {};
}

// What follows a percent sign. `argument` is the written index, from 1.
FormatSpecifier takeSpecifier(Text& text) {
  FormatSpecifier specifier;
  Text indexed = text;
  if (const int32_t index = takeNumber(indexed); index != kNone && take(indexed, '$')) {
    specifier.argument = index;
    text = indexed;
  }
  specifier.flags = takeAll(text, "<-#+ 0,(");
  specifier.width = takeNumber(text);
  if (take(text, '.')) {
    specifier.precision = takeNumber(text);
    if (specifier.precision == kNone) return specifier;
  }
  const auto takeLetter = [&] { return text.empty() ? '\0' : std::exchange(text, text.substr(1))[0]; };
  const char letter = takeLetter();
  specifier.upperCase = letter >= 'A' && letter <= 'Z';
  specifier.conversion = specifier.upperCase ? static_cast<char>(letter - 'A' + 'a') : letter;
  if (specifier.conversion == 't') specifier.timeField = takeLetter();
  return specifier;
}

}  // namespace

FormatPattern parseFormatPattern(Text text) {
  FormatPattern pattern;
  int32_t nextInTurn = 0;
  int32_t previous = kNone;
  for (size_t percent = 0; (percent = text.find('%')) != Text::npos;) {
    const Text before = text.substr(0, percent);
    text.remove_prefix(percent + 1);
    FormatSpecifier& specifier = pattern.specifiers.emplace_back(takeSpecifier(text));
    specifier.before = before;
    std::string problem = problemOf(specifier);
    if (isOneOf(specifier.conversion, "%n")) {
      specifier.argument = kNone;
    } else {
      if (!specifier.has('<')) previous = specifier.argument == kNone ? nextInTurn++ : specifier.argument - 1;
      specifier.argument = previous;
      if (previous == kNone) problem = "there is no such argument";
    }
    if (!problem.empty()) {
      pattern.error = fmt::format("specifier {}: {}", pattern.specifiers.size(), problem);
      break;
    }
  }
  pattern.after = text;
  return pattern;
}

}  // namespace rubato
