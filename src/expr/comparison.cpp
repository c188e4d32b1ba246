#include "expr/comparison.h"

#include <optional>

#include "expr/row_assembly.h"
#include "expr/row_bits.h"
#include "function/nested/nested_comparison.h"
#include "vector/comparable.h"
#include "vector/row_order.h"

namespace rubato {
namespace {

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
    testEach(count, bits, [&](uint32_t row) { return compareRows(left, row, right, row) < above; });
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

std::optional<bool> compareCells(Comparison comparison, const Cell& a, const Cell& b) {
  if (a.vector.isNull(a.row) || b.vector.isNull(b.row)) return std::nullopt;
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
