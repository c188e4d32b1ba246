#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/error.h"

namespace rubato {

// The rows of a batch on which an expression failed. Errors wait here because a failed row may yet be
// dropped by another filter, or caught by TRY. Costs nothing while empty.
class RowErrors {
 public:
  using ErrorPtr = std::shared_ptr<const Error>;

  bool empty() const { return byRow_.empty(); }
  // Null if the row did not fail.
  const ErrorPtr& at(uint32_t row) const { return row < byRow_.size() ? byRow_[row] : kNone; }
  // No row from this one on has failed.
  uint32_t end() const { return static_cast<uint32_t>(byRow_.size()); }

  // A row keeps its first error.
  void add(uint32_t row, ErrorPtr error) {
    if (row >= byRow_.size()) byRow_.resize(row + 1);
    if (!byRow_[row]) byRow_[row] = std::move(error);
  }
  void clear() { byRow_.clear(); }

  void throwFirst() const {
    for (const ErrorPtr& error : byRow_) {
      if (error) throw Error(*error);
    }
  }

 private:
  static inline const ErrorPtr kNone;
  std::vector<ErrorPtr> byRow_;
};

}  // namespace rubato
