#pragma once

#include <span>
#include <vector>

#include "expr/expr.h"

namespace rubato {

// The columns of the batches that flow between two operators, each once.
class Layout {
 public:
  Layout() = default;
  explicit Layout(std::span<const Column> columns);

  // Adds the column if it is not there yet. Returns its position.
  size_t add(const Column& column);
  // Adds the columns that an expression reads. It may be null.
  void addColumnsOf(const ExprPtr& expr);

  const std::vector<Column>& columns() const { return columns_; }
  size_t size() const { return columns_.size(); }

 private:
  std::vector<Column> columns_;
};

std::vector<size_t> positionsOf(std::span<const Column> wanted, std::span<const Column> among);

}  // namespace rubato
