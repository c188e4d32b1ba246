#include "function/json/mixed_column.h"

#include "function/functions.h"
#include "type/value.h"
#include "vector/vector_ops.h"

namespace rubato::json {
namespace {

VectorPtr castAll(const VectorPtr& values, const Type& type, RowErrors& errors) {
  ScalarFunctionPtr cast;
  try {
    cast = resolveCast(values->type(), type);
  } catch (const Error& error) {
    const auto shared = std::make_shared<Error>(error);
    for (uint32_t row = 0; row < values->size(); ++row) errors.add(row, shared);
    return Vector::constant(Value::null(type), values->size());
  }
  return widen(cast->makeKernel()->apply({&values, 1}, values->size(), errors));
}

}  // namespace

void* MixedColumn::addSlot(const Type& type, size_t width) {
  uint32_t index = 0;
  while (index < sources_.size() && (!sources_[index].type.is(type.kind()) || sources_[index].type != type))
    ++index;
  if (index == sources_.size()) sources_.push_back({type});
  Source& source = sources_[index];
  picks_.push_back({index, source.size++});
  return source.values.resize(source.size * width) + (source.size - 1) * width;
}

VectorPtr MixedColumn::finish(FunctionRef<void(uint32_t)> reportFailure) {
  std::vector<VectorPtr> results;
  results.reserve(sources_.size());
  std::vector<RowErrors> errors(sources_.size());
  for (Source& source : sources_) {
    const MutableVectorPtr values = Vector::flat(source.type, source.size, source.values.release());
    values->retain(strings_.blocks());
    results.push_back(castAll(values, type_, errors[results.size()]));
  }
  if (results.size() == 1 && results[0]->size() == picks_.size() && errors[0].empty()) return results[0];
  for (uint32_t row = 0; row < picks_.size(); ++row) {
    Pick& pick = picks_[row];
    if (pick.source == Pick::kNull || !errors[pick.source].at(pick.row)) continue;
    pick.source = Pick::kNull;
    reportFailure(row);
  }
  return gatherPicks(type_, results, picks_.first(picks_.size()));
}

}  // namespace rubato::json
