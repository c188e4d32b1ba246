#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/scalar/vector_arithmetic.cpp"
#include "function/scalar/vector_arithmetic.h"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "function/row_function.h"
#include "function/scalar/integer_range.h"
#include "type/decimal.h"

#ifndef RUBATO_INTEGER_OPERANDS
#define RUBATO_INTEGER_OPERANDS
namespace rubato {

// left * right, or left * leftFactor + right * rightFactor.
struct IntegerOperands {
  bool isProduct = false;
  int64_t leftFactor = 1;
  int64_t rightFactor = 1;
  const int64_t* left = nullptr;
  // If null, every row has `constant`.
  const int64_t* right = nullptr;
  int64_t constant = 0;
};

}  // namespace rubato
#endif

HWY_BEFORE_NAMESPACE();
namespace rubato::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// No wider than a buffer's padding, which the last step reads and writes.
template <typename T>
using Tag = hn::CappedTag<T, 8>;

// Calls step(i, left, right) for the rows from `begin` to `end`; lanes beyond it hold zeros.
template <typename Step>
HWY_INLINE void forEachVector(const IntegerOperands& operands, size_t begin, size_t end, Step step) {
  const Tag<int64_t> d;
  const size_t lanes = hn::Lanes(d);
  const int64_t* left = operands.left;
  const int64_t* right = operands.right;
  const auto constant = hn::Set(d, operands.constant);
  size_t i = begin;
  if (right) {
    for (; i + lanes <= end; i += lanes) step(i, hn::LoadU(d, left + i), hn::LoadU(d, right + i));
  } else {
    for (; i + lanes <= end; i += lanes) step(i, hn::LoadU(d, left + i), constant);
  }
  if (i < end) step(i, hn::LoadN(d, left + i, end - i), right ? hn::LoadN(d, right + i, end - i) : constant);
}

// Calls `run` with the operands' formula; `product` is the one for a product.
template <typename Product, typename Run>
HWY_INLINE auto withFormula(const IntegerOperands& operands, Product product, Run run) {
  if (operands.isProduct) return run(product);
  if (operands.leftFactor == 1 && operands.rightFactor == 1) {
    return run([](auto left, auto right) HWY_ATTR { return hn::Add(left, right); });
  }
  if (operands.leftFactor == -1 && operands.rightFactor == 1) {
    return run([](auto left, auto right) HWY_ATTR { return hn::Sub(right, left); });
  }
  const auto leftFactor = hn::Set(Tag<int64_t>(), operands.leftFactor);
  const auto rightFactor = hn::Set(Tag<int64_t>(), operands.rightFactor);
  return run([=](auto left, auto right)
                 HWY_ATTR { return hn::Add(hn::Mul(left, leftFactor), hn::Mul(right, rightFactor)); });
}

// For factors that fit 32 bits; false as soon as a value does not. Before AVX-512, a product of 32-bit
// values takes one instruction and a 64-bit one takes eight.
bool combineSmall(const IntegerOperands& operands, size_t count, int64_t* out) {
  constexpr size_t kBlockRows = 512;
  const Tag<int64_t> d;
  const auto multiply = [](auto a, auto b) HWY_ATTR {
    const hn::Repartition<int32_t, Tag<int64_t>> halves;
    return hn::MulEven(hn::BitCast(halves, a), hn::BitCast(halves, b));
  };
  return withFormula(operands, multiply, [&](auto formula) HWY_ATTR {
    const auto bias = hn::Set(d, int64_t{1} << 31);
    auto biased = hn::Zero(d);
    for (size_t block = 0; block < count; block += kBlockRows) {
      forEachVector(operands, block, std::min(count, block + kBlockRows),
                    [&, out](size_t i, auto left, auto right) HWY_ATTR {
                      biased = hn::Or3(biased, hn::Add(left, bias), hn::Add(right, bias));
                      hn::StoreU(formula(left, right), d, out + i);
                    });
      if (!hn::AllTrue(d, hn::Eq(hn::ShiftRight<32>(biased), hn::Zero(d)))) return false;
    }
    return true;
  });
}

// Returns a bound on the results' magnitudes, from the OR of each side's, which no single one exceeds.
UInt128 combineLarge(const IntegerOperands& operands, size_t count, int64_t* out) {
  const Tag<int64_t> d;
  const Tag<uint64_t> du;
  auto leftSizes = hn::Zero(d);
  auto rightSizes = hn::Zero(d);
  const auto multiply = [](auto a, auto b) HWY_ATTR { return hn::Mul(a, b); };
  withFormula(operands, multiply, [&](auto formula) HWY_ATTR {
    forEachVector(operands, 0, count, [&, out](size_t i, auto left, auto right) HWY_ATTR {
      leftSizes = hn::Or(leftSizes, hn::Abs(left));
      rightSizes = hn::Or(rightSizes, hn::Abs(right));
      hn::StoreU(formula(left, right), d, out + i);
    });
  });
  const UInt128 left = hn::ReduceMax(du, hn::BitCast(du, leftSizes));
  const UInt128 right = hn::ReduceMax(du, hn::BitCast(du, rightSizes));
  if (operands.isProduct) return left * right;
  return left * magnitude(operands.leftFactor) + right * magnitude(operands.rightFactor);
}

// Copies the low halves, and says whether they are the whole values.
bool narrowIntegers(const Int128* values, size_t count, int64_t* HWY_RESTRICT out) {
  int64_t lost = 0;
  for (size_t i = 0; i < count; ++i) {
    int64_t halves[2];
    std::memcpy(halves, values + i, sizeof halves);
    out[i] = halves[0];
    lost |= halves[1] ^ (halves[0] >> 63);
  }
  return lost == 0;
}

