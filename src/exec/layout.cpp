#include "exec/layout.h"

#include "plan/plan.h"

namespace rubato {

Layout::Layout(std::span<const Column> columns) {
  for (const Column& column : columns) add(column);
}

size_t Layout::add(const Column& column) {
  const size_t position = std::ranges::find(columns_, column) - columns_.begin();
  if (position == columns_.size()) columns_.push_back(column);
  return position;
}

void Layout::addColumnsOf(const ExprPtr& expr) {
  if (expr) forEachColumn(*expr, [&](const Column& column) { add(column); });
}

std::vector<size_t> positionsOf(std::span<const Column> wanted, std::span<const Column> among) {
  std::vector<size_t> positions;
  positions.reserve(wanted.size());
  for (const Column& column : wanted) positions.push_back(positionOf(column.id, among));
  return positions;
}

}  // namespace rubato
