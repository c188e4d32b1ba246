#pragma once

#include "engine/explain/shown_plan.h"
#include "expr/domain.h"
#include "plan/plan_text.h"

namespace rubato::explain {

// Where a statement's rows go.
struct Destination {
  // Of a query's result.
  std::vector<std::string> columnNames;
  // Set instead for INSERT and CREATE TABLE AS.
  std::optional<TableName> table;
};

// Gives plan nodes Trino's names and words. A column keeps one name throughout.
class NodeDescriber {
 public:
  explicit NodeDescriber(const PlanIds& ids) : text_(ids) {}

  void nameScannedColumns(const Plan& plan) { text_.nameScannedColumns(plan); }

  // Without children or figures.
  Node describe(const Plan& plan);
  Node remoteSource(const Plan& plan, size_t fragment);
  // Shows the steps of a node whose workers each take a part, and then exchange what they have.
  Node withExchanges(const Plan& plan, Node node);
  // `node` is that of `plan`.
  Node delivered(const Plan& plan, Node node, const Destination& destination);

 private:
  std::vector<Symbol> symbolsOf(const std::vector<Column>& columns);
  std::string assignment(const Column& column, const std::string& value);
  std::string orderText(const std::vector<SortKey>& keys);
  Node exchange(Node input, const std::vector<Column>& keys);
  void describeFilters(const std::vector<ExprPtr>& conjuncts, Node& node);

  Node describe(const Scan& scan);
  Node describe(const Values& values);
  static Node describe(const Materialized& leaf);
  Node describe(const Filter& filter);
  Node describe(const Project& project);
  Node describe(const Expand& expand);
  Node describe(const Aggregate& aggregate);
  Node describe(const Sort& sort);
  static Node describe(const Limit& limit);
  Node describe(const Window& window);
  Node describe(const Unnest& unnest);
  static Node describe(const Shared& shared);
  Node describe(const Join& join);
  Node describe(const UnionAll& all);

  PlanText text_;
};

Estimate estimateOf(const Plan& plan, FunctionRef<double(const PlanPtr&)> rowsOf, double rows);
// What conjuncts ask of single columns, but for the runtime filters among them.
std::vector<ColumnDomain> staticDomainsOf(std::vector<ExprPtr> conjuncts);
// As CAST to varchar gives it.
std::string valueText(const Value& value);

}  // namespace rubato::explain
