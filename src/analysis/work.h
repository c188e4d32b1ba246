#pragma once

#include "analysis/analysis.h"
#include "engine/statement_context.h"

namespace rubato::analysis {

// A column of the result or of the written table, and the plan's outputs that end up in it.
struct Flow {
  std::string name;
  Type type;
  std::vector<Column> values;
};

// What a statement would do: the rows that it computes, and where they go.
struct Work {
  // Its own, or one that computes all that an UPDATE, DELETE or MERGE does. Null if it reads no rows.
  ast::QueryPtr query;
  // Of the query.
  PlanPtr plan;
  std::vector<Flow> flows;
  std::vector<Output> outputs;
  // As SQL, whatever else tells it from other statements with this plan and these outputs.
  std::string clauses;
  // Under EXPLAIN, which writes nothing.
  bool onlyExplained = false;
};

// Checks the names and types of a statement that has been begun. If it throws, `work` has what is known so
// far. It changes nothing but the context's session.
void bindWork(const ast::Statement& statement, StatementContext& context, Work& work);

// ---- The parts of bindWork ----

// row_changes.cpp
void bindWork(const ast::QueryPtr& query, StatementContext& context, Work& work);
void bindWork(const ast::Insert& insert, StatementContext& context, Work& work);
void bindWork(const ast::Delete& remove, StatementContext& context, Work& work);
void bindWork(const ast::Update& update, StatementContext& context, Work& work);
void bindWork(const ast::Merge& merge, StatementContext& context, Work& work);
// SELECT items FROM from WHERE where.
ast::QueryPtr queryOf(const ast::Expressions& items, ast::RelationPtr from, ast::ExpressionPtr where);
ast::RelationPtr relationOf(const ast::QualifiedName& table);

}  // namespace rubato::analysis
