#include "function/lambda/callable.h"

namespace rubato {
namespace {

class StatelessKernel final : public ScalarKernel {
 public:
  StatelessKernel(VectorPtr (*apply)(const LambdaCall&), std::span<Callable* const> lambdas, Type resultType)
      : apply_(apply), lambdas_(lambdas.begin(), lambdas.end()), resultType_(std::move(resultType)) {}

  VectorPtr apply(std::span<const VectorPtr> arguments, uint32_t rows, RowErrors& errors) override {
    return apply_({arguments, lambdas_, rows, resultType_, errors});
  }

 private:
  VectorPtr (*apply_)(const LambdaCall&);
  std::vector<Callable*> lambdas_;
  Type resultType_;
};

}  // namespace

VectorPtr Callable::call(std::vector<VectorPtr> arguments, const BufferPtr& owners, uint32_t count,
                         RowErrors& errors) {
  RowErrors failed;
  VectorPtr result = tryCall(std::move(arguments), owners, count, failed);
  for (uint32_t i = 0; i < failed.end(); ++i) {
    if (failed.at(i)) errors.add(owners->as<uint32_t>()[i], failed.at(i));
  }
  return result;
}

void implementWithLambdas(ScalarFunction& function, VectorPtr (*apply)(const LambdaCall&), bool canFail) {
  function.canFail = canFail;
  function.makeLambdaKernel = [apply, type = function.resultType](std::span<Callable* const> lambdas) {
    return std::make_unique<StatelessKernel>(apply, lambdas, type);
  };
}

BufferPtr ownersOf(std::span<const ElementRange> ranges) {
  constexpr uint32_t kBlock = 8;
  PodVector<uint32_t> owners(ranges.empty() ? 0 : size_t{ranges.back().offset} + ranges.back().size);
  for (uint32_t row = 0; row < ranges.size(); ++row) {
    // In whole blocks, which later rows overwrite: the length of a short row then costs no branch.
    uint32_t* next = owners.data() + ranges[row].offset;
    for (const uint32_t* end = next + ranges[row].size; next < end; next += kBlock)
      std::fill_n(next, kBlock, row);
  }
  return owners.release();
}

}  // namespace rubato
