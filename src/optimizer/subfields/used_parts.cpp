#include "optimizer/subfields/used_parts.h"

#include "expr/evaluator.h"
#include "function/nested/constructors.h"
#include "optimizer/plan_tools.h"

namespace rubato {
namespace {

// Inputs before the nodes above them, and the input of a Shared once.
void listNodes(const Plan& plan, std::unordered_set<const Plan*>& seen, std::vector<const Plan*>& nodes) {
  if (!seen.insert(&plan).second) return;
  for (const PlanPtr& input : plan.inputs()) listNodes(*input, seen, nodes);
  nodes.push_back(&plan);
}

bool isAnyOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

std::optional<Value> constantOf(const ExprPtr& expr) {
  if (!expr->deterministic || !columnsOf({&expr, 1}).empty()) return std::nullopt;
  try {
    Value value = evaluateConstant(expr);
    return value.isNull() ? std::nullopt : std::optional(std::move(value));
  } catch (const Error&) {
    // The query raises it, if a row gets there.
    return std::nullopt;
  }
}

// A value that is computed is at least asked whether it is NULL.
Subfields atLeastNullness(const Subfields& parts) { return parts.isUsed() ? parts : Subfields::nullness(); }

Subfields everyElement(std::vector<Subfields> children) {
  return {.extent = Subfields::Extent::kSome, .children = std::move(children), .everyElement = true};
}

// An array keeps the elements up to the one looked up, and a map the key, so a lookup that fails says what it
// would have said of the whole.
Subfields lookedUp(const Type& collection, const ExprPtr& subscript, const Subfields& element) {
  const std::optional<Value> constant = constantOf(subscript);
  if (collection.is(TypeKind::kArray)) {
    Subfields parts = everyElement({element});
    if (constant && constant->asInt64() >= 1 && constant->asInt64() <= INT32_MAX) {
      parts.everyElement = false;
      parts.firstElements = static_cast<uint32_t>(constant->asInt64());
    }
    return parts;
  }
  Subfields parts = everyElement({Subfields::all(), element});
  const Type& key = collection.children()[0];
  if (constant && constant->type() == key && key.comparesAsStored() && !key.isFloating()) {
    parts.everyElement = false;
    parts.keys = {*constant};
  }
  return parts;
}

// What a function uses of its first argument, if that is less than all.
std::optional<Subfields> partsOfFirstArgument(const Expr& call, const Subfields& parts) {
  const std::string& name = call.function->name;
  const Type& type = call.arguments[0]->type;
  if (call.isOperator(Operator::kField)) return Subfields::ofChild(fieldReadBy(*call.function), parts);
  if (type.physical() != Physical::kRange) return std::nullopt;
  if (call.isOperator(Operator::kSubscript) || name == "element_at")
    return lookedUp(type, call.arguments[1], parts);
  if (name == "cardinality") return everyElement({});
  if (name == "map_keys") return everyElement({Subfields::all()});
  if (name == "map_values") return everyElement({Subfields::none(), parts.child(0)});
  if (isAnyOf(name, {"slice", "reverse", "shuffle", "trim_array"})) return everyElement({parts.child(0)});
  return std::nullopt;
}

}  // namespace

UsedParts::UsedParts(const Plan& plan) {
  for (const Column& column : plan.outputs()) use(column, Subfields::all());
  std::unordered_set<const Plan*> seen;
  std::vector<const Plan*> nodes;
  listNodes(plan, seen, nodes);
  for (size_t i = nodes.size(); i-- > 0;) visit(*nodes[i]);
}

const Subfields& UsedParts::of(ColumnId column) const {
  const auto found = parts_.find(column);
  return found == parts_.end() ? Subfields::none() : found->second;
}

void UsedParts::visit(const Plan& plan) {
  const auto define = [&](const Columns& columns, const Exprs& expressions) {
    for (size_t i = 0; i < columns.size(); ++i) {
      use(*expressions[i], columns[i].type.isNested() ? Subfields(of(columns[i].id)) : Subfields::all());
    }
  };
  const auto rename = [&](const Columns& columns, const Columns& sources) {
    for (size_t i = 0; i < columns.size(); ++i) use(sources[i], Subfields(of(columns[i].id)));
  };
  if (const auto* project = plan.as<Project>()) {
    define(project->columns, project->expressions);
  } else if (const auto* expand = plan.as<Expand>()) {
    for (const Exprs& projection : expand->projections) define(expand->columns, projection);
  } else if (const auto* united = plan.as<UnionAll>()) {
    for (const Columns& sources : united->sources) rename(united->columns, sources);
  } else if (const auto* shared = plan.as<Shared>()) {
    rename(shared->columns, plan.input()->outputs());
  } else if (const auto* scan = plan.as<Scan>()) {
    for (const ExprPtr& filter : scan->filters) use(*filter, Subfields::all());
  } else if (const auto* unnest = plan.as<Unnest>()) {
    visit(*unnest);
  } else if (const auto* aggregate = plan.as<Aggregate>()) {
    visit(*aggregate);
  } else {
    forEachPart(
        plan, [&](const Column& column) { use(column, Subfields::all()); },
        [&](const ExprPtr& expr) { use(*expr, Subfields::all()); });
  }
}

void UsedParts::visit(const Unnest& unnest) {
  for (size_t i = 0; i < unnest.collections.size(); ++i) {
    const Expr& collection = *unnest.collections[i];
    const Columns& columns = unnest.elements[i];
    std::vector<Subfields> children;
    for (const Column& column : columns) children.push_back(of(column.id));
    const bool spreadsRow = collection.type.is(TypeKind::kArray) &&
                            (columns.size() != 1 || columns[0].type != collection.type.children()[0]);
    if (spreadsRow) children = {Subfields{Subfields::Extent::kSome, std::move(children)}};
    use(collection, everyElement(std::move(children)));
  }
}

void UsedParts::visit(const Aggregate& aggregate) {
  for (const Column& key : aggregate.keys) use(key, Subfields::all());
  for (const AggregateCall& call : aggregate.calls) {
    const bool onlyCounts = call.function->name == "count" && !call.distinct;
    for (const ExprPtr& argument : call.arguments)
      use(*argument, onlyCounts ? Subfields::nullness() : Subfields::all());
    if (call.filter) use(*call.filter, Subfields::all());
  }
}

void UsedParts::use(const Column& column, const Subfields& parts) { parts_[column.id].add(parts); }

void UsedParts::use(const Expr& expr, const Subfields& parts) {
  if (expr.is(ExprKind::kColumn)) return use(columnOf(expr), parts);
  if (expr.is(ExprKind::kCall)) return useCall(expr, atLeastNullness(parts));
  if (expr.is(ExprKind::kIsNull)) return use(*expr.arguments[0], Subfields::nullness());
  // These give one of their arguments. The conditions of a CASE are not nested, so any part of one is all.
  const bool chooses = expr.is(ExprKind::kCase) || expr.is(ExprKind::kCoalesce) || expr.is(ExprKind::kTry);
  for (const ExprPtr& argument : expr.arguments) {
    use(*argument, chooses && argument->type.isNested() ? atLeastNullness(parts) : Subfields::all());
  }
}

void UsedParts::useCall(const Expr& call, const Subfields& parts) {
  if (!call.lambdas.empty()) return useLambdaCall(call, parts);
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const Expr& argument = *call.arguments[i];
    if (call.isOperator(Operator::kArray)) {
      use(argument, parts.child(0));
    } else if (call.function->name == "ROW") {
      use(argument, parts.child(i));
    } else {
      use(argument, (i == 0 ? partsOfFirstArgument(call, parts) : std::nullopt).value_or(Subfields::all()));
    }
  }
}

