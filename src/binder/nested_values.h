#pragma once

#include "binder/expressions.h"

// Making arrays and rows, and reading their parts.
namespace rubato::binder {

ExprPtr bindArray(const ast::Expression& node, const Site& site);
ExprPtr bindSubscript(const ast::Expression& node, const Site& site);
ExprPtr makeRow(std::vector<ExprPtr> fields, std::vector<std::string> names = {});
// The field that the last of the node's names means.
ExprPtr namedField(ExprPtr row, const ast::Expression& node);
// Each field of a value of a row type.
std::vector<ExprPtr> unpackRow(ExprPtr row, SourcePosition position, const Site& site);

// A dotted name: a column, and then perhaps fields within it.
struct NamePath {
  // Null if no beginning of the name is a column.
  const Field* column = nullptr;
  std::span<const ast::Identifier> fields;
};
NamePath findPath(std::span<const ast::Identifier> name, const Scope& scope);

}  // namespace rubato::binder
