#include "expr/comparison.h"

#include <cmath>
#include <optional>

#include "expr/row_assembly.h"
#include "expr/row_bits.h"
#include "vector/comparable.h"
#include "vector/row_order.h"

namespace rubato {
namespace {

// CHAR values order as if the shorter one were padded with spaces.
int comparePadded(std::string_view a, std::string_view b) {
  if (a.size() < b.size()) return -comparePadded(b, a);
  if (const int order = a.substr(0, b.size()).compare(b)) return order < 0 ? -1 : 1;
  const size_t other = a.find_first_not_of(' ', b.size());
  if (other == std::string_view::npos) return 0;
  return static_cast<uint8_t>(a[other]) < ' ' ? -1 : 1;
}

template <typename T>
void testRelation(RowRelation relation, Operand<T> a, Operand<T> b, uint32_t count, uint64_t* bits) {
  if (relation == RowRelation::kEqual) {
    testEach(count, bits, [=](uint32_t row) { return a[row] == b[row]; });
    return;
  }
  if (relation == RowRelation::kLessOrEqual) std::swap(a, b);
  testEach(count, bits, [=](uint32_t row) { return a[row] < b[row]; });
  if (relation == RowRelation::kLessOrEqual) invertBits(bits, count);
}

void relate(RowRelation relation, const Vector& left, const Vector& right, uint64_t* bits) {
  const uint32_t count = left.size();
  if (left.type().is(TypeKind::kChar) && relation != RowRelation::kEqual) {
    const int above = relation == RowRelation::kLess ? 0 : 1;
    testEach(count, bits, [&](uint32_t row) {
      return comparePadded(left.at<StringView>(row).view(), right.at<StringView>(row).view()) < above;
    });
  } else if (left.physical() == Physical::kString && relation == RowRelation::kEqual && right.isConstant() &&
             left.isFlat()) {
    testStrings(left.values<StringView>(), count, {&right.at<StringView>(0), 1}, bits);
  } else {
    visitScalar(left.physical(), [&]<typename T>() {
      testRelation(relation, operandOf<T>(left), operandOf<T>(right), count, bits);
    });
  }
}

VectorPtr distinctRows(const Vector& left, const Vector& right) {
  PodVector<uint64_t> bits(wordsFor(left.size()));
  if (left.type().isNested()) {
    testEach(left.size(), bits.data(), [&](uint32_t row) { return compareRows(left, row, right, row) != 0; });
    return booleansOf(bits.data(), left.size());
  }
  compareValues(Comparison::kDistinct, left, right, bits.data());
  MutableVectorPtr out = booleansOf(bits.data(), left.size());
  if (!left.mayHaveNulls() && !right.mayHaveNulls()) return out;
  auto* distinct = out->mutableValues<uint8_t>();
  for (uint32_t row = 0; row < left.size(); ++row) {
    if (left.isNull(row) || right.isNull(row)) distinct[row] = left.isNull(row) != right.isNull(row);
  }
  return out;
}

// One value at any depth of a nested vector.
struct Cell {
  const Vector& vector;
  uint32_t row;

