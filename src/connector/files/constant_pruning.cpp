#include "connector/files/constant_pruning.h"

#include <numeric>

#include "expr/evaluator.h"
#include "vector/vector_builder.h"

namespace rubato {
namespace {

// A predicate over the known columns alone that is true wherever this one is; null if there is none.
// (k = 1 AND x = 2) OR k = 3 gives k = 1 OR k = 3.
ExprPtr weakened(const ExprPtr& predicate, std::span<const Column> known) {
  bool usable = predicate->deterministic;
  forEachColumn(*predicate,
                [&](const Column& column) { usable = usable && std::ranges::count(known, column) > 0; });
  if (usable) return predicate;
  const bool isAnd = predicate->is(ExprKind::kAnd);
  if (!isAnd && !predicate->is(ExprKind::kOr)) return nullptr;
  std::vector<ExprPtr> parts;
  for (const ExprPtr& argument : predicate->arguments) {
    if (ExprPtr part = weakened(argument, known)) {
      parts.push_back(std::move(part));
    } else if (!isAnd) {
      return nullptr;
    }
  }
  return parts.empty() ? nullptr : isAnd ? makeAnd(std::move(parts)) : makeOr(std::move(parts));
}

}  // namespace

std::vector<size_t> pruneByConstants(const ScanSpec& spec, size_t count,
                                     FunctionRef<bool(size_t column)> constant,
                                     FunctionRef<Value(size_t column, size_t item)> valueOf) {
  std::vector<size_t> kept(count);
  std::iota(kept.begin(), kept.end(), 0);
  std::vector<Column> known;
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    if (constant(spec.fields[i].index)) known.push_back(spec.columns[i]);
  }
  if (known.empty() || spec.filters.empty() || count == 0) return kept;

  Batch values({}, static_cast<uint32_t>(count));
  for (const Column& column : known) {
    VectorBuilder builder(column.type);
    const size_t index = spec.fields[positionOf(column.id, spec.columns)].index;
    for (size_t item = 0; item < count; ++item) builder.append(valueOf(index, item));
    values.addColumn(builder.finish());
  }
  for (const ExprPtr& filter : spec.filters) {
    const ExprPtr test = weakened(filter, known);
    if (!test) continue;
    RowErrors errors;
    const VectorPtr passes = Evaluator({&test, 1}, known).evaluateDeferringErrors(values, errors);
    std::erase_if(kept, [&](uint32_t item) {
      return !errors.at(item) && (passes->isNull(item) || !passes->at<uint8_t>(item));
    });
  }
  return kept;
}

}  // namespace rubato
