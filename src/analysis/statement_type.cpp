#include "analysis/statement_type.h"

namespace rubato::analysis {
namespace {

template <typename... Nodes>
bool is(const ast::Statement& statement) {
  return (std::holds_alternative<Nodes>(statement.node) || ...);
}

bool insertsRows(const ast::Statement& statement) {
  const auto* create = std::get_if<ast::CreateTable>(&statement.node);
  const auto* refresh = std::get_if<ast::RefreshView>(&statement.node);
  return is<ast::Insert>(statement) || (create && create->query) || (refresh && refresh->materialized);
}

}  // namespace

std::string_view queryClassOf(const ast::Statement& statement) {
  if (is<ast::QueryPtr>(statement)) return "SELECT";
  if (is<ast::Explain>(statement)) return "EXPLAIN";
  if (is<ast::Show, ast::ShowCreate, ast::ShowStats, ast::ShowAccess, ast::DescribePrepared>(statement)) {
    return "DESCRIBE";
  }
  if (insertsRows(statement)) return "INSERT";
  if (is<ast::Update>(statement)) return "UPDATE";
  if (is<ast::Delete>(statement)) return "DELETE";
  if (is<ast::Merge>(statement)) return "MERGE";
  if (is<ast::Analyze>(statement)) return "ANALYZE";
  if (is<ast::TableExecute>(statement)) return "ALTER_TABLE_EXECUTE";
  return "DATA_DEFINITION";
}

}  // namespace rubato::analysis
