#include "binder/syntax_search.h"

#include <algorithm>

#include "binder/nested_values.h"
#include "function/functions.h"
#include "sql/json_syntax.h"

namespace rubato::binder {
namespace {

using ast::Expression;
using Kind = ast::ExpressionKind;

// The arguments, then the expressions in a call's clauses.
std::vector<const Expression*> childrenOf(const Expression& node) {
  std::vector<const Expression*> children;
  for (const auto& argument : node.arguments) children.push_back(argument.get());
  if (!node.clauses) return children;
  if (node.clauses->filter) children.push_back(node.clauses->filter.get());
  for (const ast::SortItem& item : node.clauses->orderBy) children.push_back(item.key.get());
  if (const auto& window = node.clauses->window) {
    std::ranges::copy(operandsOf(*window), std::back_inserter(children));
  }
  return children;
}

bool sameType(const ast::TypeName& a, const ast::TypeName& b) {
  return a.base == b.base && a.numbers == b.numbers && a.fieldName == b.fieldName &&
         std::ranges::equal(a.children, b.children, sameType);
}

bool sameDirection(const ast::SortItem& a, const ast::SortItem& b) {
  return a.descending == b.descending && a.nullsFirst == b.nullsFirst;
}

bool sameWindow(const ast::Window& a, const ast::Window& b) {
  const auto baseOf = [](const ast::Window& window) { return window.base ? window.base->name : ""; };
  const auto frameOf = [](const ast::Window& window) {
    const auto& frame = window.frame;
    return frame ? std::optional(std::tuple(frame->unit, frame->start.kind, frame->end.kind)) : std::nullopt;
  };
  return baseOf(a) == baseOf(b) && frameOf(a) == frameOf(b) &&
         std::ranges::equal(a.orderBy, b.orderBy, sameDirection);
}

bool sameClauses(const ast::CallClauses& a, const ast::CallClauses& b) {
  return a.distinct == b.distinct && !a.filter == !b.filter && a.ignoreNulls == b.ignoreNulls &&
         (a.window && b.window ? sameWindow(*a.window, *b.window) : !a.window && !b.window) &&
         std::ranges::equal(a.orderBy, b.orderBy, sameDirection);
}

bool sameNode(const Expression& a, const Expression& b) {
  return a.text == b.text && a.negated == b.negated && a.index == b.index && a.query == b.query &&
         a.arguments.size() == b.arguments.size() &&
         std::ranges::equal(a.names, b.names, {}, &ast::Identifier::name, &ast::Identifier::name) &&
         !a.type == !b.type && (!a.type || sameType(*a.type, *b.type)) && (!a.json || *a.json == *b.json) &&
         (!a.clauses || sameClauses(*a.clauses, *b.clauses));
}

}  // namespace

std::vector<const Expression*> operandsOf(const ast::Window& window) {
  std::vector<const Expression*> operands;
  operands.reserve(window.partitionBy.size() + window.orderBy.size());
  for (const auto& key : window.partitionBy) operands.push_back(key.get());
  for (const ast::SortItem& item : window.orderBy) operands.push_back(item.key.get());
  if (!window.frame) return operands;
  for (const ast::FrameBound* bound : {&window.frame->start, &window.frame->end}) {
    if (bound->offset) operands.push_back(bound->offset.get());
  }
  return operands;
}

const Expression* findNode(const Expression& root, FunctionRef<bool(const Expression&)> test) {
  if (test(root)) return &root;
  for (const Expression* child : childrenOf(root)) {
    if (const Expression* found = findNode(*child, test)) return found;
  }
  return nullptr;
}

bool isAggregateCall(const Expression& node) {
  return node.is(Kind::kCall) && !node.clauses->window && node.names.size() == 1 &&
         isAggregateFunction(node.names.front().name);
}

bool sameSyntax(const Expression& a, const Scope& scopeOfA, const Expression& b, const Scope& scopeOfB) {
  if (a.hash != b.hash || a.kind != b.kind) return false;
  if (a.is(Kind::kName)) {
    const NamePath pathOfA = findPath(a.names, scopeOfA);
    const NamePath pathOfB = findPath(b.names, scopeOfB);
    // Only a guessed column has no field.
    if (!pathOfA.column && !pathOfB.column) return sameNode(a, b);
    return pathOfA.column && pathOfA.column == pathOfB.column &&
           std::ranges::equal(pathOfA.fields, pathOfB.fields, {}, &ast::Identifier::name,
                              &ast::Identifier::name);
  }
  if (a.is(Kind::kLambda)) {
    std::vector<Field> parameters;
    parameters.reserve(a.names.size());
    for (const ast::Identifier& name : a.names) parameters.push_back({name.name});
    return sameNode(a, b) && sameSyntax(*a.arguments[0], Scope(parameters, &scopeOfA), *b.arguments[0],
                                        Scope(parameters, &scopeOfB));
  }
  return sameNode(a, b) &&
         std::ranges::equal(childrenOf(a), childrenOf(b), [&](const Expression* x, const Expression* y) {
           return sameSyntax(*x, scopeOfA, *y, scopeOfB);
         });
}

}  // namespace rubato::binder