void combineDoubles(Operator op, const Vector& a, const Vector& b, size_t count, double* out) {
  const Tag<double> d;
  const auto reader = [d](const Vector& vector) HWY_ATTR {
    return [d, values = vector.leaf().values<double>(), constant = vector.isConstant()](size_t i)
               HWY_ATTR { return constant ? hn::Set(d, *values) : hn::LoadU(d, values + i); };
  };
  const auto readLeft = reader(a);
  const auto readRight = reader(b);
  const auto run = [&](auto combine) HWY_ATTR {
    for (size_t i = 0; i < count; i += hn::Lanes(d))
      hn::StoreU(combine(readLeft(i), readRight(i)), d, out + i);
  };
  switch (op) {
    case Operator::kAdd:
      return run([](auto left, auto right) HWY_ATTR { return hn::Add(left, right); });
    case Operator::kSubtract:
      return run([](auto left, auto right) HWY_ATTR { return hn::Sub(left, right); });
    case Operator::kMultiply:
      return run([](auto left, auto right) HWY_ATTR { return hn::Mul(left, right); });
    default:
      return run([](auto left, auto right) HWY_ATTR { return hn::Div(left, right); });
  }
}

}  // namespace rubato::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rubato {
namespace {

HWY_EXPORT(combineSmall);
HWY_EXPORT(combineLarge);
HWY_EXPORT(narrowIntegers);
HWY_EXPORT(combineDoubles);

// Null if a value needs more bits.
const int64_t* int64Values(const Vector& flat, uint32_t rows, PodVector<int64_t>& scratch) {
  if (flat.physical() == Physical::kInt64) return flat.values<int64_t>();
  const bool fits = HWY_DYNAMIC_DISPATCH(narrowIntegers)(flat.values<Int128>(), rows, scratch.resize(rows));
  return fits ? scratch.data() : nullptr;
}

// Takes one or two arguments. A constant goes to the right with its factor applied, and a subtrahend to the
// left, so that the usual sums multiply nothing. False if a value is too long or all are constant.
bool readOperands(std::span<const VectorPtr> arguments, uint32_t rows, IntegerOperands& operands,
                  PodVector<int64_t> (&scratch)[2]) {
  const Vector* left = arguments.front().get();
  const Vector* right = arguments.back().get();
  if (left->isConstant()) {
    std::swap(left, right);
    std::swap(operands.leftFactor, operands.rightFactor);
  }
  operands.left = left->isFlat() ? int64Values(*left, rows, scratch[0]) : nullptr;
  if (!operands.left || arguments.size() == 1) return operands.left != nullptr;
  operands.right = int64Values(right->leaf(), right->isConstant() ? 1 : rows, scratch[1]);
  if (!operands.right) return false;
  if (right->isConstant()) {
    const int64_t constant = *std::exchange(operands.right, nullptr);
    return !__builtin_mul_overflow(constant, std::exchange(operands.rightFactor, 1), &operands.constant);
  }
  if (operands.rightFactor == -1) {
    std::swap(operands.left, operands.right);
    std::swap(operands.leftFactor, operands.rightFactor);
  }
  return true;
}

void preferInt64(ScalarFunction& function, IntegerOperands formula) {
  const Type& type = function.resultType;
  const UInt128 limit = std::min<Int128>(largestValue(type), INT64_MAX);
  // Small operands give a result that fits 64 bits, so it is in range if the type is that wide or is sure to.
  const bool trySmall = (limit == INT64_MAX || !function.canFail) &&
                        std::max(magnitude(formula.leftFactor), magnitude(formula.rightFactor)) <= INT32_MAX;
  function.cheap = true;
  preferBatch(function, [=](std::span<const VectorPtr> arguments, uint32_t rows) {
    IntegerOperands operands = formula;
    PodVector<int64_t> scratch[2];
    if (!readOperands(arguments, rows, operands, scratch)) return MutableVectorPtr();
    auto result = type.physical() == Physical::kInt64 ? Vector::flat(type, rows) : Vector::narrow(type, rows);
    auto* out = result->mutableValues<int64_t>();
    const bool inRange = (trySmall && HWY_DYNAMIC_DISPATCH(combineSmall)(operands, rows, out)) ||
                         HWY_DYNAMIC_DISPATCH(combineLarge)(operands, rows, out) <= limit;
    return inRange ? result : nullptr;
  });
}

}  // namespace

void preferVectorSum(ScalarFunction& function, Int128 leftFactor, Int128 rightFactor) {
  if (!fitsInt64(leftFactor) || !fitsInt64(rightFactor)) return;
  preferInt64(function, {.leftFactor = static_cast<int64_t>(leftFactor),
                         .rightFactor = static_cast<int64_t>(rightFactor)});
}

void preferVectorProduct(ScalarFunction& function) { preferInt64(function, {.isProduct = true}); }

void preferVectorScaling(ScalarFunction& function, Int128 factor) { preferVectorSum(function, factor, 1); }

void vectorFloatingArithmetic(ScalarFunction& function) {
  function.canFail = false;
  function.cheap = true;
  preferBatch(function, [type = function.resultType, op = function.op](auto arguments, uint32_t rows) {
    MutableVectorPtr result = Vector::flat(type, rows);
    HWY_DYNAMIC_DISPATCH(combineDoubles)(op, *arguments[0], *arguments[1], rows,
                                         result->mutableValues<double>());
    // A double has so many more bits that rounding twice gives what float arithmetic would.
    roundIfReal(*result);
    return result;
  });
}

}  // namespace rubato
#endif
