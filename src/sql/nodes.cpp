#include "sql/grammar.h"

namespace rubato::grammar {

ast::ExpressionPtr share(ast::Expression&& node) {
  node.hash = std::hash<std::string>()(node.names.empty() ? node.text : node.names.back().name) +
              static_cast<size_t>(node.kind) + node.index;
  for (const auto& argument : node.arguments) node.hash = node.hash * 1'000'003 + argument->hash;
  return std::make_shared<ast::Expression>(std::move(node));
}

ast::RelationPtr share(ast::Relation&& node) { return std::make_shared<ast::Relation>(std::move(node)); }
ast::QueryPtr share(ast::Query&& node) { return std::make_shared<ast::Query>(std::move(node)); }

ast::Expression impliedCall(std::string_view name, SourcePosition position, ast::Expressions arguments) {
  return {.kind = ast::ExpressionKind::kCall,
          .position = position,
          .names = {{.name = std::string(name), .spelling = std::string(name), .position = position}},
          .arguments = std::move(arguments),
          .clauses = std::make_shared<ast::CallClauses>()};
}

}  // namespace rubato::grammar
