#include "vector/vector_builder.h"

#include <limits>
#include <numeric>

#include "type/value.h"
#include "vector/vector_ops.h"

namespace rubato {

VectorBuilder::VectorBuilder(Type type) : type_(std::move(type)), width_(widthOf(type_.physical())) {
  for (const Type& child : type_.children()) children_.emplace_back(child);
}

void* VectorBuilder::grow(uint32_t count) {
  if (count >= std::numeric_limits<uint32_t>::max() - size_) {
    fail(ErrorCode::kGenericInsufficientResources, "A column in memory cannot hold over 4 billion rows");
  }
  const size_t old = size_;
  size_ += count;
  if (!nulls_.empty()) nulls_.resize(size_, 0);
  return values_.resize(size_ * width_) + old * width_;
}

uint8_t* VectorBuilder::lastNulls(uint32_t count) {
  nulls_.resize(size_, 0);
  return nulls_.end() - count;
}

void VectorBuilder::append(const Vector& vector) {
  if (vector.isFlat()) return appendFlat(vector, nullptr, vector.size());
  if (vector.isDictionary()) return appendFlat(*vector.base(), vector.indices(), vector.size());
  const PodVector<uint32_t> zeros(vector.size(), 0);
  appendFlat(*vector.base(), zeros.data(), vector.size());
}

void VectorBuilder::append(const Vector& vector, Rows rows) {
  if (vector.isFlat()) return appendFlat(vector, rows.data(), rows.size());
  PodVector<uint32_t> leafRows(rows.size(), 0);
  if (vector.isDictionary()) gather(vector.indices(), sizeof(uint32_t), rows, leafRows.data());
  appendFlat(*vector.base(), leafRows.data(), rows.size());
}

void VectorBuilder::appendFlat(const Vector& flat, const uint32_t* rows, uint32_t count) {
  if (count == 0) return;
  invariant(flat.physical() == type_.physical(), "appended values have the builder's physical type");
  const auto copy = [&](const void* from, size_t width, void* to) {
    if (rows) {
      gather(from, width, {rows, count}, to);
    } else {
      std::memcpy(to, from, count * width);
    }
  };
  void* added = grow(count);
  copy(flat.values<void>(), width_, added);
  if (flat.nulls()) copy(flat.nulls(), 1, lastNulls(count));

  if (flat.physical() == Physical::kString) {
    for (StringView& text : std::span(static_cast<StringView*>(added), count)) text = strings_.add(text);
  } else if (flat.physical() == Physical::kRange) {
    appendElements(flat, static_cast<ElementRange*>(added), count);
  } else if (flat.physical() == Physical::kRow) {
    PodVector<uint32_t> all(rows ? 0 : count);
    std::iota(all.begin(), all.end(), 0);
    for (size_t i = 0; i < children_.size(); ++i) {
      children_[i].append(*flat.children()[i], {rows ? rows : all.data(), count});
    }
  }
}

void VectorBuilder::appendElements(const Vector& flat, ElementRange* ranges, uint32_t count) {
  PodVector<uint32_t> elements;
  for (ElementRange& range : std::span(ranges, count)) {
    const size_t begin = elements.size();
    uint32_t* added = elements.resize(begin + range.size) + begin;
    std::iota(added, added + range.size, range.offset);
    range.offset = children_[0].size() + begin;
  }
  for (size_t i = 0; i < children_.size(); ++i) {
    children_[i].append(*flat.children()[i], elements.first(elements.size()));
  }
}

void VectorBuilder::append(const Value& value) {
  if (value.isNull()) return appendNulls(1);
  void* added = grow(1);
  switch (type_.physical()) {
    case Physical::kBool:
      *static_cast<uint8_t*>(added) = value.asBool();
      return;
    case Physical::kInt64:
      *static_cast<int64_t*>(added) = value.asInt64();
      return;
    case Physical::kInt128:
      *static_cast<Int128*>(added) = value.asInt128();
      return;
    case Physical::kDouble:
      *static_cast<double*>(added) = value.asDouble();
      return;
    case Physical::kString:
      *static_cast<StringView*>(added) = strings_.add(value.asString());
      return;
    case Physical::kRange:
      *static_cast<ElementRange*>(added) = {
          children_[0].size(), static_cast<uint32_t>(value.children().size() / children_.size())};
      break;
    case Physical::kRow:
      break;
  }
  for (size_t i = 0; i < value.children().size(); ++i) {
    children_[i % children_.size()].append(value.children()[i]);
  }
}

void VectorBuilder::appendNulls(uint32_t count) {
  if (count == 0) return;
  std::memset(grow(count), 0, count * width_);
  std::memset(lastNulls(count), 1, count);
  if (type_.physical() != Physical::kRow) return;
  for (VectorBuilder& field : children_) field.appendNulls(count);
}

MutableVectorPtr VectorBuilder::finish() {
  MutableVectorPtr vector = Vector::flat(type_, std::exchange(size_, 0), values_.release());
  // Flags that are all clear would only slow the vector's readers.
  if (!nulls_.empty() && std::memchr(nulls_.data(), 1, nulls_.size())) vector->setNulls(nulls_.release());
  nulls_.clear();
  vector->retain(strings_.blocks());
  strings_ = StringArena();
  std::vector<VectorPtr> children;
  children.reserve(children_.size());
  for (VectorBuilder& child : children_) children.push_back(child.finish());
  vector->setChildren(std::move(children));
  return vector;
}

}  // namespace rubato
