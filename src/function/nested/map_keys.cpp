#include "function/nested/map_keys.h"

#include "type/value_text.h"
#include "vector/row_order.h"
#include "vector/vector_ops.h"

namespace rubato {

void checkMapKeys(const Vector& maps, RowErrors& errors, ErrorCode code) {
  const RangeReader ranges(maps);
  const Vector& keys = *ranges.child();
  ElementSet seen({ranges.child()});
  for (uint32_t row = 0; row < maps.size(); ++row) {
    const auto [offset, size] = ranges[row];
    seen.reset(size);
    for (uint32_t key = offset; key < offset + size; ++key) {
      if (!keys.isNull(key) && seen.insert({0, key})) continue;
      errors.add(row, std::make_shared<Error>(
                          code, keys.isNull(key) ? "map key cannot be null"
                                                 : fmt::format("Duplicate map keys ({}) are not allowed",
                                                               toSqlLiteral(keys.valueAt(key)))));
      break;
    }
  }
}

std::optional<uint32_t> KeyFinder::find(uint32_t row) {
  const ElementRange entries = maps_[row];
  // An index would find NaN, which equals no key.
  if (entries.size < kMinIndexed || wanted_->type().isFloating()) return scan(entries, row);
  if (row >= runEnd_) startRun(entries, row);
  if (!index_) return scan(entries, row);
  const uint32_t member = index_->find({1, row - runBegin_});
  if (member == ElementSet::kAbsent) return std::nullopt;
  return entries.offset + index_->member(member).row;
}

void KeyFinder::startRun(ElementRange entries, uint32_t row) {
  runBegin_ = row;
  runEnd_ = row + 1;
  while (runEnd_ < wanted_->size() && maps_[runEnd_].offset == entries.offset &&
         maps_[runEnd_].size == entries.size)
    ++runEnd_;
  index_.reset();
  if (runEnd_ - row < kMinIndexed) return;
  index_.emplace(
      std::vector{slice(maps_.child(), entries.offset, entries.size), slice(wanted_, row, runEnd_ - row)});
  index_->reset(entries.size);
  for (uint32_t i = 0; i < entries.size; ++i) index_->insert({0, i});
}

std::optional<uint32_t> KeyFinder::scan(ElementRange entries, uint32_t row) const {
  const Vector& keys = *maps_.child();
  const auto first = [&](const auto& matches) -> std::optional<uint32_t> {
    for (uint32_t entry = entries.offset; entry < entries.offset + entries.size; ++entry) {
      if (matches(entry)) return entry;
    }
    return std::nullopt;
  };
  if (!keys.type().comparesAsStored()) {
    return first([&](uint32_t entry) { return compareRows(keys, entry, *wanted_, row) == 0; });
  }
  return visitScalar(keys.physical(), [&]<typename T>() {
    const T key = wanted_->at<T>(row);
    return first([&](uint32_t entry) { return keys.at<T>(entry) == key; });
  });
}

}  // namespace rubato
