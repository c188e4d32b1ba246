#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/error.h"
#include "base/int128.h"
#include "type/type.h"
#include "vector/string_view.h"

namespace rubato {

class Value;
class Vector;
using VectorPtr = std::shared_ptr<const Vector>;
using MutableVectorPtr = std::shared_ptr<Vector>;

// Row numbers within a vector or batch.
using Rows = std::span<const uint32_t>;

// The rows that a source aims to put in a batch. It is no limit: size scratch space by the batch at hand.
inline constexpr uint32_t kBatchRows = 4096;

enum class Encoding : uint8_t {
  kFlat,        // a value for each row
  kConstant,    // every row is row 0 of the base
  kDictionary,  // row i is row indices[i] of the base
  kLazy,        // not read yet; only a Batch holds these, and it loads them before anyone looks
};

// One array or map: a run of rows in the vector's children.
struct ElementRange {
  uint32_t offset;
  uint32_t size;
};

// The reading of a lazy vector, put off so that only the rows still wanted are decoded.
class VectorLoader {
 public:
  virtual ~VectorLoader() = default;
  // Called at most once, with ascending rows, or with null for all of the first `count`.
  virtual VectorPtr load(const uint32_t* rows, uint32_t count) = 0;
};

// A column of values; immutable once shared.
//
// A base is always flat, and only flat vectors have NULLs: a dictionary with NULLs has a NULL entry.
// A NULL row still holds a value that is safe to read. The same base object in successive vectors
// means the same dictionary, so work done on its entries can be kept.
//
// A long decimal whose values fit 64 bits may be narrow: physically kInt64. Only the evaluator makes
// narrow vectors, and it hands them only to code that asks for them.
class Vector {
 public:
  // Values uninitialized, no NULLs. Nested types also need setChildren.
  static MutableVectorPtr flat(Type type, uint32_t size);
  static MutableVectorPtr flat(Type type, uint32_t size, BufferPtr values);
  static MutableVectorPtr narrow(Type type, uint32_t size);
  static VectorPtr constant(VectorPtr base, uint32_t size);
  static VectorPtr constant(const Value& value, uint32_t size);
  static VectorPtr dictionary(VectorPtr base, BufferPtr indices, uint32_t size);
  // Stands for `rows` of what the loader reads; null means the first `size`.
  static VectorPtr lazy(Type type, std::shared_ptr<VectorLoader> loader, uint32_t size,
                        BufferPtr rows = nullptr);

  // Use the factories above.
  Vector(Type type, Physical physical, Encoding encoding, uint32_t size, BufferPtr data);

  const Type& type() const { return type_; }
  Physical physical() const { return physical_; }
  Encoding encoding() const { return encoding_; }
  uint32_t size() const { return size_; }
  bool isFlat() const { return encoding_ == Encoding::kFlat; }
  bool isConstant() const { return encoding_ == Encoding::kConstant; }
  bool isDictionary() const { return encoding_ == Encoding::kDictionary; }
  bool isLazy() const { return encoding_ == Encoding::kLazy; }
  bool isNarrow() const { return physical_ != type_.physical(); }

  // Flat vectors.
  template <typename T>
  const T* values() const {
    return data_->as<T>();
  }
  template <typename T>
  T* mutableValues() {
    return data_->as<T>();
  }
  // A byte a row, 1 for NULL; null if no row is NULL.
  const uint8_t* nulls() const { return nulls_ ? nulls_->as<uint8_t>() : nullptr; }
  // Starts as all zeros.
  uint8_t* mutableNulls();
  const BufferPtr& nullsBuffer() const { return nulls_; }
  void setNulls(BufferPtr nulls) { nulls_ = std::move(nulls); }
  // An array's elements, a map's keys and values, or a row's fields. Any encoding but lazy.
  const std::vector<VectorPtr>& children() const { return children_; }
  void setChildren(std::vector<VectorPtr> children) { children_ = std::move(children); }
  // Keeps alive what this vector's strings point into: a buffer, or another vector.
  void retain(std::shared_ptr<const void> owner) { owners_.push_back(std::move(owner)); }
  void retain(std::span<const BufferPtr> owners) {
    owners_.insert(owners_.end(), owners.begin(), owners.end());
  }
  void retainOwnersOf(const Vector& other) {
    owners_.insert(owners_.end(), other.owners_.begin(), other.owners_.end());
  }
  // Drops the rows from `size` on.
  void truncate(uint32_t size) { size_ = size; }
  // A resident vector stays in memory for the rest of the query anyway, as a join's build side does,
  // so whoever stores a dictionary over it stores the indices and does not copy the values.
  bool isResident() const { return resident_; }
  void setResident() { resident_ = true; }

  // Constant and dictionary vectors.
  const VectorPtr& base() const { return base_; }
  const uint32_t* indices() const { return data_->as<uint32_t>(); }

  // The values, the indices, or a lazy vector's rows.
  const BufferPtr& buffer() const { return data_; }
  const std::shared_ptr<VectorLoader>& loader() const { return loader_; }

  // Any encoding but lazy, a row at a time: row i is row leafRow(i) of the flat vector leaf().
  const Vector& leaf() const { return base_ ? *base_ : *this; }
  uint32_t leafRow(uint32_t row) const { return isFlat() ? row : isConstant() ? 0 : indices()[row]; }
  bool mayHaveNulls() const { return leaf().nulls_ != nullptr; }
  bool isNull(uint32_t row) const { return mayHaveNulls() && leaf().nulls()[leafRow(row)]; }
  template <typename T>
  const T& at(uint32_t row) const {
    return leaf().values<T>()[leafRow(row)];
  }
  Value valueAt(uint32_t row) const;

 private:
  Type type_;
  Physical physical_;
  Encoding encoding_;
  bool resident_ = false;
  uint32_t size_;
  BufferPtr data_;
  BufferPtr nulls_;
  VectorPtr base_;
  std::shared_ptr<VectorLoader> loader_;
  std::vector<VectorPtr> children_;
  std::vector<std::shared_ptr<const void>> owners_;
};

// Bytes a row in a flat vector's values.
size_t widthOf(Physical physical);

// Calls visit.template operator()<T>() with the C++ type of a physical type that is not nested.
template <typename Visit>
decltype(auto) visitScalar(Physical physical, Visit&& visit) {
  switch (physical) {
    case Physical::kBool:
      return visit.template operator()<uint8_t>();
    case Physical::kInt64:
      return visit.template operator()<int64_t>();
    case Physical::kInt128:
      return visit.template operator()<Int128>();
    case Physical::kDouble:
      return visit.template operator()<double>();
    case Physical::kString:
      return visit.template operator()<StringView>();
    default:
      bug("a nested type where a scalar is expected");
  }
}

}  // namespace rubato
