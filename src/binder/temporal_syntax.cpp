#include "binder/temporal_syntax.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "binder/leniency.h"
#include "binder/typing.h"
#include "expr/evaluator.h"
#include "type/time_zone.h"
#include "type/value_text.h"

namespace rubato::binder {
namespace {

Type temporalType(bool hasDate, bool hasZone, int64_t digits) {
  if (digits > kMaxTimestampPrecision) {
    fail(ErrorCode::kNumericValueOutOfRange, "{} precision must be in range [0, {}]: {}",
         hasDate ? "TIMESTAMP" : "TIME", kMaxTimestampPrecision, digits);
  }
  const auto precision = static_cast<int32_t>(digits);
  if (hasDate) return hasZone ? Type::timestampWithZone(precision) : Type::timestamp(precision);
  return hasZone ? Type::timeWithZone(precision) : Type::time(precision);
}

bool isTimestamp(const Type& type) {
  return type.is(TypeKind::kTimestamp) || type.is(TypeKind::kTimestampWithZone);
}

Value converted(Value value, const Type& type) {
  return evaluateConstant(makeCast(makeLiteral(std::move(value)), type));
}

// Each field of EXTRACT is the function of its name.
struct ExtractField {
  enum Part : uint8_t { kDate, kTime, kZone };

  std::string_view name;
  Part part = kDate;
  // The kind of interval that has it, if any.
  TypeKind interval = TypeKind::kUnknown;

  bool isIn(const Type& type) const {
    if (interval != TypeKind::kUnknown && type.is(interval)) return true;
    if (part == kDate) return type.is(TypeKind::kDate) || isTimestamp(type);
    return part == kTime ? type.isTimeOrTimestamp() : type.isZoned();
  }
};

constexpr auto kExtractFields =
    std::to_array<ExtractField>({{"year", ExtractField::kDate, TypeKind::kIntervalYearMonth},
                                 {"quarter"},
                                 {"month", ExtractField::kDate, TypeKind::kIntervalYearMonth},
                                 {"week"},
                                 {"day", ExtractField::kDate, TypeKind::kIntervalDaySecond},
                                 {"day_of_month"},
                                 {"day_of_week"},
                                 {"dow"},
                                 {"day_of_year"},
                                 {"doy"},
                                 {"year_of_week"},
                                 {"yow"},
                                 {"hour", ExtractField::kTime, TypeKind::kIntervalDaySecond},
                                 {"minute", ExtractField::kTime, TypeKind::kIntervalDaySecond},
                                 {"second", ExtractField::kTime, TypeKind::kIntervalDaySecond},
                                 {"timezone_hour", ExtractField::kZone},
                                 {"timezone_minute", ExtractField::kZone}});

}  // namespace

std::optional<Value> timeLiteral(const std::string& text, const Type& type) {
  const bool hasDate = isTimestamp(type);
  const std::optional<ParsedTimestamp> parsed = hasDate ? parseTimestamp(text) : parseTime(text);
  if (!parsed) return std::nullopt;
  // A cast would move a time that its zone skips.
  if (parsed->zone && (!ZonedTimestamp::isInRange(parsed->value.micros) ||
                       !strictOffset(*parsed->zone, wholeSeconds(parsed->value)))) {
    return std::nullopt;
  }
  return converted(Value::varchar(text), temporalType(hasDate, parsed->zone.has_value(), parsed->precision));
}

Value currentTime(const ast::Expression& keyword) {
  const std::string& name = keyword.text;
  const int64_t precision =
      keyword.arguments.empty() ? kDefaultTimestampPrecision : std::stoll(keyword.arguments.front()->text);
  const Type type = name == "current_date"
                        ? Type::date()
                        : temporalType(name.ends_with("stamp"), name.starts_with("current"), precision);
  const SessionTime session = SessionTimeScope::current();
  const Timestamp start{session.startMicros};
  const ZoneId zone = type.is(TypeKind::kTimeWithZone) ? fixedZoneAt(session.zone, start) : session.zone;
  const Int128 now = ZonedTimestamp{start, zone}.pack();
  return converted(Value::ofInteger(Type::timestampWithZone(kMaxTimestampPrecision), now), type);
}

ExprPtr bindAtTimeZone(const ast::Expression& node, const Site& site) {
  std::vector<ExprPtr> operands = bindAll(node.arguments, site);
  if (!operands[0]->type.isTimeOrTimestamp() && !isGuessed(operands[0]->type, site.binding())) {
    failAt(node.arguments[0]->position, ErrorCode::kTypeMismatch,
           "Type of value must be a time or timestamp with or without time zone (actual {})",
           operands[0]->type);
  }
  return callFunction("at_timezone", std::move(operands));
}

ExprPtr bindExtract(const ast::Expression& node, const Site& site) {
  const auto* field = std::ranges::find(kExtractFields, node.text, &ExtractField::name);
  if (field == kExtractFields.end()) fail(ErrorCode::kSyntaxError, "Invalid EXTRACT field: {}", node.text);
  ExprPtr value = bindExpression(*node.arguments[0], site);
  if (!field->isIn(value->type) && !isGuessed(value->type, site.binding())) {
    failAt(node.arguments[0]->position, ErrorCode::kTypeMismatch, "Cannot extract {} from {}",
           asciiUpper(node.text), value->type);
  }
  return callFunction(field->name, {std::move(value)});
}

}  // namespace rubato::binder
