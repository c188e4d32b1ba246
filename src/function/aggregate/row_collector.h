#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "function/aggregate/group_values.h"
#include "function/aggregate_function.h"
#include "vector/vector_builder.h"

namespace rubato {

// The rows of some groups, one group after the other.
struct GroupLists {
  PodVector<ElementRange> ranges;
  // Flat, and without other rows.
  std::vector<VectorPtr> columns;
  // A row for each group.
  std::vector<VectorPtr> settings;

  uint32_t size() const { return ranges.size(); }
  // A vector with a row for each group, NULL for those without rows; the other values are left to set.
  MutableVectorPtr makeResult(const Type& type) const;
  // The ranges as arrays or maps over these children.
  VectorPtr nested(const Type& type, std::vector<VectorPtr> children) const;
};

// The base of the aggregates whose state is a list of rows. All groups append to the same columns, which
// are sorted by group when they are read. An aggregate that needs only some of its rows, or a summary of
// them, reduces them then too, and whenever their number has doubled.
//
// The arguments are the columns and then the settings, such as a separator. Those are kept once for each
// group, from its first row.
class RowCollector : public Accumulator {
 public:
  void grow(uint32_t groups) final;
  void add(const GroupIds& groups, std::span<const VectorPtr> arguments) override;
  std::vector<VectorPtr> save(uint32_t first, uint32_t count) const final;
  void merge(const GroupIds& groups, std::span<const VectorPtr> states) final;
  VectorPtr finish(uint32_t first, uint32_t count) const final { return result(lists(first, count)); }

 protected:
  // Moves the rows of one group that are to stay to the front, and returns how many. It may change values.
  using Reducer = std::function<size_t(uint32_t group, std::span<uint32_t> rows)>;
  enum class Growth : uint8_t { kKeepsAll, kShrinks };

  RowCollector(std::span<const Type> columns, std::span<const Type> settings, Growth growth);

  // Null to leave the rows as they came.
  virtual Reducer reducer(std::span<const MutableVectorPtr> /*columns*/,
                          std::span<const VectorPtr> /*settings*/) const {
    return nullptr;
  }
  virtual VectorPtr result(const GroupLists& lists) const = 0;

  // Adds the elements of each row of `shape`, a flat vector of arrays or maps, as rows of `columns`.
  void addElements(const GroupIds& groups, const Vector& shape, std::span<const VectorPtr> columns,
                   std::span<const VectorPtr> settings);

 private:
  struct Arranged {
    std::vector<VectorPtr> columns;
    // Of each group, and then the end.
    PodVector<uint32_t> starts;
  };

  void noteGroups(const GroupIds& groups, const ElementRange* ranges, std::span<const VectorPtr> settings);
  void shrinkIfDue();
  void reopen();
  void arrange() const;
  std::vector<VectorPtr> settingsOf(uint32_t first, uint32_t count) const;
  GroupLists lists(uint32_t first, uint32_t count) const;

  Growth growth_;
  PodVector<uint8_t> empty_;
  uint32_t emptyCount_ = 0;
  std::vector<GroupValues> settings_;
  size_t keptRows_ = 0;

  // The rows are either open to additions or arranged. Several threads may read at once.
  mutable std::mutex arranging_;
  mutable std::vector<VectorBuilder> open_;
  mutable PodVector<uint32_t> groupOfRow_;
  mutable std::optional<Arranged> arranged_;
};

}  // namespace rubato
