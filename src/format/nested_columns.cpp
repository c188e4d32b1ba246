#include "format/nested_columns.h"

#include <numeric>

#include "vector/vector_builder.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

ConjunctFilter makeKeyFilter(const Type& type, std::span<const Value> keys) {
  const Column column{.type = type};
  std::vector<ExprPtr> operands = {makeColumn(column)};
  for (const Value& key : keys) operands.push_back(makeLiteral(key));
  const ExprPtr test = keys.empty() ? makeNot(makeIsNull(operands[0])) : makeIn(std::move(operands));
  return {{&test, 1}, {&column, 1}, {}};
}

}  // namespace

void failTooManyElements() {
  fail(ErrorCode::kHiveBadData,
       "Neighbouring arrays or maps claim more than 2^28 elements: the file is damaged, or they are too "
       "large");
}

const VectorPtr& NullFiller::rows(uint32_t count) {
  if (!last_) last_ = Vector::constant(Value::null(type_), count);
  if (last_->size() != count) last_ = Vector::constant(last_->base(), count);
  return last_;
}

ElementPicker::ElementPicker(const Type& type, const Subfields& used, bool keysMayBeNull)
    : type_(type),
      sizeLimit_(used.hasEveryElement() || !used.keys.empty() ? UINT32_MAX : used.firstElements) {
  for (size_t child = 0; child < type.children().size(); ++child) {
    parts_.push_back(sizeLimit_ > 0 ? used.child(child) : Subfields::none());
    fillers_.emplace_back(type.children()[child]);
  }
  if (!type.is(TypeKind::kMap) || sizeLimit_ == 0) return;
  if (!used.hasEveryElement()) {
    keyFilter_ = makeKeyFilter(type.children()[0], used.keys);
    keysToLearn_ = used.keys.size();
  } else if (keysMayBeNull) {
    keyFilter_ = makeKeyFilter(type.children()[0], {});
  }
  if (keyFilter_) parts_[0] = Subfields::all();
}

void ElementPicker::fill(Vector& collections, ReadChild read) {
  if (!keyPlaces_.empty()) {
    if (fillByGuess(collections, read)) return;
    keyPlaces_.clear();
  }
  const std::span ranges(collections.mutableValues<ElementRange>(), collections.size());
  Places places = pack(ranges);
  std::vector<VectorPtr> children = {readChild(0, places, read)};
  if (keyFilter_ && places.count > 0) {
    const Rows kept = keyFilter_->select(Batch(children, places.count));
    if (keysToLearn_ > 0) learnKeyPlaces(kept, ranges);
    if (kept.size() < places.count) {
      children[0] = take(children[0], kept);
      places = keep(kept, places, ranges);
    }
  }
  if (parts_.size() > 1) children.push_back(readChild(1, places, read));
  collections.setChildren(std::move(children));
}

void ElementPicker::learnKeyPlaces(Rows kept, std::span<const ElementRange> ranges) {
  // Guessing does not pay for smaller maps.
  constexpr size_t kMinEntriesPerKey = 8;
  const size_t keys = std::exchange(keysToLearn_, 0);
  std::vector<uint32_t> places;
  for (const auto [offset, size] : ranges) {
    if (size == 0) continue;
    if (size < kMinEntriesPerKey * keys || kept.size() < keys) return;
    for (size_t key = 0; key < keys; ++key) {
      if (places.size() == key) places.push_back(kept[key] - offset);
      if (places[key] >= size || kept[key] != offset + places[key]) return;
    }
    kept = kept.subspan(keys);
  }
  if (kept.empty()) keyPlaces_ = std::move(places);
}

// A map has each key once, so if every guess finds a wanted key, none is anywhere else.
bool ElementPicker::fillByGuess(Vector& maps, ReadChild read) {
  const std::span ranges(maps.mutableValues<ElementRange>(), maps.size());
  uint32_t* positions = positions_.resize(ranges.size() * keyPlaces_.size());
  uint32_t count = 0;
  for (const auto [offset, size] : ranges) {
    if (size == 0) continue;
    if (size <= keyPlaces_.back()) return false;
    for (const uint32_t place : keyPlaces_) positions[count++] = offset + place;
  }
  const VectorPtr keys = count > 0 ? read(kGuessedKeys, 0, positions, count) : readChild(0, {}, read);
  if (count > 0 && keyFilter_->select(Batch({keys}, count)).size() < count) return false;
  uint32_t next = 0;
  for (ElementRange& range : ranges) {
    range = {next, range.size == 0 ? 0 : static_cast<uint32_t>(keyPlaces_.size())};
    next += range.size;
  }
  maps.setChildren({keys, readChild(1, {0, positions, count}, read)});
  return true;
}

ElementPicker::Places ElementPicker::pack(std::span<ElementRange> ranges) {
  const auto firstFilled = std::ranges::find_if(ranges, [](ElementRange range) { return range.size > 0; });
  Places places{.first = firstFilled == ranges.end() ? 0 : firstFilled->offset};
  bool hasGaps = false;
  for (ElementRange& range : ranges) {
    range.size = std::min(range.size, sizeLimit_);
    hasGaps |= (range.size > 0) & (range.offset != places.first + places.count);
    places.count += range.size;
  }
  uint32_t* positions = hasGaps ? positions_.resize(places.count) : nullptr;
  uint32_t next = 0;
  for (ElementRange& range : ranges) {
    // In whole blocks, which later rows overwrite: the length of a short row then costs no branch.
    constexpr uint32_t kBlock = 8;
    for (uint32_t done = 0; positions && (done == 0 || done < range.size); done += kBlock) {
      std::iota(positions + next + done, positions + next + done + kBlock,
                range.offset - places.first + done);
    }
    range.offset = next;
    next += range.size;
  }
  places.positions = positions;
  return places;
}

ElementPicker::Places ElementPicker::keep(Rows kept, Places places, std::span<ElementRange> ranges) {
  uint32_t next = 0;
  for (ElementRange& range : ranges) {
    const uint32_t begin = next;
    while (next < kept.size() && kept[next] < range.offset + range.size) ++next;
    range = {begin, next - begin};
  }
  if (!places.positions) return {places.first, kept.data(), next};
  for (uint32_t i = 0; i < next; ++i) positions_[i] = positions_[kept[i]];
  return {places.first, positions_.data(), next};
}

VectorPtr ElementPicker::readChild(size_t child, Places places, ReadChild read) {
  if (places.count == 0) return VectorBuilder(type_.children()[child]).finish();
  if (!parts_[child].isUsed()) return fillers_[child].rows(places.count);
  return read(child, places.first, places.positions, places.count);
}

}  // namespace rubato
