#include "function/aggregate/accumulators.h"
#include "function/aggregate/group_sums.h"

namespace rubato {
namespace {

class Count : public Accumulator {
 public:
  void grow(uint32_t groups) override { counts_.resize(groups, 0); }

  void add(const GroupIds& groups, std::span<const VectorPtr> /*arguments*/) override {
    countByGroup(groups, counts_.data());
  }

  std::vector<VectorPtr> save(uint32_t first, uint32_t count) const override {
    return {finish(first, count)};
  }

  void merge(const GroupIds& groups, std::span<const VectorPtr> states) override {
    addAll(groups, states[0]->values<int64_t>());
  }

  VectorPtr finish(uint32_t first, uint32_t count) const override {
    return stateVector(Type::bigint(), counts_, first, count);
  }

 protected:
  template <typename T>
  void addAll(const GroupIds& groups, const T* amounts) {
    for (uint32_t row = 0; row < groups.rows; ++row) counts_[groups[row]] += amounts[row];
  }

 private:
  PodVector<int64_t> counts_;
};

class CountIf final : public Count {
 public:
  void add(const GroupIds& groups, std::span<const VectorPtr> arguments) override {
    addAll(groups, arguments[0]->values<uint8_t>());
  }
};

}  // namespace

std::unique_ptr<Accumulator> makeCount() { return std::make_unique<Count>(); }
std::unique_ptr<Accumulator> makeCountIf() { return std::make_unique<CountIf>(); }

}  // namespace rubato
