#pragma once

#include <deque>
#include <functional>

#include "optimizer/sampling/key_counts.h"
#include "optimizer/sampling/table_knowledge.h"

namespace rubato {

class Sample;

// The rows of a sample that pass some filters.
struct SampleView {
  Sample* sample = nullptr;
  RowMask rows;
  // Of the whole table's rows; better than the sample's own where that has few hits.
  double share = 1;
  // Stands for the mask; 0 if there is no filter.
  uint64_t hash = 0;
};

// One statement's way to the sample of a table or of a stage's result. Columns are drawn when they are first
// needed. Whatever cannot be had is null, and whatever is returned lives as long as the sample.
class Sample {
 public:
  struct Source {
    // Stands for the rows and their version.
    uint64_t identity = 0;
    // Stands for a column, whatever its position.
    std::function<uint64_t(uint32_t column)> columnKey;
    // Nothing if it failed.
    std::function<std::optional<SampledColumn>(uint32_t column)> draw;
    // Set for a table, whose facts are of use to later statements.
    std::function<void(uint32_t column)> wishSketch;
  };

  // `knowledge` keeps what is computed.
  Sample(Source source, TableKnowledge& knowledge);
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;

  const SampleView* whole() const { return &whole_; }
  const SampleView* view(const RowMask& rows, double share);
  const SampledColumn* column(uint32_t index);
  // The index of a further column, which holds the values of a deterministic expression. The arguments are as
  // for test().
  uint32_t derive(const Expr& expr, std::span<const Column> columns, std::span<const uint32_t> indexes);
  const KeyCounts* keys(std::span<const uint32_t> columns);
  const KeyCounts* keys(uint32_t column) { return keys({&column, 1}); }

  // These need a column to have been drawn.
  uint32_t rows() const { return first_->rows(); }
  double unseen() const { return first_->unseen(); }
  // The sampled rows in one window.
  double windowRows() const { return first_->windows.empty() ? 1 : rows() / (first_->windows.back() + 1.0); }
  uint32_t rowsOf(const SampleView& view) const { return view.hash == 0 ? rows() : view.rows.count(); }

  // The rows for which a deterministic predicate is true. `columns` are its own, and `indexes` their places.
  const RowMask* test(const ExprPtr& predicate, std::span<const Column> columns,
                      std::span<const uint32_t> indexes);
  // These take columns that have keys().
  RowMask within(uint32_t column, NumberRange range);
  double distinct(const SampleView& view, std::span<const uint32_t> columns);
  static KeyMatches match(const SampleView& a, std::span<const uint32_t> aColumns, const SampleView& b,
                          std::span<const uint32_t> bColumns);

  // Asks later statements to sketch the column if they read all of it anyway.
  void wishSketch(uint32_t column) const {
    if (source_.wishSketch && column < kFirstDerived) source_.wishSketch(column);
  }

 private:
  struct Tested {
    // Keeps the address from being used again.
    std::weak_ptr<const Expr> predicate;
    std::optional<RowMask> rows;
  };

  struct Derived {
    ExprPtr expr;
    std::vector<Column> columns;
    std::vector<uint32_t> indexes;
    uint64_t key = 0;
  };

  static constexpr uint32_t kFirstDerived = 1U << 30;

  uint64_t keyOf(std::span<const uint32_t> columns);
  uint64_t keyOf(const ExprPtr& expr, std::span<const Column> columns, std::span<const uint32_t> indexes);
  std::optional<SampledColumn> draw(uint32_t index);
  bool hasAll(std::span<const Column> columns, std::span<const uint32_t> indexes);
  VectorPtr evaluate(const ExprPtr& expr, std::span<const Column> columns, std::span<const uint32_t> indexes);

  Source source_;
  TableKnowledge& knowledge_;
  SampleView whole_;
  const SampledColumn* first_ = nullptr;
  std::vector<uint64_t> columnKeys_;
  std::deque<Derived> derived_;
  std::unordered_map<uint64_t, uint32_t> derivedIndexes_;
  std::unordered_map<uint32_t, std::shared_ptr<const SampledColumn>> columns_;
  std::unordered_map<uint64_t, std::shared_ptr<const KeyCounts>> keys_;
  std::unordered_map<uint64_t, SampleView> views_;
  std::unordered_map<const Expr*, Tested> tested_;
};

// The kinds of facts in TableKnowledge. Each key starts with one.
enum class Fact : uint8_t {
  kColumn,
  kKeys,
  kTest,
  kWithin,
  kDistinct,
  kMatches,
  kSketch,
  kSketchWish,
  kRows
};

}  // namespace rubato
