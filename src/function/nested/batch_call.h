#pragma once

#include <span>

#include "function/nested/nested_vectors.h"
#include "function/registry.h"

// Turns a C++ function of a whole batch into a kernel: {"(array(T)) -> bigint", perBatch<cardinality>}.
namespace rubato {

// Arguments are flat or constant. The function also meets the rows where one is NULL: their values are safe
// to read, and what it makes of them is discarded.
struct BatchCall {
  std::span<const VectorPtr> arguments;
  uint32_t rows;
  const Type& resultType;
  RowErrors& errors;

  int64_t integer(size_t argument, uint32_t row) const { return arguments[argument]->at<int64_t>(row); }
  std::string_view text(size_t argument, uint32_t row) const {
    return arguments[argument]->at<StringView>(row).view();
  }

  template <typename... Args>
  void fail(uint32_t row, ErrorCode code, fmt::format_string<Args...> format, Args&&... args) const {
    failFormatted(row, code, format.get(), fmt::make_format_args(args...));
  }
  template <typename... Args>
  void invalidArgument(uint32_t row, fmt::format_string<Args...> format, Args&&... args) const {
    failFormatted(row, ErrorCode::kInvalidFunctionArgument, format.get(), fmt::make_format_args(args...));
  }

 private:
  [[gnu::cold]] void failFormatted(uint32_t row, ErrorCode code, fmt::string_view format,
                                   fmt::format_args args) const;
};

void installBatchCall(ScalarFunction& function, std::function<VectorPtr(const BatchCall&)> compute,
                      bool canFail);

template <auto kFunction>
void perBatch(ScalarFunction& function) {
  installBatchCall(function, kFunction, false);
}

// For a function that can fail a row.
template <auto kFunction>
void perCheckedBatch(ScalarFunction& function) {
  installBatchCall(function, kFunction, true);
}

// The same, for one whose result can be far larger than its arguments: it meets no NULLs.
template <auto kFunction>
void perGeneratingBatch(ScalarFunction& function) {
  perCheckedBatch<kFunction>(function);
  function.cheap = false;
}

// An argument's arrays, over flat elements not much more numerous than the rows use.
class ArrayArgument {
 public:
  explicit ArrayArgument(const VectorPtr& argument);

  ElementRange operator[](uint32_t row) const { return ranges_[row & rowMask_]; }
  bool hasNull(uint32_t row) const {
    const ElementRange range = (*this)[row];
    return elements_->nulls() && std::memchr(elements_->nulls() + range.offset, 1, range.size);
  }
  const VectorPtr& elements() const { return elements_; }

 private:
  VectorPtr arrays_;
  VectorPtr elements_;
  const ElementRange* ranges_;
  uint32_t rowMask_;
};

}  // namespace rubato
