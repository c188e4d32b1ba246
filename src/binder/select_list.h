#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "binder/binding.h"
#include "binder/scope.h"

namespace rubato::binder {

// One column of a SELECT: an expression, or else a field that a star stands for.
struct OutputItem {
  const ast::Expression* expression = nullptr;
  const Field* field = nullptr;
  // Its name; the column is not known yet.
  Field output;
  SourcePosition position;
  // Keeps an expression that is not in the statement: row[n], for row.*.
  ast::ExpressionPtr implied;
};

using TypeFinder = FunctionRef<Type(const ast::Expression&)>;

// `source` is the scope of FROM. `typeOf` is asked about each row.*.
std::vector<OutputItem> expandSelectList(const ast::Select& select, const Scope& source, TypeFinder typeOf,
                                         Binding& binding);

// The index that a bare integer in GROUP BY or ORDER BY stands for, or nothing for any other expression.
std::optional<size_t> ordinalOf(const ast::Expression& node, size_t columns, std::string_view clause);

}  // namespace rubato::binder
