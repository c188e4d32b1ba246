// The aggregates that choose rows by a key of any type, and the declarations of all that choose.
#include "function/aggregate/accumulators.h"
#include "function/aggregate/key_order.h"
#include "function/aggregate/row_collector.h"
#include "function/registry.h"

namespace rubato {
namespace {

using enum AggregateKind;

KeyDirection bestFirst(AggregateKind kind) { return {.descending = kind == kMax, .nanLast = true}; }

// The value in the row with the best key; the first such row wins. With one argument, that is both.
class BestRow final : public Accumulator {
 public:
  BestRow(std::span<const Type> parameters, const Type& /*result*/, AggregateKind kind)
      : kind_(kind), columns_(parameters.begin(), parameters.end()) {}

  void grow(uint32_t groups) override {
    best_.resize(groups, {UINT64_MAX, kEmpty});
    for (GroupValues& column : columns_) column.grow(groups);
  }

  void add(const GroupIds& groups, std::span<const VectorPtr> arguments) override {
    improved_.clear();
    if (kind_ == kAnyValue) {
      findFirst(groups, arguments[0]->nulls());
    } else {
      findBetter(groups, arguments.back());
    }
    PodVector<uint32_t> rows(improved_.size());
    for (size_t i = 0; i < rows.size(); ++i) rows[i] = std::exchange(best_[improved_[i]].row, kStored);
    for (size_t i = 0; i < columns_.size(); ++i) {
      columns_[i].set(improved_.first(rows.size()), *arguments[i], rows.first(rows.size()));
    }
  }

  std::vector<VectorPtr> save(uint32_t first, uint32_t count) const override {
    std::vector<VectorPtr> states;
    states.reserve(columns_.size());
    for (const GroupValues& column : columns_) states.push_back(column.get(first, count));
    return states;
  }

  void merge(const GroupIds& groups, std::span<const VectorPtr> states) override { add(groups, states); }

  VectorPtr finish(uint32_t first, uint32_t count) const override { return columns_[0].get(first, count); }

 private:
  static constexpr uint32_t kEmpty = UINT32_MAX;
  static constexpr uint32_t kStored = UINT32_MAX - 1;

  struct Best {
    uint64_t word;
    // In the current batch, or one of the two above.
    uint32_t row;
  };

  void choose(uint32_t group, Best best) {
    if (best_[group].row >= kStored) improved_.push_back(group);
    best_[group] = best;
  }

  void findFirst(const GroupIds& groups, const uint8_t* nulls) {
    for (uint32_t row = 0; row < groups.rows; ++row) {
      if (best_[groups[row]].row == kEmpty && !(nulls && nulls[row])) choose(groups[row], {0, row});
    }
  }

  void findBetter(const GroupIds& groups, const VectorPtr& keys) {
    const KeyOrder order(keys, bestFirst(kind_));
    const GroupValues& stored = columns_.back();
    const auto winsTie = [&](uint32_t row, uint32_t group, uint32_t rival) {
      if (rival == kEmpty) return true;
      if (order.exact()) return false;
      return (rival == kStored ? order.breakTie(row, stored.vectorOf(group), stored.rowOf(group))
                               : order.breakTie(row, *keys, rival)) < 0;
    };
    for (uint32_t row = 0; row < groups.rows; ++row) {
      const uint32_t group = groups[row];
      const uint64_t word = order.word(row);
      const Best best = best_[group];
      // Only the state of an empty group has a NULL key.
      if (word > best.word || keys->isNull(row)) continue;
      if (word < best.word || winsTie(row, group, best.row)) choose(group, {word, row});
    }
  }

  AggregateKind kind_;
  std::vector<GroupValues> columns_;
  PodVector<Best> best_;
  PodVector<uint32_t> improved_;
};

// As BestRow, but an array of the values in the n best rows; n is the last argument.
class BestRows final : public RowCollector {
 public:
  BestRows(std::span<const Type> parameters, Type result, AggregateKind kind)
      : RowCollector(parameters.first(parameters.size() - 1), parameters.last(1), Growth::kShrinks),
        result_(std::move(result)),
        kind_(kind) {}