// A lambda runs on every element, wanted or not, since it may fail on any.
void UsedParts::useLambdaCall(const Expr& call, const Subfields& parts) {
  const std::string& name = call.function->name;
  const Subfields& ofResult = name == "let"                ? parts
                              : name == "transform"        ? parts.child(0)
                              : name == "transform_values" ? parts.child(1)
                                                           : Subfields::all();
  std::vector<Subfields> parameters = useLambda(call, call.lambdas[0], ofResult);
  for (const Lambda& other : std::span(call.lambdas).subspan(1)) useLambda(call, other, Subfields::all());

  Subfields first = Subfields::all();
  if (name == "let") {
    first = parameters[0];
  } else if (name == "reduce") {
    first = everyElement({parameters[1]});
  } else if (isAnyOf(name, {"transform", "any_match", "all_match", "none_match"})) {
    first = everyElement(std::move(parameters));
  } else if (name == "transform_values") {
    first = everyElement({Subfields::all(), parameters[1]});
  } else if (isAnyOf(name, {"filter", "map_filter"})) {
    for (size_t i = 0; i < parameters.size(); ++i) parameters[i].add(parts.child(i));
    first = everyElement(std::move(parameters));
  }
  const size_t captures = call.lambdas[0].layout.size() - call.lambdas[0].arity;
  for (size_t i = 0; i + captures < call.arguments.size(); ++i) {
    use(*call.arguments[i], i == 0 ? first : Subfields::all());
  }
}

std::vector<Subfields> UsedParts::useLambda(const Expr& call, const Lambda& lambda, const Subfields& parts) {
  UsedParts inside;
  inside.use(*lambda.body, parts);
  std::vector<Subfields> parameters;
  for (size_t i = 0; i < lambda.layout.size(); ++i) {
    const Subfields& used = inside.of(lambda.layout[i].id);
    if (i < lambda.arity) {
      parameters.push_back(used);
    } else {
      use(*call.arguments[call.arguments.size() - (lambda.layout.size() - i)], used);
    }
  }
  return parameters;
}

}  // namespace rubato
