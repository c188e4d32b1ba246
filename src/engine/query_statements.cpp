#include "base/text.h"
#include "engine/explain_plan.h"
#include "engine/recursive_queries.h"
#include "engine/statements.h"

namespace rubato {
namespace {

// The plan of the rows that a statement returns or would write.
PlanPtr bindExplained(const ast::Explain& explain, StatementContext& context) {
  const auto& node = explain.statement->node;
  if (const auto* query = std::get_if<ast::QueryPtr>(&node)) return bindQuery(**query, context.binding).plan;
  if (explain.analyze) context.refuse(ErrorCode::kNotSupported, "EXPLAIN ANALYZE supports only queries");
  if (const auto* insert = std::get_if<ast::Insert>(&node)) {
    return bindInsert(*insert, *context.requireTable(insert->table), context.binding);
  }
  if (const auto* create = std::get_if<ast::CreateTable>(&node); create && create->query) {
    return bindQuery(*create->query, context.binding).plan;
  }
  context.refuse(ErrorCode::kNotSupported, "EXPLAIN supports only queries, INSERT and CREATE TABLE AS");
}

}  // namespace

void runStatement(const ast::Statement& statement, StatementContext& context) {
  context.position = statement.position;
  const size_t given = context.binding.parameters.size();
  if (given != static_cast<size_t>(statement.parameterCount)) {
    context.refuse(ErrorCode::kInvalidParameterUsage,
                   "Incorrect number of parameters: expected {} but found {}", statement.parameterCount,
                   given);
  }
  const auto runOrRefuse = [&](const auto& node) {
    if constexpr (requires { run(node, context); }) {
      run(node, context);
    } else {
      context.refuse(ErrorCode::kNotSupported, "{} is not supported", statement.name);
    }
  };
  std::visit(runOrRefuse, statement.node);
}

void run(const ast::QueryPtr& query, StatementContext& context) {
  BoundQuery bound = bindQuery(*query, context.binding);
  std::vector<ColumnSchema> columns;
  columns.reserve(bound.names.size());
  for (size_t i = 0; i < bound.names.size(); ++i) {
    columns.push_back({bound.names[i], bound.plan->outputs()[i].type});
  }
  context.sink.begin(columns);
  context.runBound(std::move(bound.plan), [&](const Batch& batch) { context.sink.append(batch); });
}

void run(const ast::Explain& explain, StatementContext& context) {
  if (!explain.format.empty() && explain.format != "text") {
    context.refuse(ErrorCode::kNotSupported, "EXPLAIN does not support FORMAT {}",
                   asciiUpper(explain.format));
  }
  if (explain.type == "io") context.refuse(ErrorCode::kNotSupported, "EXPLAIN does not support TYPE IO");

  PlanPtr plan = bindExplained(explain, context);
  if (explain.type == "validate") {
    context.answer({{"Valid", Type::boolean()}}, {{Value::boolean(true)}});
    return;
  }
  if (explain.analyze) plan = withRecursionsComputed(plan, context);
  plan = context.optimized(std::move(plan));
  const OptimizerSettings settings = context.settings();
  std::string text = explain.analyze ? analyzePlan(std::move(plan), context.ids, settings, context.query)
                                     : describePlan(plan, context.ids, settings);
  context.answer({{"Query Plan", Type::varchar()}}, {{Value::varchar(std::move(text))}});
}

}  // namespace rubato