  bool isNull() const { return vector.isNull(row); }
  bool isNan() const { return vector.physical() == Physical::kDouble && std::isnan(vector.at<double>(row)); }
  // Fields, elements or entries.
  uint32_t parts() const {
    return vector.physical() == Physical::kRow ? vector.leaf().children().size()
                                               : vector.at<ElementRange>(row).size;
  }
  // For a map, child 0 is the entry's key and child 1 its value.
  Cell part(uint32_t index, size_t child = 0) const {
    const std::vector<VectorPtr>& children = vector.leaf().children();
    if (vector.physical() == Physical::kRow) return {*children[index], vector.leafRow(row)};
    return {*children[child], vector.at<ElementRange>(row).offset + index};
  }
  int order(const Cell& other) const { return compareRows(vector, row, other.vector, other.row); }
};

// A map's entries, in the order of their keys.
std::vector<uint32_t> entriesByKey(const Cell& map) {
  std::vector<uint32_t> entries(map.parts());
  for (uint32_t i = 0; i < entries.size(); ++i) entries[i] = i;
  std::sort(entries.begin(), entries.end(),
            [&](uint32_t a, uint32_t b) { return map.part(a).order(map.part(b)) < 0; });
  return entries;
}

// Nothing if only NULLs stand in the way of an answer.
std::optional<bool> equalCells(const Cell& a, const Cell& b) {
  if (a.isNull() || b.isNull()) return std::nullopt;
  if (!a.vector.type().isNested()) return !a.isNan() && a.order(b) == 0;
  if (a.parts() != b.parts()) return false;
  const bool isMap = a.vector.type().is(TypeKind::kMap);
  const std::vector<uint32_t> aEntries = isMap ? entriesByKey(a) : std::vector<uint32_t>();
  const std::vector<uint32_t> bEntries = isMap ? entriesByKey(b) : std::vector<uint32_t>();
  std::optional<bool> all = true;
  for (uint32_t i = 0; i < a.parts(); ++i) {
    if (isMap && a.part(aEntries[i]).order(b.part(bEntries[i])) != 0) return false;
    const std::optional<bool> same =
        isMap ? equalCells(a.part(aEntries[i], 1), b.part(bEntries[i], 1)) : equalCells(a.part(i), b.part(i));
    if (same == false) return false;
    if (!same) all.reset();
  }
  return all;
}

// Throws at a NULL part that would have to be ordered.
int orderCells(const Cell& a, const Cell& b) {
  if (!a.vector.type().isNested()) return a.order(b);
  for (uint32_t i = 0; i < std::min(a.parts(), b.parts()); ++i) {
    if (a.part(i).isNull() || b.part(i).isNull()) {
      const bool isRow = a.vector.physical() == Physical::kRow;
      fail(ErrorCode::kNotSupported, "{} comparison not supported for {} with null elements",
           isRow ? "ROW" : "ARRAY", isRow ? "fields" : "arrays");
    }
    if (const int order = orderCells(a.part(i), b.part(i))) return order;
  }
  return static_cast<int>(a.parts() > b.parts()) - static_cast<int>(a.parts() < b.parts());
}

std::optional<bool> compareCells(Comparison comparison, const Cell& a, const Cell& b) {
  if (a.isNull() || b.isNull()) return std::nullopt;
  switch (comparison) {
    case Comparison::kLess:
      return orderCells(a, b) < 0;
    case Comparison::kLessOrEqual:
      return orderCells(a, b) <= 0;
    case Comparison::kGreater:
    case Comparison::kGreaterOrEqual:
      return compareCells(mirrored(comparison), b, a);
    default:
      const std::optional<bool> equal = equalCells(a, b);
      return equal ? std::optional(*equal == (comparison == Comparison::kEqual)) : std::nullopt;
  }
}

VectorPtr compareNested(Comparison comparison, const Vector& left, const Vector& right, RowErrors& errors) {
  MutableVectorPtr out = Vector::flat(Type::boolean(), left.size());
  for (uint32_t row = 0; row < left.size(); ++row) {
    std::optional<bool> holds;
    try {
      holds = compareCells(comparison, {left, row}, {right, row});
    } catch (const Error& error) {
      errors.add(row, std::make_shared<Error>(error));
    }
    out->mutableValues<uint8_t>()[row] = holds.value_or(false);
    if (!holds) out->mutableNulls()[row] = 1;
  }
  return out;
}

}  // namespace

void compareValues(Comparison comparison, const Vector& left, const Vector& right, uint64_t* bits) {
  switch (comparison) {
    case Comparison::kEqual:
      return relate(RowRelation::kEqual, left, right, bits);
    case Comparison::kLess:
      return relate(RowRelation::kLess, left, right, bits);
    case Comparison::kLessOrEqual:
      return relate(RowRelation::kLessOrEqual, left, right, bits);
    case Comparison::kGreater:
    case Comparison::kGreaterOrEqual:
      return compareValues(mirrored(comparison), right, left, bits);
    case Comparison::kDistinct:
      if (left.physical() == Physical::kDouble) {
        return testEach(left.size(), bits, [&](uint32_t row) {
          return compareDoubles(left.at<double>(row), right.at<double>(row)) != 0;
        });
      }
      [[fallthrough]];
    case Comparison::kNotEqual:
      relate(RowRelation::kEqual, left, right, bits);
      return invertBits(bits, left.size());
  }
}

VectorPtr compareVectors(Comparison comparison, VectorPtr left, VectorPtr right, RowErrors& errors) {
  if (left->physical() != right->physical()) {
    left = widen(left);
    right = widen(right);
  }
  if (left->type().isZoned()) {
    left = comparable(left);
    right = comparable(right);
  }
  if (comparison == Comparison::kDistinct) return distinctRows(*left, *right);
  if (left->type().isNested()) return compareNested(comparison, *left, *right, errors);
  PodVector<uint64_t> bits(wordsFor(left->size()));
  compareValues(comparison, *left, *right, bits.data());
  MutableVectorPtr out = booleansOf(bits.data(), left->size());
  const VectorPtr operands[] = {std::move(left), std::move(right)};
  out->setNulls(nullsOfAny(operands));
  return out;
}

}  // namespace rubato
