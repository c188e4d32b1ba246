#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/scalar/vector_arithmetic.cpp"
#include "function/scalar/vector_arithmetic.h"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "function/row_function.h"
#include "function/scalar/integer_range.h"
#include "type/decimal.h"

HWY_BEFORE_NAMESPACE();
namespace rubato::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// No wider than a buffer's padding, which the last step reads and writes.
template <typename T>
using Tag = hn::CappedTag<T, 8>;

// out = combine(a, b), where a null `b` stands for `constant`. Sets sizes[0] and sizes[1] to the OR of
// each side's magnitudes, which no single magnitude exceeds.
template <typename Combine>
HWY_INLINE void combineIntegers(const int64_t* a, const int64_t* b, int64_t constant, size_t count,
                                int64_t* out, uint64_t* sizes, Combine combine) {
  const Tag<int64_t> d;
  const size_t lanes = hn::Lanes(d);
  auto leftSizes = hn::Zero(d);
  auto rightSizes = hn::Zero(d);
  const auto step = [&](size_t i, auto left, auto right) HWY_ATTR {
    leftSizes = hn::Or(leftSizes, hn::Abs(left));
    rightSizes = hn::Or(rightSizes, hn::Abs(right));
    hn::StoreU(combine(left, right), d, out + i);
  };
  const auto splat = hn::Set(d, constant);
  size_t i = 0;
  if (b) {
    for (; i + lanes <= count; i += lanes) step(i, hn::LoadU(d, a + i), hn::LoadU(d, b + i));
  } else {
    for (; i + lanes <= count; i += lanes) step(i, hn::LoadU(d, a + i), splat);
  }
  if (i < count) step(i, hn::LoadN(d, a + i, count - i), b ? hn::LoadN(d, b + i, count - i) : splat);
  const Tag<uint64_t> du;
  sizes[0] = hn::ReduceMax(du, hn::BitCast(du, leftSizes));
  sizes[1] = hn::ReduceMax(du, hn::BitCast(du, rightSizes));
}

void sumIntegers(const int64_t* a, const int64_t* b, int64_t constant, const int64_t* factors, size_t count,
                 int64_t* out, uint64_t* sizes) {
  const auto leftFactor = hn::Set(Tag<int64_t>(), factors[0]);
  const auto rightFactor = hn::Set(Tag<int64_t>(), factors[1]);
  combineIntegers(a, b, constant, count, out, sizes, [&](auto left, auto right) HWY_ATTR {
    return hn::Add(hn::Mul(left, leftFactor), hn::Mul(right, rightFactor));
  });
}

void multiplyIntegers(const int64_t* a, const int64_t* b, int64_t constant, size_t count, int64_t* out,
                      uint64_t* sizes) {
  combineIntegers(a, b, constant, count, out, sizes,
                  [](auto left, auto right) HWY_ATTR { return hn::Mul(left, right); });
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

HWY_EXPORT(sumIntegers);
HWY_EXPORT(multiplyIntegers);
HWY_EXPORT(narrowIntegers);
HWY_EXPORT(combineDoubles);

// The arguments of a call as 64-bit values: the first flat, the second flat or constant.
class Operands {
 public:
  // False if a value is too long or every argument is constant.
  bool read(std::span<const VectorPtr> arguments, uint32_t rows) {
    swapped = arguments.front()->isConstant();
    const Vector& first = swapped ? *arguments.back() : *arguments.front();
    const Vector& second = swapped ? *arguments.front() : *arguments.back();
    if (first.isConstant()) return false;
    left = narrowValues(first, rows, scratch_[0]);
    if (!left || arguments.size() == 1) return left != nullptr;
    right = narrowValues(second.leaf(), second.isConstant() ? 1 : rows, scratch_[1]);
    if (!right) return false;
    if (second.isConstant()) constant = *std::exchange(right, nullptr);
    return true;
  }

  const int64_t* left = nullptr;
  const int64_t* right = nullptr;
  int64_t constant = 0;
  bool swapped = false;

 private:
  static const int64_t* narrowValues(const Vector& flat, uint32_t rows, PodVector<int64_t>& scratch) {
    if (flat.physical() == Physical::kInt64) return flat.values<int64_t>();
    const bool fits = HWY_DYNAMIC_DISPATCH(narrowIntegers)(flat.values<Int128>(), rows, scratch.resize(rows));
    return fits ? scratch.data() : nullptr;
  }

  PodVector<int64_t> scratch_[2];
};

// `compute` fills the result and returns a bound on its magnitudes.
template <typename Compute>
void preferInt64(ScalarFunction& function, Compute compute) {
  const Type& type = function.resultType;
  const UInt128 limit = std::min<Int128>(largestValue(type), std::numeric_limits<int64_t>::max());
  function.cheap = true;
  preferBatch(function, [type, limit, compute](std::span<const VectorPtr> arguments, uint32_t rows) {
    Operands operands;
    if (!operands.read(arguments, rows)) return MutableVectorPtr();
    auto result = type.physical() == Physical::kInt64 ? Vector::flat(type, rows) : Vector::narrow(type, rows);
    return compute(operands, rows, result->mutableValues<int64_t>()) <= limit ? result : nullptr;
  });
}

}  // namespace

void preferVectorSum(ScalarFunction& function, Int128 leftFactor, Int128 rightFactor) {
  if (!fitsInt64(leftFactor) || !fitsInt64(rightFactor)) return;
  preferInt64(function, [leftFactor, rightFactor](const Operands& operands, uint32_t rows, int64_t* out) {
    int64_t factors[] = {static_cast<int64_t>(leftFactor), static_cast<int64_t>(rightFactor)};
    if (operands.swapped) std::swap(factors[0], factors[1]);
    uint64_t sizes[2];
    HWY_DYNAMIC_DISPATCH(sumIntegers)(operands.left, operands.right, operands.constant, factors, rows, out,
                                      sizes);
    return sizes[0] * magnitude(factors[0]) + sizes[1] * magnitude(factors[1]);
  });
}

void preferVectorProduct(ScalarFunction& function) {
  preferInt64(function, [](const Operands& operands, uint32_t rows, int64_t* out) {
    uint64_t sizes[2];
    HWY_DYNAMIC_DISPATCH(multiplyIntegers)(operands.left, operands.right, operands.constant, rows, out,
                                           sizes);
    return UInt128{sizes[0]} * sizes[1];
  });
}

void preferVectorScaling(ScalarFunction& function, Int128 factor) { preferVectorSum(function, factor, 0); }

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
