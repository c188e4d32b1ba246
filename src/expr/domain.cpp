#include "expr/domain.h"

#include <algorithm>

namespace rubato {
namespace {

// A place between values: just below one, just above one, or beyond them all.
struct Cut {
  const std::optional<Value>& value;
  bool above;
};

Cut startOf(const ValueRange& range) { return {range.low, range.low && !range.lowIncluded}; }
Cut endOf(const ValueRange& range) { return {range.high, !range.high || range.highIncluded}; }

bool operator<(const Cut& a, const Cut& b) {
  if (!a.value) return !a.above && (b.value || b.above);
  if (!b.value) return b.above;
  const int order = a.value->compare(*b.value);
  return order != 0 ? order < 0 : !a.above && b.above;
}

ValueRange between(const Cut& start, const Cut& end) {
  return {start.value, end.value, !start.value || !start.above, !end.value || end.above};
}

// The first of the ranges that reaches past the start of `other`.
const ValueRange* firstReaching(const std::vector<ValueRange>& ranges, const ValueRange& other) {
  const auto found = std::partition_point(ranges.begin(), ranges.end(), [&](const ValueRange& range) {
    return !(startOf(other) < endOf(range));
  });
  return found == ranges.end() ? nullptr : &*found;
}

}  // namespace

Domain Domain::all(Type type) { return of(std::move(type), {ValueRange{}}, true); }

Domain Domain::none(Type type) { return of(std::move(type), {}, false); }

Domain Domain::onlyNull(Type type) { return of(std::move(type), {}, true); }

Domain Domain::ofValues(const Type& type, std::span<const Value> values) {
  std::vector<ValueRange> points;
  for (const Value& value : values) {
    if (!value.isNull()) points.push_back({value, value});
  }
  const bool hasNull = points.size() < values.size();
  return of(type, std::move(points), hasNull);
}

Domain Domain::of(Type type, std::vector<ValueRange> ranges, bool hasNull) {
  std::vector<ValueRange*> ordered;
  for (ValueRange& range : ranges) {
    if (startOf(range) < endOf(range)) ordered.push_back(&range);
  }
  std::sort(ordered.begin(), ordered.end(),
            [](const ValueRange* a, const ValueRange* b) { return startOf(*a) < startOf(*b); });

  Domain domain;
  domain.type_ = std::move(type);
  domain.hasNull_ = hasNull;
  std::vector<ValueRange>& merged = domain.ranges_;
  for (ValueRange* range : ordered) {
    if (merged.empty() || endOf(merged.back()) < startOf(*range)) {
      merged.push_back(std::move(*range));
    } else if (endOf(merged.back()) < endOf(*range)) {
      merged.back() = between(startOf(merged.back()), endOf(*range));
    }
  }
  return domain;
}

bool Domain::isAll() const { return hasNull_ && ranges_.size() == 1 && !ranges_[0].low && !ranges_[0].high; }

Domain Domain::intersect(const Domain& other) const {
  std::vector<ValueRange> common;
  for (auto a = ranges_.begin(), b = other.ranges_.begin(); a != ranges_.end() && b != other.ranges_.end();) {
    const Cut start = startOf(startOf(*a) < startOf(*b) ? *b : *a);
    auto& endsFirst = endOf(*a) < endOf(*b) ? a : b;
    if (start < endOf(*endsFirst)) common.push_back(between(start, endOf(*endsFirst)));
    ++endsFirst;
  }
  return of(type_, std::move(common), hasNull_ && other.hasNull_);
}

Domain Domain::unite(const Domain& other) const {
  std::vector<ValueRange> both = ranges_;
  both.insert(both.end(), other.ranges_.begin(), other.ranges_.end());
  return of(type_, std::move(both), hasNull_ || other.hasNull_);
}

Domain Domain::complement() const {
  const ValueRange everything;
  std::vector<ValueRange> gaps;
  for (size_t i = 0; i <= ranges_.size(); ++i) {
    const Cut start = i == 0 ? startOf(everything) : endOf(ranges_[i - 1]);
    const Cut end = i == ranges_.size() ? endOf(everything) : startOf(ranges_[i]);
    if (start < end) gaps.push_back(between(start, end));
  }
  return of(type_, std::move(gaps), !hasNull_);
}

bool Domain::overlaps(const Domain& other) const {
  if (hasNull_ && other.hasNull_) return true;
  if (other.ranges_.size() > ranges_.size()) return other.overlaps(*this);
  return std::any_of(other.ranges_.begin(), other.ranges_.end(), [&](const ValueRange& range) {
    const ValueRange* ours = firstReaching(ranges_, range);
    return ours && startOf(*ours) < endOf(range);
  });
}

bool Domain::contains(const Domain& other) const {
  if (other.hasNull_ && !hasNull_) return false;
  return std::all_of(other.ranges_.begin(), other.ranges_.end(), [&](const ValueRange& range) {
    const ValueRange* ours = firstReaching(ranges_, range);
    return ours && !(startOf(range) < startOf(*ours)) && !(endOf(*ours) < endOf(range));
  });
}

}  // namespace rubato
