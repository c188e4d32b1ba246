#include "function/aggregate_function.h"

#include "vector/vector_ops.h"

namespace rubato {

GroupIds groupsOfRows(const GroupIds& groups, Rows rows, PodVector<uint32_t>& ids) {
  if (rows.size() == groups.rows) return groups;
  if (groups.ids) gather(groups.ids, sizeof(uint32_t), rows, ids.resize(rows.size()));
  return {groups.ids ? ids.data() : nullptr, static_cast<uint32_t>(rows.size()), groups.groups, false};
}

void accumulate(const AggregateFunction& function, Accumulator& accumulator, GroupIds groups,
                std::vector<VectorPtr> arguments) {
  if (!function.readsValues) {
    std::erase_if(arguments, [](const VectorPtr& argument) { return !argument->mayHaveNulls(); });
  }
  for (VectorPtr& argument : arguments) {
    argument = function.acceptsNarrow ? flatten(argument) : widen(flatten(argument));
  }
  PodVector<uint32_t> ids;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!arguments[i]->nulls() || (i < function.keepsNulls.size() && function.keepsNulls[i])) continue;
    PodVector<uint32_t> rows(groups.rows);
    const Rows present = rows.first(selectZero(arguments[i]->nulls(), groups.rows, rows.data()));
    if (present.size() == groups.rows) continue;
    PodVector<uint32_t> narrowed;
    groups = groupsOfRows(groups, present, narrowed);
    ids = std::move(narrowed);
    for (VectorPtr& argument : arguments) argument = take(argument, present);
  }
  if (!function.readsValues) arguments.clear();
  accumulator.add(groups, arguments);
}

}  // namespace rubato
