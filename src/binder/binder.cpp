#include "binder/binder.h"

#include "binder/expressions.h"
#include "binder/named_tables.h"

namespace rubato {

using namespace binder;

BoundQuery bindQuery(const ast::Query& query, const BindContext& context) {
  Binding binding(context);
  const Relation relation = planQuery(query, {binding});
  BoundQuery bound{withColumnsChecked(relation.plan, context)};
  for (const Field& field : relation.fields) {
    bound.names.push_back(field.spelling.empty() ? fmt::format("_col{}", bound.names.size())
                                                 : field.spelling);
    bound.givenNames.push_back(field.spelling);
  }
  return bound;
}

Value bindConstant(const ast::Expression& expression, const BindContext& context) {
  Binding binding(context);
  return constantValue(expression, binding);
}

}  // namespace rubato
