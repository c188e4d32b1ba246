// UNION, INTERSECT and EXCEPT.
#include "binder/projection.h"
#include "binder/queries.h"
#include "binder/typing.h"
#include "type/coercion.h"

namespace rubato::binder {
namespace {

using ast::SetOperator;

std::vector<Type> commonTypes(const std::vector<Relation>& operands, SetOperator op) {
  const std::string_view name = op == SetOperator::kUnion    ? "UNION"
                                : op == SetOperator::kExcept ? "EXCEPT"
                                                             : "INTERSECT";
  std::vector<Type> types(operands.front().fields.size());
  for (const Relation& operand : operands) {
    if (operand.fields.size() != types.size()) {
      fail(ErrorCode::kTypeMismatch, "{} query has different number of fields: {}, {}", name, types.size(),
           operand.fields.size());
    }
    for (size_t i = 0; i < types.size(); ++i) {
      const Type& type = operand.fields[i].column.type;
      const std::optional<Type> common = commonSupertype(types[i], type);
      if (!common) {
        fail(ErrorCode::kTypeMismatch, "column {} in {} query has incompatible types: {}, {}", i + 1, name,
             types[i], type);
      }
      types[i] = *common;
    }
  }
  return types;
}

PlanPtr converted(const Relation& operand, const std::vector<Type>& types, Binding& binding) {
  Projection projection(binding, *operand.plan);
  for (size_t i = 0; i < types.size(); ++i) {
    projection.add(coerce(makeColumn(operand.fields[i].column), types[i]), operand.fields[i].name);
  }
  return projection.over(operand.plan);
}

PlanPtr unionAll(std::vector<PlanPtr> inputs, Binding& binding) {
  if (inputs.size() == 1) return inputs.front();
  UnionAll all;
  for (const Column& column : inputs.front()->outputs()) {
    all.columns.push_back(binding.newColumn(binding.nameOf(column), column.type));
  }
  for (const PlanPtr& input : inputs) all.sources.push_back(input->outputs());
  return binding.plan(std::move(all), std::move(inputs));
}

// Numbers equal rows from 1, so that each copy of a row matches one copy on the other side.
PlanPtr numberCopies(PlanPtr input, Binding& binding) {
  Window window{.partition = input->outputs(),
                .calls = {rankingCall("row_number", binding.newColumn("copy", Type::bigint()))}};
  return binding.plan(std::move(window), {std::move(input)});
}

// The left rows that are, or are not, among the right ones.
PlanPtr matchRows(JoinKind kind, PlanPtr left, PlanPtr right, Binding& binding) {
  Join join{.kind = kind};
  for (size_t i = 0; i < left->outputs().size(); ++i) {
    join.keys.push_back({left->outputs()[i], right->outputs()[i], true});
  }
  return binding.plan(std::move(join), {std::move(left), std::move(right)});
}

PlanPtr combine(const ast::SetOperation& operation, std::vector<PlanPtr> inputs, Binding& binding) {
  const auto finish = [&](PlanPtr plan) {
    return operation.all ? plan : distinctRows(binding, std::move(plan));
  };
  if (operation.op == SetOperator::kUnion) return finish(unionAll(std::move(inputs), binding));

  const auto prepare = [&](PlanPtr plan) {
    return operation.all ? numberCopies(std::move(plan), binding) : plan;
  };
  const std::vector<Column> outputs = inputs.front()->outputs();
  PlanPtr result = prepare(inputs.front());
  inputs.erase(inputs.begin());
  if (operation.op == SetOperator::kExcept) {
    result = matchRows(JoinKind::kAnti, result, prepare(unionAll(std::move(inputs), binding)), binding);
  } else {
    for (const PlanPtr& input : inputs) result = matchRows(JoinKind::kSemi, result, prepare(input), binding);
  }
  return finish(keepColumns(binding, std::move(result), outputs));
}

}  // namespace

Relation planSetOperation(const ast::SetOperation& operation, SourcePosition position,
                          const Surroundings& surroundings) {
  std::vector<Relation> operands;
  operands.reserve(operation.operands.size());
  for (const auto& operand : operation.operands) operands.push_back(planQuery(*operand, surroundings));
  Relation result{.fields = operands.front().fields};
  result.plan = withPosition(position, [&] {
    const std::vector<Type> types = commonTypes(operands, operation.op);
    std::vector<PlanPtr> inputs;
    inputs.reserve(operands.size());
    for (const Relation& operand : operands)
      inputs.push_back(converted(operand, types, surroundings.binding));
    return combine(operation, std::move(inputs), surroundings.binding);
  });
  for (size_t i = 0; i < result.fields.size(); ++i) result.fields[i].column = result.plan->outputs()[i];
  return result;
}

}  // namespace rubato::binder
