// Joins. A condition goes into the plan whole: the optimizer finds the keys.
#include <iterator>
#include <unordered_set>
#include <utility>

#include "binder/expressions.h"
#include "binder/leniency.h"
#include "binder/projection.h"
#include "binder/typing.h"

namespace rubato::binder {
namespace {

JoinKind kindOf(ast::JoinType type) {
  switch (type) {
    case ast::JoinType::kLeft:
      return JoinKind::kLeft;
    case ast::JoinType::kRight:
      return JoinKind::kRight;
    case ast::JoinType::kFull:
      return JoinKind::kFull;
    default:
      return JoinKind::kInner;
  }
}

Relation joinOn(Join join, const ast::ExpressionPtr& on, Relation left, Relation right,
                const Surroundings& surroundings) {
  Binding& binding = surroundings.binding;
  std::vector<Field> fields = std::move(left.fields);
  std::ranges::move(right.fields, std::back_inserter(fields));
  Prerequisites prerequisites;
  if (on) {
    const Scope scope(fields, surroundings.outer);
    join.condition =
        bindCondition(*on, "JOIN ON clause", {surroundings, Clause::kJoin, scope, prerequisites});
  }
  if (join.kind == JoinKind::kInner && !prerequisites.empty()) {
    // As in WHERE, a subquery can use both sides.
    const Filter filter{std::exchange(join.condition, nullptr)};
    const PlanPtr pairs = binding.plan(std::move(join), {left.plan, right.plan});
    return {binding.plan(filter, {prerequisites.attach(binding, pairs)}), std::move(fields)};
  }
  prerequisites.attachToSides(binding, left.plan, right.plan);
  return {binding.plan(std::move(join), {left.plan, right.plan}), std::move(fields)};
}

const Field& usingField(const ast::Identifier& name, const Scope& side, std::string_view sideName) {
  const Field* field = side.findHere(std::span(&name, 1));
  if (!field) {
    failAt(name.position, ErrorCode::kColumnNotFound, "Column '{}' is missing from {} side of join",
           name.name, sideName);
  }
  field->noteNamed();
  return *field;
}

// The one column that stands for a pair in USING.
ExprPtr mergedValue(JoinKind kind, const ExprPtr& left, const ExprPtr& right, SourcePosition position) {
  const Type type = unify(left->type, right->type, "The columns of USING", position);
  if (kind == JoinKind::kFull) return makeCoalesce({coerce(left, type), coerce(right, type)});
  return coerce(kind == JoinKind::kRight ? right : left, type);
}

// The merged columns come first and belong to neither side.
Relation joinUsing(Join join, std::span<const ast::Identifier> names, const Relation& left,
                   const Relation& right, Binding& binding) {
  const Scope leftScope(left.fields, nullptr);
  const Scope rightScope(right.fields, nullptr);
  std::unordered_set<const Field*> merged;
  std::vector<ExprPtr> values;
  std::vector<ExprPtr> equalities;
  // The next binding then finds them.
  for (const ast::Identifier& name : names) {
    for (const Scope* side : {&leftScope, &rightScope}) guessColumn({&name, 1}, *side, binding);
  }
  for (const ast::Identifier& name : names) {
    const Field& leftField = usingField(name, leftScope, "left");
    const Field& rightField = usingField(name, rightScope, "right");
    if (merged.contains(&leftField)) {
      failAt(name.position, ErrorCode::kDuplicateColumnName,
             "Column '{}' appears multiple times in USING clause", name.name);
    }
    merged.insert({&leftField, &rightField});
    const ExprPtr leftValue = makeColumn(leftField.column);
    const ExprPtr rightValue = makeColumn(rightField.column);
    values.push_back(mergedValue(join.kind, leftValue, rightValue, name.position));
    equalities.push_back(compare(Comparison::kEqual, leftValue, rightValue));
  }
  join.condition = makeAnd(std::move(equalities));

  Relation result{binding.plan(std::move(join), {left.plan, right.plan})};
  Projection projection(binding, *result.plan);
  for (size_t i = 0; i < names.size(); ++i) {
    result.fields.push_back({names[i].name, names[i].spelling, projection.add(values[i], names[i].name)});
  }
  for (const Relation* side : {&left, &right}) {
    for (const Field& field : side->fields) {
      if (merged.contains(&field)) continue;
      result.fields.push_back(field);
      projection.add(makeColumn(field.column));
    }
  }
  result.plan = projection.over(result.plan);
  return result;
}

}  // namespace

Relation planJoin(const ast::Join& join, SourcePosition position, const Scope* lateral,
                  const Surroundings& surroundings) {
  if (join.natural) failAt(position, ErrorCode::kNotSupported, "Natural join not supported");
  Relation left = planRelation(*join.left, lateral, surroundings);
  const Scope leftScope(left.fields, lateral);
  Relation right = planRelation(*join.right, &leftScope, surroundings);

  const Join node{.kind = kindOf(join.type), .correlated = usesOutputs(*right.plan, *left.plan)};
  if (node.correlated && (node.kind == JoinKind::kRight || node.kind == JoinKind::kFull)) {
    failAt(join.right->position, ErrorCode::kInvalidColumnReference,
           "LATERAL reference not allowed in {} JOIN", node.kind == JoinKind::kRight ? "RIGHT" : "FULL");
  }
  if (join.usingColumns.empty())
    return joinOn(node, join.on, std::move(left), std::move(right), surroundings);
  return joinUsing(node, join.usingColumns, left, right, surroundings.binding);
}

}  // namespace rubato::binder
