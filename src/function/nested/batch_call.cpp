#include "function/nested/batch_call.h"

#include "vector/vector_ops.h"

namespace rubato {
namespace {

using Compute = std::function<VectorPtr(const BatchCall&)>;

class BatchCallKernel final : public ScalarKernel {
 public:
  BatchCallKernel(Compute compute, Type resultType)
      : compute_(std::move(compute)), resultType_(std::move(resultType)) {}

  VectorPtr apply(std::span<const VectorPtr> arguments, uint32_t rows, RowErrors& errors) override {
    return compute_({arguments, rows, resultType_, errors});
  }

 private:
  Compute compute_;
  Type resultType_;
};

}  // namespace

void BatchCall::failFormatted(uint32_t row, ErrorCode code, fmt::string_view format,
                              fmt::format_args args) const {
  errors.add(row, std::make_shared<Error>(code, fmt::vformat(format, args)));
}

void installBatchCall(ScalarFunction& function, Compute compute, bool canFail) {
  function.canFail = canFail;
  function.cheap = true;
  function.makeKernel = [compute = std::move(compute), type = function.resultType] {
    return std::make_unique<BatchCallKernel>(compute, type);
  };
}

ArrayArgument::ArrayArgument(const VectorPtr& argument) : arrays_(trimChildren(argument)) {
  elements_ = flatten(arrays_->leaf().children()[0]);
  ranges_ = arrays_->leaf().values<ElementRange>();
  rowMask_ = arrays_->isConstant() ? 0 : ~0U;
}

}  // namespace rubato
