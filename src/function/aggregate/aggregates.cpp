// Counts, sums and means, and the list of the other families of aggregates.
#include "function/aggregate/accumulators.h"
#include "function/registry.h"

namespace rubato {
namespace {

void count(AggregateFunction& function) {
  function.kind = AggregateKind::kCount;
  function.zeroWhenEmpty = true;
  function.acceptsNarrow = true;
  function.readsValues = false;
  function.makeAccumulator = makeCount;
}

void countIf(AggregateFunction& function) {
  function.zeroWhenEmpty = true;
  function.makeAccumulator = makeCountIf;
}

template <AggregateKind kKind>
void total(AggregateFunction& function) {
  function.kind = kKind;
  function.acceptsNarrow = true;
  function.makeAccumulator = [exact = !function.parameterTypes[0].isFloating(),
                              result = function.resultType] {
    return (kKind == AggregateKind::kSum ? makeSum : makeAverage)(exact, result);
  };
}

}  // namespace

void registerAggregates(FunctionRegistry& registry) {
  using enum AggregateKind;
  constexpr std::string_view kDays = "(interval day to second) -> interval day to second";
  constexpr std::string_view kMonths = "(interval year to month) -> interval year to month";
  registry.aggregate(
      "count",
      {"The number of rows, or of values that are not NULL.", "count(x) FROM (VALUES 1, NULL, 3) t(x)", "2"},
      {{"() -> bigint", count}, {"(T) -> bigint", count}});
  registry.aggregate("count_if",
                     {"The number of true values.", "count_if(x > 1) FROM (VALUES 1, 2, 3) t(x)", "2"},
                     {{"(boolean) -> bigint", countIf}});
  registry.aggregate("sum", {"The sum of the values.", "sum(x) FROM (VALUES 1.5, 2.25) t(x)", "3.75"},
                     {{"(bigint) -> bigint", total<kSum>},
                      {"(decimal(p,s)) -> decimal(38,s)", total<kSum>},
                      {"(F) -> F", total<kSum>},
                      {kDays, total<kSum>},
                      {kMonths, total<kSum>}});
  registry.aggregate("avg", {"The mean of the values.", "avg(x) FROM (VALUES 1, 2) t(x)", "1.5"},
                     {{"(bigint) -> double", total<kAvg>},
                      {"(decimal(p,s)) -> decimal(p,s)", total<kAvg>},
                      {"(F) -> F", total<kAvg>},
                      {kDays, total<kAvg>},
                      {kMonths, total<kAvg>}});
  registerChoices(registry);
  registerCollections(registry);
  registerDistinctCount(registry);
  registerDistributionSummaries(registry);
  registerFolds(registry);
  registerStatistics(registry);
}

}  // namespace rubato
