#include "function/aggregate/row_collector.h"

#include <numeric>

#include "vector/vector_ops.h"

namespace rubato {

MutableVectorPtr GroupLists::makeResult(const Type& type) const {
  MutableVectorPtr result = Vector::flat(type, size());
  std::fill_n(result->mutableValues<uint8_t>(), size() * widthOf(type.physical()), 0);
  for (uint32_t group = 0; group < size(); ++group) {
    if (ranges[group].size == 0) result->mutableNulls()[group] = 1;
  }
  return result;
}

VectorPtr GroupLists::nested(const Type& type, std::vector<VectorPtr> children) const {
  MutableVectorPtr result = makeResult(type);
  std::ranges::copy(ranges, result->mutableValues<ElementRange>());
  result->setChildren(std::move(children));
  return result;
}

RowCollector::RowCollector(std::span<const Type> columns, std::span<const Type> settings, Growth growth)
    : growth_(growth), settings_(settings.begin(), settings.end()), open_(columns.begin(), columns.end()) {}

void RowCollector::grow(uint32_t groups) {
  emptyCount_ += groups - empty_.size();
  empty_.resize(groups, 1);
  for (GroupValues& setting : settings_) setting.grow(groups);
  if (arranged_) arranged_->starts.resize(groups + 1, arranged_->columns[0]->size());
}

void RowCollector::noteGroups(const GroupIds& groups, const ElementRange* ranges,
                              std::span<const VectorPtr> settings) {
  PodVector<uint32_t> newGroups;
  PodVector<uint32_t> firstRows;
  for (uint32_t row = 0; row < groups.rows && emptyCount_ > 0; ++row) {
    if (!empty_[groups[row]] || (ranges && ranges[row].size == 0)) continue;
    empty_[groups[row]] = 0;
    --emptyCount_;
    newGroups.push_back(groups[row]);
    firstRows.push_back(row);
  }
  for (size_t i = 0; i < settings_.size(); ++i) {
    settings_[i].set(newGroups.first(newGroups.size()), *settings[i], firstRows.first(firstRows.size()));
  }
}

void RowCollector::add(const GroupIds& groups, std::span<const VectorPtr> arguments) {
  reopen();
  noteGroups(groups, nullptr, arguments.subspan(open_.size()));
  for (size_t i = 0; i < open_.size(); ++i) open_[i].append(*arguments[i]);
  groupOfRow_.resize(groupOfRow_.size() + groups.rows, 0);
  if (groups.ids) std::copy_n(groups.ids, groups.rows, groupOfRow_.end() - groups.rows);
  shrinkIfDue();
}

void RowCollector::addElements(const GroupIds& groups, const Vector& shape,
                               std::span<const VectorPtr> columns, std::span<const VectorPtr> settings) {
  reopen();
  noteGroups(groups, shape.values<ElementRange>(), settings);
  const RangeReader ranges(shape);
  PodVector<uint32_t> elements(checkedElementCount(ranges.elementCount()));
  uint32_t* next = elements.data();
  for (uint32_t row = 0; row < groups.rows; ++row) {
    const ElementRange range = ranges[row];
    std::iota(next, next + range.size, range.offset);
    next += range.size;
    groupOfRow_.resize(groupOfRow_.size() + range.size, groups[row]);
  }
  for (size_t i = 0; i < open_.size(); ++i) open_[i].append(*columns[i], elements.first(elements.size()));
  shrinkIfDue();
}

void RowCollector::shrinkIfDue() {
  constexpr size_t kLeastRows = 4 * kBatchRows;
  if (growth_ == Growth::kKeepsAll || groupOfRow_.size() < 2 * (keptRows_ + empty_.size()) + kLeastRows)
    return;
  arrange();
  reopen();
}

void RowCollector::reopen() {
  if (!arranged_) return;
  for (size_t i = 0; i < open_.size(); ++i) open_[i].append(*arranged_->columns[i]);
  for (uint32_t group = 0; group < empty_.size(); ++group) {
    groupOfRow_.resize(arranged_->starts[group + 1], group);
  }
  keptRows_ = groupOfRow_.size();
  arranged_.reset();
}

void RowCollector::arrange() const {
  const uint32_t groups = empty_.size();
  std::vector<MutableVectorPtr> columns;
  columns.reserve(open_.size());
  for (VectorBuilder& column : open_) columns.push_back(column.finish());

  // A counting sort, which leaves each group's end where the next one's start belongs.
  PodVector<uint32_t> starts(groups + 2, 0);
  PodVector<uint32_t> rows(groupOfRow_.size());
  if (groups == 1) {
    std::iota(rows.begin(), rows.end(), 0);
    starts[1] = rows.size();
  } else {
    for (const uint32_t group : groupOfRow_) ++starts[group + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (uint32_t row = 0; row < rows.size(); ++row) rows[starts[groupOfRow_[row] + 1]++] = row;
  }
  starts.resize(groups + 1);
  groupOfRow_ = PodVector<uint32_t>();

  if (const Reducer reduce = reducer(columns, settingsOf(0, groups))) {
    for (uint32_t group = 0, begin = 0; group < groups; ++group) {
      const std::span own(rows.data() + begin, starts[group + 1] - begin);
      begin = starts[group + 1];
      const size_t kept = own.empty() ? 0 : reduce(group, own);
      std::memmove(rows.data() + starts[group], own.data(), kept * sizeof(uint32_t));
      starts[group + 1] = starts[group] + kept;
    }
  }
  Arranged arranged;
  for (MutableVectorPtr& column : columns) {
    arranged.columns.push_back(take(std::move(column), rows.first(starts[groups])));
  }
  arranged.starts = std::move(starts);
  arranged_ = std::move(arranged);
}

std::vector<VectorPtr> RowCollector::settingsOf(uint32_t first, uint32_t count) const {
  std::vector<VectorPtr> settings;
  settings.reserve(settings_.size());
  for (const GroupValues& setting : settings_) settings.push_back(setting.get(first, count));
  return settings;
}

GroupLists RowCollector::lists(uint32_t first, uint32_t count) const {
  {
    const std::scoped_lock lock(arranging_);
    if (!arranged_) arrange();
  }
  const uint32_t* starts = arranged_->starts.data() + first;
  GroupLists lists{.settings = settingsOf(first, count)};
  lists.ranges.resize(count);
  for (uint32_t i = 0; i < count; ++i) lists.ranges[i] = {starts[i] - starts[0], starts[i + 1] - starts[i]};
  for (const VectorPtr& column : arranged_->columns) {
    lists.columns.push_back(slice(column, starts[0], starts[count] - starts[0]));
  }
  return lists;
}

std::vector<VectorPtr> RowCollector::save(uint32_t first, uint32_t count) const {
  const GroupLists saved = lists(first, count);
  std::vector<VectorPtr> states;
  states.reserve(saved.columns.size() + saved.settings.size());
  for (const VectorPtr& column : saved.columns) {
    states.push_back(saved.nested(Type::array(column->type()), {column}));
  }
  states.insert(states.end(), saved.settings.begin(), saved.settings.end());
  return states;
}

void RowCollector::merge(const GroupIds& groups, std::span<const VectorPtr> states) {
  std::vector<VectorPtr> columns;
  for (const VectorPtr& state : states.first(open_.size())) columns.push_back(state->children()[0]);
  addElements(groups, *states[0], columns, states.subspan(open_.size()));
}

}  // namespace rubato
