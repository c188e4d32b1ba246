// UNNEST reads one empty row. If it uses the relations to its left, the optimizer puts them in that row's
// place.
#include "base/text.h"
#include "binder/expressions.h"
#include "binder/leniency.h"

namespace rubato::binder {
namespace {

// An array of rows gives a column for each field, under its name.
std::vector<Field> elementFields(const Type& collection, Binding& binding) {
  const bool ofRows = collection.is(TypeKind::kArray) && collection.children()[0].is(TypeKind::kRow);
  const Type& whole = ofRows ? collection.children()[0] : collection;
  std::vector<Field> fields;
  for (const Type& type : whole.children()) {
    const std::string name =
        fields.size() < whole.fieldNames().size() ? whole.fieldNames()[fields.size()] : "";
    fields.push_back({asciiLower(name), name, binding.newColumn(name.empty() ? "element" : name, type)});
  }
  return fields;
}

}  // namespace

Relation planUnnest(const ast::Unnest& unnest, size_t aliases, const Scope* lateral,
                    const Surroundings& surroundings) {
  Binding& binding = surroundings.binding;
  const Scope scope({}, lateral);
  Prerequisites prerequisites;
  Unnest node{.collections = bindAll(unnest.arguments, {surroundings, Clause::kJoin, scope, prerequisites})};
  Relation relation;
  for (ExprPtr& collection : node.collections) {
    if (isGuessed(collection->type, binding)) {
      // The last collection takes the aliases that are left.
      const size_t others = relation.fields.size() + unnest.withOrdinality;
      const size_t width = &collection == &node.collections.back() && aliases > others ? aliases - others : 1;
      collection = makeCast(
          collection, Type::array(Type::row(std::vector<Type>(width), std::vector<std::string>(width))));
    }
    if (collection->type.physical() != Physical::kRange) {
      fail(ErrorCode::kInvalidFunctionArgument, "Cannot unnest type: {}", collection->type);
    }
    node.elements.emplace_back();
    for (Field& field : elementFields(collection->type, binding)) {
      node.elements.back().push_back(field.column);
      relation.fields.push_back(std::move(field));
    }
  }
  if (unnest.withOrdinality) {
    node.ordinality = binding.newColumn("ordinality", Type::bigint());
    relation.fields.push_back({.column = *node.ordinality});
  }
  relation.plan = binding.plan(std::move(node), {prerequisites.attach(binding, oneEmptyRow(binding))});
  return relation;
}

}  // namespace rubato::binder
