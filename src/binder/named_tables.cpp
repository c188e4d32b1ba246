#include "binder/named_tables.h"

#include "binder/references.h"
#include "binder/with_clause.h"

namespace rubato::binder {

Relation planNamedTable(const TablePtr& table, Binding& binding) {
  References* references = binding.context().references;
  if (!references) return scanOf(table, binding);
  const Binding::Author& author = binding.author();
  ReferencedTable& reference = references->note(table, author.user, author.isDefiner);
  reference.direct |= !author.table;
  Relation relation = scanOf(table, binding);
  for (size_t i = 0; i < relation.fields.size(); ++i) relation.fields[i].named = &reference.named[i];
  return relation;
}

}  // namespace rubato::binder
