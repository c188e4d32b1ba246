#include "sql/ast.h"

#include "sql/statement.h"

namespace rubato::ast {

std::string QualifiedName::toString() const {
  std::string text;
  for (const Identifier& part : parts) {
    if (!text.empty()) text += '.';
    text += part.name;
  }
  return text;
}

std::string_view keywordsOf(ObjectKind kind) {
  constexpr std::string_view kKeywords[] = {"CATALOG",           "SCHEMA", "TABLE",    "VIEW",
                                            "MATERIALIZED VIEW", "COLUMN", "FUNCTION", "ROLE"};
  return kKeywords[static_cast<size_t>(kind)];
}

}  // namespace rubato::ast
