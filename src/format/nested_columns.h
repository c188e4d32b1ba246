#pragma once

#include <optional>

#include "expr/conjunct_filter.h"
#include "spi/subfields.h"
#include "spi/table_scan.h"

// What ORC and Parquet have in common when they read rows, arrays and maps.
namespace rubato {

// The most rows, arrays and maps that a column's type may have inside each other.
inline constexpr uint32_t kMaxTypeDepth = 100;
// Why a column cannot be read.
inline constexpr const char* kUnsupportedType = "has a type that is not supported";
inline constexpr const char* kTooDeep = "is nested more than 100 levels deep";
// The most elements of one column that the rows filtered at once may have together.
inline constexpr uint64_t kMaxSpanElements = 1 << 28;

inline const Subfields& partsOf(const FieldSpec& field) {
  return field.subfields ? *field.subfields : Subfields::all();
}

[[noreturn]] void failTooManyElements();

// Stands in for a part that is not read.
class NullFiller {
 public:
  explicit NullFiller(Type type) : type_(std::move(type)) {}

  const VectorPtr& rows(uint32_t count);

 private:
  Type type_;
  VectorPtr last_;
};

// Chooses the elements of arrays, or the entries of maps, that a query uses, and has only those decoded.
class ElementPicker {
 public:
  // Decodes a child's values first + positions[i], or `count` from `first` on if there are no positions.
  using ReadChild =
      FunctionRef<VectorPtr(size_t child, uint32_t first, const uint32_t* positions, uint32_t count)>;

  // The child number of a second reader of a map's keys. Where maps have the same keys in the same order, it
  // decodes only those at the places where the wanted keys were before, and the first reader rests.
  static constexpr size_t kGuessedKeys = 2;

  // As in Trino, an entry whose key is NULL is dropped.
  ElementPicker(const Type& type, const Subfields& used, bool keysMayBeNull);

  // What is to be read of the elements, or of the keys (0) and values (1); perhaps nothing.
  const Subfields& childParts(size_t child) const { return parts_[child]; }
  bool guessesKeys() const { return keysToLearn_ > 0; }

  // Gives the vector its children. Its ranges come in as ascending places among the stored elements, and
  // go out as places in the children. `read` is called at most once for each child.
  void fill(Vector& collections, ReadChild read);

 private:
  // Stored elements, as ReadChild takes them.
  struct Places {
    uint32_t first = 0;
    const uint32_t* positions = nullptr;
    uint32_t count = 0;
  };

  void learnKeyPlaces(Rows kept, std::span<const ElementRange> ranges);
  bool fillByGuess(Vector& maps, ReadChild read);
  Places pack(std::span<ElementRange> ranges);
  Places keep(Rows kept, Places places, std::span<ElementRange> ranges);
  VectorPtr readChild(size_t child, Places places, ReadChild read);

  Type type_;
  uint32_t sizeLimit_;
  std::vector<Subfields> parts_;
  std::vector<NullFiller> fillers_;
  std::optional<ConjunctFilter> keyFilter_;
  // The number of wanted keys, until their places have been looked for.
  size_t keysToLearn_ = 0;
  // Within each map so far; empty if the maps differ.
  std::vector<uint32_t> keyPlaces_;
  PodVector<uint32_t> positions_;
};

}  // namespace rubato
