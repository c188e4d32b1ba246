// Lengths of time as text.
#include <cmath>

#include "function/row_function.h"
#include "type/text_cursor.h"
#include "type/value_text.h"

namespace rubato {
namespace {

// Beyond the range of a bigint, its largest value.
int64_t roundSize(double size) { return size < 0x1p63 ? std::llround(size) : INT64_MAX; }

int64_t parseDuration(CheckedCall& call, std::string_view text) {
  constexpr std::pair<std::string_view, double> kMillisPerUnit[] = {
      {"ns", 1e-6}, {"us", 1e-3}, {"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"h", 36e5}, {"d", 864e5}};
  const std::string_view trimmed = trimBlanks(text);
  TextCursor cursor(trimmed);
  if (cursor.takeDigits().empty() || (cursor.take('.') && cursor.takeDigits().empty())) {
    return call.invalidArgument("duration is not a valid data duration string: {}", text);
  }
  const double count =
      *parseFloating(trimmed.substr(0, trimmed.size() - cursor.rest().size()), Type::doublePrecision());
  const std::string_view unit = trimBlanks(cursor.rest());
  for (const auto& [name, millis] : kMillisPerUnit) {
    if (name != unit) continue;
    if (count * millis >= 0x1p63) return call.invalidArgument("duration is too long: {}", text);
    return std::llround(count * millis);
  }
  return call.invalidArgument("Unknown time unit: {}", unit);
}

std::string_view humanReadableSeconds(CheckedCall& call, double signedSeconds) {
  constexpr std::pair<std::string_view, int64_t> kUnits[] = {{" week", 7 * kSecondsPerDay},
                                                             {" day", kSecondsPerDay},
                                                             {" hour", 3600},
                                                             {" minute", 60},
                                                             {" second", 1}};
  std::string& text = call.scratch();
  if (!std::isfinite(signedSeconds)) {
    appendDoubleText(text, call.type(0), signedSeconds);
    return call.invalidArgument("Invalid argument found: {}", text);
  }
  int64_t seconds = roundSize(std::fabs(signedSeconds));
  for (const auto& [name, size] : kUnits) {
    const int64_t count = seconds / size;
    seconds %= size;
    if (count == 0 && (size > 1 || !text.empty())) continue;
    if (!text.empty()) text += ", ";
    text.append(fmt::format_int(count).c_str()).append(name).append(count != 1, 's');
  }
  return call.copy(text);
}

}  // namespace

void registerDurations(FunctionRegistry& registry) {
  registry.scalar(
      "parse_duration",
      {"Reads a number and a unit: ns, us, ms, s, m, h or d.", "parse_duration('1.5 h')", "0 01:30:00.000"},
      {{"(varchar) -> interval day to second", perRow<parseDuration>}});
  registry.scalar("human_readable_seconds",
                  {"Seconds as weeks, days, hours, minutes and seconds.", "human_readable_seconds(3725)",
                   "1 hour, 2 minutes, 5 seconds"},
                  {{"(double) -> varchar", perRow<humanReadableSeconds>}});
}

}  // namespace rubato
