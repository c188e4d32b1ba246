#include "binder/leniency.h"

#include <algorithm>

#include "function/foreign_functions.h"

namespace rubato::binder {
namespace {

ExprPtr opaqueCall(std::string name, std::vector<ExprPtr> arguments) {
  ScalarFunction function = uncomputableFunction(std::move(name), typesOf(arguments), Type::unknown());
  return makeCall(std::make_shared<ScalarFunction>(std::move(function)), std::move(arguments));
}

bool isWildcard(const Field& field) { return field.name.ends_with(Leniency::kWildcardSuffix); }

bool hasOtherWildcard(const Scope* scope, const std::string& wildcard) {
  const auto isOther = [&](const Field& field) { return isWildcard(field) && field.name != wildcard; };
  return scope &&
         (std::ranges::any_of(scope->fields(), isOther) || hasOtherWildcard(scope->outer(), wildcard));
}

// Takes name[at] for the column's own name, and what follows for fields.
ExprPtr guessIn(const Scope& scope, std::span<const ast::Identifier> name, size_t at, Leniency& leniency) {
  std::vector<std::string> wildcards;
  std::vector<ExprPtr> values;
  for (const Field& field : scope.fields()) {
    if (!isWildcard(field) || !field.isUnder(name.first(at))) continue;
    wildcards.push_back(field.name);
    values.push_back(makeColumn(scope.columnOf(field, name.front().position)));
  }
  if (values.empty()) return nullptr;
  leniency.noteColumn(name[at].name, wildcards);
  if (at == 0 && wildcards.size() == 1 && hasOtherWildcard(scope.outer(), wildcards.front())) {
    leniency.noteMaybeOuter(name.front().name, wildcards.front());
  }
  return opaqueCall("column " + dottedName(name.subspan(at)), std::move(values));
}

}  // namespace

bool isGuessed(const Type& type, const Binding& binding) {
  const Leniency* leniency = binding.context().leniency;
  return leniency && type.is(TypeKind::kUnknown) && leniency->isGuessing();
}

ExprPtr guessColumn(std::span<const ast::Identifier> name, const Scope& scope, const Binding& binding) {
  Leniency* leniency = binding.context().leniency;
  if (!leniency || !leniency->isGuessing() || scope.find(name).field) return nullptr;
  // In a.b, a is a relation if there is one, however far out.
  for (size_t at = name.size(); at-- > 0;) {
    for (const Scope* level = &scope; level; level = level->outer()) {
      if (ExprPtr value = guessIn(*level, name, at, *leniency)) return value;
    }
  }
  return nullptr;
}

ExprPtr guessField(ExprPtr row, const ast::Identifier& field) {
  return opaqueCall("field " + field.name, {std::move(row)});
}

}  // namespace rubato::binder
