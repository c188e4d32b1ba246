#include "analysis/declared_functions.h"

#include "base/text_parts.h"
#include "binder/binder.h"
#include "sql/grammar.h"
#include "type/coercion.h"

namespace rubato::analysis {
namespace {

using grammar::TokenCursor;

std::string withoutHashComments(std::string_view text) {
  std::string kept;
  for (const std::string_view line : split(text, "\n")) {
    if (!trim(line).starts_with('#')) kept += line;
    kept += '\n';
  }
  return kept;
}

DeclaredFunction::Parameter parameter(TokenCursor& tokens) {
  if (tokens.accept("ANY")) return {};
  const ast::TypeName name = grammar::typeName(tokens);
  return {bindType(name), name.numbers.empty() && name.children.empty()};
}

std::pair<std::string, DeclaredFunction> declaration(TokenCursor& tokens) {
  DeclaredFunction function;
  if (tokens.peek(1).isName()) {
    function.aggregate = tokens.expectAny({"AGGREGATE", "VOLATILE"}) == "aggregate";
    function.deterministic = function.aggregate;
  }
  std::string name = grammar::qualifiedName(tokens).toString();
  tokens.expect("(");
  if (!tokens.at(")")) {
    function.parameters = grammar::commaSeparated(tokens, parameter);
    function.variadic = tokens.acceptSequence({".", ".", "."});
  }
  tokens.expectSequence({")", "->"});
  function.result = bindType(grammar::typeName(tokens));
  return {std::move(name), std::move(function)};
}

}  // namespace

bool DeclaredFunction::accepts(std::span<const Type> arguments) const {
  if (variadic ? arguments.size() < parameters.size() : arguments.size() != parameters.size()) return false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto& [type, anySize] = parameters[std::min(i, parameters.size() - 1)];
    const bool sameKind = anySize && arguments[i].is(type.kind());
    if (!type.is(TypeKind::kUnknown) && !sameKind && !canCoerce(arguments[i], type)) return false;
  }
  return true;
}

DeclaredFunctions::DeclaredFunctions(std::string_view text) {
  const std::string declarations = withoutHashComments(text);
  TokenCursor tokens(declarations);
  while (tokens.peek().kind != grammar::TokenKind::kEnd) {
    auto [name, function] = declaration(tokens);
    byName_[name].push_back(std::move(function));
  }
}

std::span<const DeclaredFunction> DeclaredFunctions::overloadsOf(std::string_view name) const {
  const auto found = byName_.find(name);
  return found == byName_.end() ? std::span<const DeclaredFunction>() : found->second;
}

}  // namespace rubato::analysis
