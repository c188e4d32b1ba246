// The aggregate functions' names and types.
#include "function/aggregate/accumulators.h"
#include "function/registry.h"

namespace rubato {
namespace {

using Arguments = std::span<const Type>;

AggregateFunctionPtr share(AggregateFunction function) {
  return std::make_shared<AggregateFunction>(std::move(function));
}

bool isOneBoolean(Arguments arguments) {
  return arguments.size() == 1 &&
         (arguments[0].is(TypeKind::kBoolean) || arguments[0].is(TypeKind::kUnknown));
}

AggregateFunctionPtr bindCount(Arguments arguments) {
  if (arguments.size() > 1) return nullptr;
  return share({.name = "count",
                .kind = AggregateKind::kCount,
                .parameterTypes = {arguments.begin(), arguments.end()},
                .resultType = Type::bigint(),
                .zeroWhenEmpty = true,
                .acceptsNarrow = true,
                .readsValues = false,
                .makeAccumulator = makeCount});
}

AggregateFunctionPtr bindCountIf(Arguments arguments) {
  if (!isOneBoolean(arguments)) return nullptr;
  return share({.name = "count_if",
                .parameterTypes = {Type::boolean()},
                .resultType = Type::bigint(),
                .zeroWhenEmpty = true,
                .makeAccumulator = makeCountIf});
}

AggregateFunctionPtr bindSumOrAverage(AggregateKind kind, Arguments arguments) {
  if (arguments.size() != 1) return nullptr;
  const Type term =
      arguments[0].isInteger() || arguments[0].is(TypeKind::kUnknown) ? Type::bigint() : arguments[0];
  if (!term.isNumeric() && !term.is(TypeKind::kIntervalDaySecond) && !term.is(TypeKind::kIntervalYearMonth)) {
    return nullptr;
  }
  const bool sum = kind == AggregateKind::kSum;
  Type result = term;
  if (sum && term.is(TypeKind::kDecimal)) result = Type::decimal(Type::kMaxDecimalPrecision, term.scale());
  if (!sum && term.isInteger()) result = Type::doublePrecision();
  return share(
      {.name = sum ? "sum" : "avg",
       .kind = kind,
       .parameterTypes = {term},
       .resultType = result,
       .acceptsNarrow = true,
       .makeAccumulator = [=] { return (sum ? makeSum : makeAverage)(!term.isFloating(), result); }});
}

AggregateFunctionPtr bindChoice(std::string name, AggregateKind kind, Arguments arguments) {
  if (arguments.size() != 1 || arguments[0].isNested()) return nullptr;
  return share({.name = std::move(name),
                .kind = kind,
                .parameterTypes = {arguments[0]},
                .resultType = arguments[0],
                .makeAccumulator = [kind, type = arguments[0]] { return makeChoice(kind, type); }});
}

AggregateFunctionPtr bindLogical(std::string name, AggregateKind kind, Arguments arguments) {
  const Type boolean[] = {Type::boolean()};
  return isOneBoolean(arguments) ? bindChoice(std::move(name), kind, boolean) : nullptr;
}

}  // namespace

void registerAggregates(FunctionRegistry& registry) {
  using enum AggregateKind;
  registry.aggregate(
      "count",
      {"The number of rows, or of values that are not NULL.", "count(x) FROM (VALUES 1, NULL, 3) t(x)", "2"},
      bindCount);
  registry.aggregate("count_if",
                     {"The number of true values.", "count_if(x > 1) FROM (VALUES 1, 2, 3) t(x)", "2"},
                     bindCountIf);
  registry.aggregate("sum", {"The sum of the values.", "sum(x) FROM (VALUES 1.5, 2.25) t(x)", "3.75"},
                     [](Arguments types) { return bindSumOrAverage(kSum, types); });
  registry.aggregate("avg", {"The mean of the values.", "avg(x) FROM (VALUES 1, 2) t(x)", "1.5"},
                     [](Arguments types) { return bindSumOrAverage(kAvg, types); });
  registry.aggregate("min", {"The least value.", "min(x) FROM (VALUES 'b', 'a') t(x)", "a"},
                     [](Arguments types) { return bindChoice("min", kMin, types); });
  registry.aggregate("max", {"The greatest value.", "max(x) FROM (VALUES 'b', 'a') t(x)", "b"},
                     [](Arguments types) { return bindChoice("max", kMax, types); });
  registry.aggregate("any_value arbitrary",
                     {"Some value that is not NULL.", "any_value(x) FROM (VALUES NULL, 7) t(x)", "7"},
                     [](Arguments types) { return bindChoice("any_value", kAnyValue, types); });
  registry.aggregate("bool_and every",
                     {"Whether all values are true.", "bool_and(x) FROM (VALUES true, false) t(x)", "false"},
                     [](Arguments types) { return bindLogical("bool_and", kMin, types); });
  registry.aggregate("bool_or",
                     {"Whether any value is true.", "bool_or(x) FROM (VALUES true, false) t(x)", "true"},
                     [](Arguments types) { return bindLogical("bool_or", kMax, types); });
}

}  // namespace rubato
