#pragma once

#include <map>
#include <unordered_map>

#include "binder/expressions.h"
#include "binder/projection.h"

namespace rubato::binder {

// The window calls of one clause. It collects them while the clause is bound, and is planned under it.
class Windowing {
 public:
  // `input` is the plan of FROM. The calls of ORDER BY use the named windows of `select`, which is planned
  // under them.
  Windowing(Binding& binding, const Plan& input, const Windowing* select = nullptr);

  // The WINDOW clause.
  void define(std::span<const ast::NamedWindow> windows, const Site& site);
  Column addCall(const ast::Expression& call, const std::string& name, const Site& site);

  // Adds the calls' columns.
  PlanPtr over(PlanPtr input);

 private:
  struct Specification {
    std::vector<Column> partition;
    std::vector<SortKey> order;
    std::optional<WindowFrame> frame;
  };

  Site operandSite(const Site& site);
  Specification bindSpecification(const ast::Window& syntax, const Site& site);
  Specification inherit(const ast::Window& syntax) const;
  Column keyColumn(const ast::Expression& node, const Site& site);
  Window& windowFor(const Specification& specification);
  void shareSorts();

  Binding& binding_;
  const Windowing* select_;
  std::unordered_map<std::string, Specification> named_;
  // Of the keys, arguments and offsets.
  Prerequisites prerequisites_;
  Projection keyValues_;
  // By the hash of their values.
  std::unordered_multimap<size_t, std::pair<ExprPtr, Column>> keys_;
  std::vector<Window> windows_;
  // Positions in windows_, by partition and order.
  std::map<std::pair<std::vector<ColumnId>, std::vector<uint64_t>>, size_t> positions_;
};

// window_frames.cpp
WindowFrame bindFrame(const ast::WindowFrame& frame, std::span<const SortKey> order, const Site& site);

}  // namespace rubato::binder
