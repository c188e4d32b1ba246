#include "format/element_fields.h"

#include "function/nested/constructors.h"

namespace rubato {
namespace {

// Whether it is a lookup that cannot fail.
bool looksUpElement(const Expr& expr) {
  if (!expr.is(ExprKind::kCall) || expr.function->name != "element_at") return false;
  const Expr& key = *expr.arguments[1];
  if (!key.is(ExprKind::kLiteral) || key.type.isNested()) return false;
  return expr.arguments[0]->type.is(TypeKind::kMap) || key.value.asInt64() != 0;
}

// Nothing unless the expression is a column followed by fields and at least one lookup.
std::optional<FieldSpec> elementFieldOf(const Expr& expr, const ScanSpec& spec) {
  std::vector<size_t> steps;
  bool looksUp = false;
  const Expr* base = &expr;
  for (; base->isOperator(Operator::kField) || looksUpElement(*base); base = base->arguments[0].get()) {
    const bool isField = base->isOperator(Operator::kField);
    steps.push_back(isField ? fieldReadBy(*base->function) : base->arguments[0]->type.children().size() - 1);
    looksUp |= !isField;
  }
  if (!looksUp || !base->is(ExprKind::kColumn) || expr.type.isNested()) return std::nullopt;
  FieldSpec field = spec.fields[positionOf(base->column, spec.columns)];
  if (field.path.empty()) field.columnType = field.type;
  field.type = expr.type;
  field.path.insert(field.path.end(), steps.rbegin(), steps.rend());
  return field;
}

ExprPtr replaceLookups(const ExprPtr& expr, ScanSpec& spec) {
  if (std::optional<FieldSpec> field = elementFieldOf(*expr, spec)) {
    // A plan counts its ids from 0.
    spec.columns.push_back({static_cast<ColumnId>(UINT32_MAX - spec.columns.size()), expr->type});
    spec.fields.push_back(std::move(*field));
    return makeColumn(spec.columns.back());
  }
  std::vector<ExprPtr> arguments = expr->arguments;
  for (ExprPtr& argument : arguments) argument = replaceLookups(argument, spec);
  return withArguments(expr, std::move(arguments));
}

}  // namespace

ScanSpec withElementFields(ScanSpec spec) {
  if (std::ranges::none_of(spec.fields, [](const FieldSpec& field) { return field.type.isNested(); }))
    return spec;
  for (ExprPtr& filter : spec.filters) filter = replaceLookups(filter, spec);
  return spec;
}

}  // namespace rubato