 private:
  size_t checkedLimit(int64_t limit, bool byKey) const {
    constexpr int64_t kMaxLimit = 10'000;
    if (limit > 0 && limit <= kMaxLimit) return limit;
    fail(ErrorCode::kInvalidFunctionArgument, "{} argument of {}{} must be between 1 and {}; found {}",
         byKey ? "third" : "second", kind_ == kMin ? "min" : "max", byKey ? "_by" : "", kMaxLimit, limit);
  }

  Reducer reducer(std::span<const MutableVectorPtr> columns,
                  std::span<const VectorPtr> settings) const override {
    const auto order = std::make_shared<KeyOrder>(columns.back(), bestFirst(kind_));
    return [=, this, limits = settings[0]](uint32_t group, std::span<uint32_t> rows) {
      return KeyOrder::sort({order.get(), 1}, rows,
                            checkedLimit(limits->at<int64_t>(group), columns.size() > 1));
    };
  }

  VectorPtr result(const GroupLists& lists) const override {
    return lists.nested(result_, {lists.columns[0]});
  }

  Type result_;
  AggregateKind kind_;
};

template <AggregateKind kKind>
void choice(AggregateFunction& function) {
  function.kind = kKind;
  if (!function.resultType.comparesAsStored() || function.resultType.is(TypeKind::kChar))
    return accumulateWith<BestRow, kKind>(function);
  function.makeAccumulator = [type = function.resultType] { return makeChoice(kKind, type); };
}

template <typename T, AggregateKind kKind>
void byKey(AggregateFunction& function) {
  function.keepsNulls = {true};
  accumulateWith<T, kKind>(function);
}

template <AggregateKind kKind>
void registerExtreme(FunctionRegistry& registry, std::string_view name, const FunctionDoc& doc) {
  registry.aggregate(name, doc,
                     {{"(T:orderable) -> T", choice<kKind>},
                      {"(T:orderable, bigint) -> array(T)", accumulateWith<BestRows, kKind>}});
}

template <AggregateKind kKind>
void registerExtremeBy(FunctionRegistry& registry, std::string_view name, const FunctionDoc& doc) {
  registry.aggregate(name, doc,
                     {{"(V, K:orderable) -> V", byKey<BestRow, kKind>},
                      {"(V, K:orderable, bigint) -> array(V)", byKey<BestRows, kKind>}});
}

}  // namespace

void registerChoices(FunctionRegistry& registry) {
  registerExtreme<kMin>(
      registry, "min",
      {"The least value, or an array of the n least.", "min(x) FROM (VALUES 'b', 'a') t(x)", "a"});
  registerExtreme<kMax>(registry, "max",
                        {"The greatest value, or an array of the n greatest.",
                         "max(x, 2) FROM (VALUES 1, 3, 2) t(x)", "[3, 2]"});
  registerExtremeBy<kMin>(
      registry, "min_by",
      {"The value in the row with the least key, or an array of those in the n such rows.",
       "min_by(v, k) FROM (VALUES ('a', 2), ('b', 1)) t(v, k)", "b"});
  registerExtremeBy<kMax>(
      registry, "max_by",
      {"The value in the row with the greatest key, or an array of those in the n such rows.",
       "max_by(v, k) FROM (VALUES ('a', 2), ('b', 1)) t(v, k)", "a"});
  registry.aggregate("any_value arbitrary",
                     {"Some value that is not NULL.", "any_value(x) FROM (VALUES NULL, 7) t(x)", "7"},
                     {{"(T) -> T", choice<kAnyValue>}});
  registry.aggregate("bool_and every",
                     {"Whether all values are true.", "bool_and(x) FROM (VALUES true, false) t(x)", "false"},
                     {{"(boolean) -> boolean", choice<kMin>}});
  registry.aggregate("bool_or",
                     {"Whether any value is true.", "bool_or(x) FROM (VALUES true, false) t(x)", "true"},
                     {{"(boolean) -> boolean", choice<kMax>}});
}

}  // namespace rubato
