#include "expr/domain_matcher.h"

#include <bit>
#include <cmath>
#include <limits>

#include "expr/row_bits.h"
#include "vector/row_order.h"
#include "vector/vector_builder.h"

namespace rubato {
namespace {

// Up to this many, comparing with each range or string beats a lookup.
constexpr size_t kMaxComparisons = 12;

// An integer that orders as the double does in a domain.
int64_t orderedKey(double value) {
  // Adding zero turns -0.0 into 0.0.
  const auto bits = std::bit_cast<int64_t>(value + 0.0);
  constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
  return std::isnan(value) ? kMax : bits ^ ((bits >> 63) & kMax);
}

// For a few ranges of booleans, integers or doubles.
class FewRanges final : public DomainMatcher::Method {
 public:
  explicit FewRanges(const Domain& domain) {
    const auto key = [&](const Value& value) -> Int128 {
      return domain.type().isFloating() ? orderedKey(value.asDouble()) : value.asInt64();
    };
    for (const ValueRange& range : domain.ranges()) {
      const Int128 min =
          range.low ? key(*range.low) + !range.lowIncluded : std::numeric_limits<int64_t>::min();
      const Int128 max =
          range.high ? key(*range.high) - !range.highIncluded : std::numeric_limits<int64_t>::max();
      if (min <= max) ranges_.push_back({static_cast<int64_t>(min), static_cast<int64_t>(max)});
    }
  }

  void match(const Vector& flat, uint64_t* bits) override {
    testRanges(keysOf(flat), flat.size(), ranges_, bits);
  }

 private:
  const int64_t* keysOf(const Vector& flat) {
    if (flat.physical() == Physical::kInt64) return flat.values<int64_t>();
    int64_t* keys = keys_.resize(flat.size());
    if (flat.physical() == Physical::kBool) {
      std::copy_n(flat.values<uint8_t>(), flat.size(), keys);
    } else {
      std::transform(flat.values<double>(), flat.values<double>() + flat.size(), keys,
                     [](double value) { return orderedKey(value); });
    }
    return keys;
  }

  std::vector<IntegerRange> ranges_;
  PodVector<int64_t> keys_;
};

VectorPtr pointsOf(const Domain& domain) {
  VectorBuilder points(domain.type());
  for (const ValueRange& range : domain.ranges()) points.append(*range.low);
  return points.finish();
}

class FewStrings final : public DomainMatcher::Method {
 public:
  explicit FewStrings(const Domain& domain) : keys_(pointsOf(domain)) {}

  void match(const Vector& flat, uint64_t* bits) override {
    testStrings(flat.values<StringView>(), flat.size(), {keys_->values<StringView>(), keys_->size()}, bits);
  }

 private:
  VectorPtr keys_;
};

template <typename T>
bool before(const T& a, const T& b) {
  return a < b;
}
bool before(double a, double b) { return compareDoubles(a, b) < 0; }

template <typename T>
bool same(const T& a, const T& b) {
  return a == b;
}
bool same(double a, double b) { return compareDoubles(a, b) == 0; }

// A sparse table, so that most absent values meet an empty slot at once.
class HashedPoints final : public DomainMatcher::Method {
 public:
  explicit HashedPoints(const Domain& domain)
      : points_(pointsOf(domain)), slots_(std::bit_ceil(size_t{points_->size()} * 16), kEmpty) {
    hashRows(*points_, hashes_.resize(points_->size()), false);
    for (uint32_t point = 0; point < points_->size(); ++point) {
      size_t slot = hashes_[point] & mask();
      while (slots_[slot] != kEmpty) slot = (slot + 1) & mask();
      slots_[slot] = point;
    }
  }

  void match(const Vector& flat, uint64_t* bits) override {
    hashRows(flat, hashes_.resize(flat.size()), false);
    visitScalar(flat.physical(), [&]<typename T>() {
      const T* values = flat.values<T>();
      const T* points = points_->values<T>();
      testEach(flat.size(), bits, [&](uint32_t row) {
        size_t slot = hashes_[row] & mask();
        while (slots_[slot] != kEmpty && !same(points[slots_[slot]], values[row])) slot = (slot + 1) & mask();
        return slots_[slot] != kEmpty;
      });
    });
  }

 private:
  static constexpr uint32_t kEmpty = ~0U;

  size_t mask() const { return slots_.size() - 1; }

  VectorPtr points_;
  PodVector<uint32_t> slots_;
  PodVector<uint64_t> hashes_;
};

// Counts the range ends that a value lies beyond: every other one enters the domain.
class SortedBounds final : public DomainMatcher::Method {
 public:
  explicit SortedBounds(const Domain& domain) : startsInside_(!domain.ranges().front().low) {
    VectorBuilder bounds(domain.type());
    const auto add = [&](const std::optional<Value>& bound, bool crossedAtValue) {
      if (!bound) return;
      bounds.append(*bound);
      crossedAtValue_.push_back(crossedAtValue);
    };
    for (const ValueRange& range : domain.ranges()) {
      add(range.low, range.lowIncluded);
      add(range.high, !range.highIncluded);
    }
    bounds_ = bounds.finish();
  }

  void match(const Vector& flat, uint64_t* bits) override {
    visitScalar(flat.physical(), [&]<typename T>() {
      const T* values = flat.values<T>();
      const T* bounds = bounds_->values<T>();
      testEach(flat.size(), bits, [&](uint32_t row) {
        const T* ahead = std::partition_point(bounds, bounds + bounds_->size(), [&](const T& bound) {
          return crossedAtValue_[&bound - bounds] ? !before(values[row], bound) : before(bound, values[row]);
        });
        return ((ahead - bounds) % 2 == 0) == startsInside_;
      });
    });
  }

 private:
  bool startsInside_;
  VectorPtr bounds_;
  PodVector<uint8_t> crossedAtValue_;
};

bool onlyPoints(const Domain& domain) {
  return std::all_of(domain.ranges().begin(), domain.ranges().end(),
                     [](const ValueRange& range) { return range.isPoint(); });
}

std::unique_ptr<DomainMatcher::Method> matchPoints(const Domain& domain) {
  if (domain.type().physical() == Physical::kString && domain.ranges().size() <= kMaxComparisons) {
    return std::make_unique<FewStrings>(domain);
  }
  return std::make_unique<HashedPoints>(domain);
}

}  // namespace

DomainMatcher::DomainMatcher(const Domain& domain) : hasNull_(domain.hasNull()) {
  const Physical physical = domain.type().physical();
  if (physical != Physical::kString && physical != Physical::kInt128 &&
      domain.ranges().size() <= kMaxComparisons) {
    method_ = std::make_unique<FewRanges>(domain);
  } else if (onlyPoints(domain)) {
    method_ = matchPoints(domain);
  } else if (const Domain others = domain.complement(); onlyPoints(others)) {
    method_ = matchPoints(others);
    inverted_ = true;
  } else {
    method_ = std::make_unique<SortedBounds>(domain);
  }
}

DomainMatcher::~DomainMatcher() = default;

void DomainMatcher::match(const Vector& flat, uint64_t* bits) {
  method_->match(flat, bits);
  if (inverted_) invertBits(bits, flat.size());
  assignNullBits(flat, hasNull_, bits);
}

}  // namespace rubato
