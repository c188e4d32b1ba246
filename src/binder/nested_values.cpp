#include "binder/nested_values.h"

#include <algorithm>

#include "base/text.h"
#include "binder/typing.h"
#include "function/functions.h"
#include "function/nested/constructors.h"

namespace rubato::binder {
namespace {

using ast::Expression;

ExprPtr fieldAt(ExprPtr row, size_t index) {
  ScalarFunctionPtr reader = fieldReader(row->type, index);
  return makeCall(std::move(reader), {std::move(row)});
}

size_t fieldIndexOf(const Expression& subscript, size_t fields) {
  if (!subscript.is(ast::ExpressionKind::kInteger)) {
    fail(ErrorCode::kExpressionNotConstant, "Subscript expression on ROW requires a constant index");
  }
  const int64_t index = std::stoll(subscript.text);
  if (index != static_cast<int32_t>(index)) {
    fail(ErrorCode::kTypeMismatch, "Subscript expression on ROW requires integer index, found bigint");
  }
  if (index < 1)
    fail(ErrorCode::kInvalidFunctionArgument, "Invalid subscript index: {}. ROW indices start at 1", index);
  if (static_cast<size_t>(index) > fields) {
    fail(ErrorCode::kInvalidFunctionArgument, "Subscript index out of bounds: {}, max value is {}", index,
         fields);
  }
  return index - 1;
}

}  // namespace

ExprPtr bindArray(const Expression& node, const Site& site) {
  std::vector<ExprPtr> elements = bindAll(node.arguments, site);
  Type common;
  for (size_t i = 0; i < elements.size(); ++i) {
    common = unify(common, elements[i]->type, "All ARRAY elements", node.arguments[i]->position);
  }
  for (ExprPtr& element : elements) element = coerce(std::move(element), common);
  ScalarFunctionPtr constructor = arrayConstructor(common, elements.size());
  return makeCall(std::move(constructor), std::move(elements));
}

ExprPtr bindSubscript(const Expression& node, const Site& site) {
  ExprPtr base = bindExpression(*node.arguments[0], site);
  const Expression& subscript = *node.arguments[1];
  if (base->type.is(TypeKind::kRow)) {
    const size_t fields = base->type.children().size();
    return fieldAt(std::move(base),
                   withPosition(subscript.position, [&] { return fieldIndexOf(subscript, fields); }));
  }
  std::vector<ExprPtr> operands{std::move(base), bindExpression(subscript, site)};
  ScalarFunctionPtr function = resolveOperator(Operator::kSubscript, typesOf(operands));
  return makeCall(std::move(function), std::move(operands));
}

ExprPtr makeRow(std::vector<ExprPtr> fields, std::vector<std::string> names) {
  ScalarFunctionPtr constructor = rowConstructor(Type::row(typesOf(fields), std::move(names)));
  return makeCall(std::move(constructor), std::move(fields));
}

ExprPtr namedField(ExprPtr row, const Expression& node) {
  if (!row->type.is(TypeKind::kRow))
    fail(ErrorCode::kTypeMismatch, "Expression of type {} is not of type ROW", row->type);
  const ast::Identifier& wanted = node.names.back();
  const std::span names = row->type.fieldNames();
  const auto matches = [&](const std::string& name) { return asciiLower(name) == wanted.name; };
  const auto found = std::ranges::find_if(names, matches);
  if (found == names.end()) {
    fail(ErrorCode::kColumnNotFound, "Column '{}' cannot be resolved{}", dottedName(node.names),
         didYouMean(wanted.name, names));
  }
  if (std::any_of(found + 1, names.end(), matches)) {
    failAt(wanted.position, ErrorCode::kAmbiguousName, "Ambiguous row field reference: {}", wanted.name);
  }
  const size_t index = found - names.begin();
  return fieldAt(std::move(row), index);
}

std::vector<ExprPtr> unpackRow(ExprPtr row, SourcePosition position, const Site& site) {
  std::vector<ExprPtr> fields(row->type.children().size());
  row = repeatable(std::move(row), fields.size(), position, site);
  for (size_t i = 0; i < fields.size(); ++i) fields[i] = fieldAt(row, i);
  return fields;
}

NamePath findPath(std::span<const ast::Identifier> name, const Scope& scope) {
  // catalog.schema.table.column
  constexpr size_t kMaxColumnParts = 4;
  for (size_t parts = std::min(name.size(), kMaxColumnParts); parts > 0; --parts) {
    if (const Field* column = scope.find(name.first(parts)).field) return {column, name.subspan(parts)};
  }
  return {};
}

}  // namespace rubato::binder
