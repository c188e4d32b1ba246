#include "function/datetime/temporal.h"

#include "base/text.h"

namespace rubato::datetime {

Unit parseUnit(std::string_view name) {
  constexpr std::pair<std::string_view, Unit> kUnits[] = {{"millisecond", {.millis = 1}},
                                                          {"second", {.millis = kMillisPerSecond}},
                                                          {"minute", {.millis = kMillisPerMinute}},
                                                          {"hour", {.millis = kMillisPerHour}},
                                                          {"day", {.millis = kMillisPerDay}},
                                                          {"week", {.millis = 7 * kMillisPerDay}},
                                                          {"month", {.months = 1}},
                                                          {"quarter", {.months = 3}},
                                                          {"year", {.months = 12}}};
  const std::string lower = asciiLower(name);
  for (const auto& [known, unit] : kUnits) {
    if (known == lower) return unit;
  }
  return {};
}

const Unit* unitNamed(CheckedCall& call, std::string_view name) {
  const Unit& unit = call.prepared(name, parseUnit);
  const Type& type = call.type(call.argumentCount() - 1);
  const bool isDate = type.is(TypeKind::kDate);
  const bool isTime = type.is(TypeKind::kTime) || type.is(TypeKind::kTimeWithZone);
  if (unit.isDayOrLonger() ? !isTime : unit.millis > 0 && !isDate) return &unit;
  call.invalidArgument("'{}' is not a valid {} field", asciiLower(name),
                       isDate   ? "DATE"
                       : isTime ? "TIME"
                                : "TIMESTAMP");
  return nullptr;
}

}  // namespace rubato::datetime
