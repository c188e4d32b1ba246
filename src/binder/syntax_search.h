#pragma once

#include "base/function_ref.h"
#include "binder/scope.h"

// Questions about expressions that must be answered before they are bound.
namespace rubato::binder {

// Its keys and offsets.
std::vector<const ast::Expression*> operandsOf(const ast::Window& window);

// The first node that passes the test, outside subqueries, or null.
const ast::Expression* findNode(const ast::Expression& root, FunctionRef<bool(const ast::Expression&)> test);

// A call of an aggregate function, without OVER.
bool isAggregateCall(const ast::Expression& node);

// The same syntax, but for names, which must mean the same field. No two subqueries are the same.
bool sameSyntax(const ast::Expression& a, const Scope& scopeOfA, const ast::Expression& b,
                const Scope& scopeOfB);

}  // namespace rubato::binder
