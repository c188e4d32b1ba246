#include "function/aggregate/ordered_input.h"

#include "function/aggregate/row_collector.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

// Keeps every row, and gives each group's rows in order to the function itself at the end.
class OrderedInput final : public RowCollector {
 public:
  OrderedInput(AggregateFunctionPtr function, std::span<const Type> columns, std::vector<ArgumentOrder> order)
      : RowCollector(columns, {}, Growth::kKeepsAll),
        function_(std::move(function)),
        order_(std::move(order)) {}

 private:
  // Sorting here and not in a reducer spares sorting partial lists, and shares the work among threads.
  VectorPtr result(const GroupLists& lists) const override {
    std::vector<KeyOrder> keys;
    keys.reserve(order_.size());
    for (const ArgumentOrder& key : order_) keys.emplace_back(lists.columns[key.argument], key.direction);
    PodVector<uint32_t> rows(lists.columns[0]->size());
    for (uint32_t row = 0; row < rows.size(); ++row) rows[row] = row;
    PodVector<uint32_t> ids;
    for (uint32_t group = 0; group < lists.size(); ++group) {
      const ElementRange range = lists.ranges[group];
      KeyOrder::sort(keys, {rows.data() + range.offset, range.size});
      ids.resize(range.offset + range.size, group);
    }

    const std::unique_ptr<Accumulator> accumulator = function_->makeAccumulator();
    accumulator->grow(lists.size());
    for (size_t begin = 0; begin < rows.size(); begin += kBatchRows) {
      const uint32_t count = std::min<size_t>(kBatchRows, rows.size() - begin);
      std::vector<VectorPtr> arguments(function_->parameterTypes.size());
      for (size_t i = 0; i < arguments.size(); ++i) {
        arguments[i] = take(lists.columns[i], {rows.data() + begin, count});
      }
      accumulate(*function_, *accumulator, {ids.data() + begin, count, lists.size(), false},
                 std::move(arguments));
    }
    return accumulator->finish(0, lists.size());
  }

  AggregateFunctionPtr function_;
  std::vector<ArgumentOrder> order_;
};

}  // namespace

AggregateFunctionPtr withOrderedInput(const AggregateFunctionPtr& function, std::span<const Type> moreKeys,
                                      const std::vector<ArgumentOrder>& order) {
  auto ordered =
      std::make_shared<AggregateFunction>(AggregateFunction{.name = function->name,
                                                            .parameterTypes = function->parameterTypes,
                                                            .resultType = function->resultType,
                                                            .zeroWhenEmpty = function->zeroWhenEmpty,
                                                            .keepsNulls = function->keepsNulls,
                                                            .lambdas = function->lambdas});
  for (const ArgumentOrder& key : order) {
    ordered->name += fmt::format("_by_{}{}{}", key.argument + 1, key.direction.descending ? "_desc" : "",
                                 key.direction.nullsFirst ? "_nulls_first" : "");
  }
  std::vector<Type>& types = ordered->parameterTypes;
  ordered->keepsNulls.resize(types.size(), false);
  types.insert(types.end(), moreKeys.begin(), moreKeys.end());
  ordered->keepsNulls.resize(types.size(), true);
  ordered->makeAccumulator = [=] { return std::make_unique<OrderedInput>(function, types, order); };
  return ordered;
}

}  // namespace rubato
