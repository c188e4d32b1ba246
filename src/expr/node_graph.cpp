#include "expr/node_graph.h"

#include <algorithm>
#include <cmath>

namespace rubato {
namespace {

bool listsLiterals(const Expr& in) {
  return in.arguments[0]->type.comparesAsStored() &&
         std::all_of(in.arguments.begin() + 1, in.arguments.end(),
                     [](const ExprPtr& item) { return item->is(ExprKind::kLiteral); });
}

// The same in fewer kinds of node, or null. An argument that is mentioned twice is still computed once.
ExprPtr lower(const Expr& expr) {
  const std::vector<ExprPtr>& arguments = expr.arguments;
  std::vector<ExprPtr> parts;
  if (expr.is(ExprKind::kCoalesce)) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (i + 1 < arguments.size()) parts.push_back(makeNot(makeIsNull(arguments[i])));
      parts.push_back(arguments[i]);
    }
    return makeCase(std::move(parts));
  }
  if (expr.is(ExprKind::kIn) && !listsLiterals(expr)) {
    for (size_t i = 1; i < arguments.size(); ++i) {
      parts.push_back(makeCompare(Comparison::kEqual, arguments[0], arguments[i]));
    }
    return makeOr(std::move(parts));
  }
  return nullptr;
}

void prepareList(Node& node) {
  std::vector<Value> values;
  for (const ExprPtr& item : std::span(node.expr->arguments).subspan(1)) {
    node.listHasNull |= item->value.isNull();
    if (!item->value.isNull() && !std::isnan(item->value.asDouble())) values.push_back(item->value);
  }
  node.list = std::make_unique<DomainMatcher>(Domain::ofValues(node.expr->arguments[0]->type, values));
}

void classify(Node& node) {
  const Expr& expr = *node.expr;
  node.constant = expr.deterministic;
  node.cheap = !expr.canFail && !expr.type.isNested() && (!expr.function || expr.function->cheap);
  bool oneColumn = expr.deterministic;
  for (const Node* argument : node.arguments) {
    node.cheap &= argument->cheap;
    if (argument->constant) continue;
    oneColumn &= argument->soleColumn && (!node.soleColumn || node.soleColumn == argument->soleColumn);
    node.soleColumn = argument->soleColumn;
    node.constant = false;
  }
  if (!oneColumn) node.soleColumn = nullptr;
  if (node.constant) node.cheap = !expr.canFail;
}

}  // namespace

NodeGraph::NodeGraph(std::span<const ExprPtr> expressions, std::span<const Column> layout) {
  for (const ExprPtr& expr : expressions) roots_.push_back(add(expr, layout));
}

Node* NodeGraph::add(const ExprPtr& expr, std::span<const Column> layout) {
  if (const auto known = byAddress_.find(expr); known != byAddress_.end()) {
    known->second->shared = true;
    return known->second;
  }
  if (const ExprPtr lowered = lower(*expr)) return byAddress_[expr] = add(lowered, layout);
  std::vector<Node*> arguments(expr->is(ExprKind::kIn) ? 1 : expr->arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) arguments[i] = add(expr->arguments[i], layout);
  return byAddress_[expr] = intern(expr, std::move(arguments), layout);
}

Node* NodeGraph::intern(const ExprPtr& expr, std::vector<Node*> arguments, std::span<const Column> layout) {
  for (auto [candidate, end] = byHash_.equal_range(expr->hash); candidate != end; ++candidate) {
    Node* node = candidate->second;
    const bool same = expr->is(ExprKind::kIn) ? sameExpr(*node->expr, *expr) : sameNode(*node->expr, *expr);
    if (!same || node->arguments != arguments) continue;
    node->shared = true;
    return node;
  }
  Node& node = nodes_.emplace_back();
  node.expr = expr;
  node.arguments = std::move(arguments);
  if (expr->deterministic) byHash_.emplace(expr->hash, &node);
  if (expr->is(ExprKind::kColumn)) {
    node.position = positionOf(expr->column, layout);
    node.cheap = node.shared = true;
    node.soleColumn = &node;
    return &node;
  }
  classify(node);
  if (expr->is(ExprKind::kCall)) node.kernel = expr->function->makeKernel();
  if (expr->is(ExprKind::kIn)) prepareList(node);
  return &node;
}

}  // namespace rubato
