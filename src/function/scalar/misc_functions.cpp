// Functions that belong to no family.
#include "function/row_function.h"
#include "function/scalar/ascii_set.h"
#include "type/value_text.h"

namespace rubato {
namespace {

using Text = std::string_view;

// Exactly, whatever the number of digits. Each step makes room for its carry with four leading zeros.
std::string timesPowerOf1024(Text number, size_t power) {
  std::string digits = std::string(4 * power, '0').append(number);
  for (size_t step = 0; step < power; ++step) {
    int carry = 0;
    for (size_t i = digits.size(); i-- > 0;) {
      if (digits[i] == '.') continue;
      carry += (digits[i] - '0') * 1024;
      digits[i] = static_cast<char>('0' + carry % 10);
      carry /= 10;
    }
  }
  return digits;
}

Int128 parseDataSize(CheckedCall& call, Text text) {
  constexpr Text kUnits[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB", "ZB", "YB"};
  static constexpr AsciiSet kNumber = kAsciiDigits.with(".");
  const Text number = text.substr(0, kNumber.prefixIn(text));
  const size_t power = std::ranges::find(kUnits, text.substr(number.size())) - kUnits;
  if (power == std::size(kUnits) || number.empty() || number == "." || std::ranges::count(number, '.') > 1) {
    return call.invalidArgument("Invalid data size: '{}'", text);
  }
  const std::string bytes = '0' + timesPowerOf1024(number, power);
  const std::optional<ParsedDecimal> whole = parseDecimal(Text(bytes).substr(0, bytes.find('.')), 0);
  if (whole && !whole->overflow) return whole->value;
  return call.fail(ErrorCode::kNumericValueOutOfRange, "Value out of range: '{}'", text);
}

// Clients choose their SQL by this number.
Text dialectVersion(Call& call) { return call.copy("434"); }

}  // namespace

void registerMiscFunctions(FunctionRegistry& registry) {
  registry.scalar("parse_data_size parse_presto_data_size",
                  {"The bytes in a size with a unit from B, kB and MB to YB, in powers of 1024.",
                   "parse_data_size('1.5kB')", "1536"},
                  {{"(varchar) -> decimal(38, 0)", perRow<parseDataSize>}});
  registry.scalar("version", {"The version of Trino whose SQL Rubato takes.", "version()", "434"},
                  {{"() -> varchar", perRow<dialectVersion>}});
}

}  // namespace rubato
