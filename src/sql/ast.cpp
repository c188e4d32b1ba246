#include "sql/ast.h"

namespace rubato::ast {

std::string QualifiedName::toString() const {
  std::string text;
  for (const Identifier& part : parts) {
    if (!text.empty()) text += '.';
    text += part.name;
  }
  return text;
}

}  // namespace rubato::ast
