// The stored columns that each output column's values are computed from. It reads the plan as bound, so that
// no simplification hides a source. What only selects rows, as WHERE does, is no source.
#include <algorithm>

#include "analysis/analyses.h"
#include "analysis/guesses.h"
#include "analysis/subject.h"
#include "binder/recursive_table.h"
#include "optimizer/facts/plan_walk.h"

namespace rubato::analysis {
namespace {

// For each column of a plan, the columns that it is made of.
class Derivations {
 public:
  explicit Derivations(const Plan& plan) {
    forEachPlanNode(plan, [&](const Plan& node) {
      std::visit([&](const auto& operation) { add(operation); }, node.operation());
    });
  }

  std::vector<SourceColumn> sourcesOf(std::span<const Column> columns) {
    ++search_;
    std::vector<SourceColumn> sources;
    std::vector<ColumnId> pending;
    for (const Column& column : columns) pending.push_back(column.id);
    while (!pending.empty()) {
      Node& node = at(pending.back());
      pending.pop_back();
      if (std::exchange(node.search, search_) == search_) continue;
      pending.insert(pending.end(), node.parts.begin(), node.parts.end());
      if (!node.table) continue;
      sources.push_back(
          {displayName(node.table->name()), displayColumn(node.table->columns()[node.index].name)});
    }
    std::ranges::sort(sources);
    sources.erase(std::ranges::unique(sources).begin(), sources.end());
    return sources;
  }

 private:
  struct Node {
    std::vector<ColumnId> parts;
    // Set for a stored column.
    const Table* table = nullptr;
    size_t index = 0;
    // The last one that came by.
    size_t search = 0;
  };

  Node& at(ColumnId id) {
    if (id >= nodes_.size()) nodes_.resize(id + 1);
    return nodes_[id];
  }

  void derive(const Column& column, const Column& part) {
    if (column != part) at(column.id).parts.push_back(part.id);
  }
  void derive(const Column& column, const SortKey& key) { derive(column, key.column); }
  void derive(const Column& column, const ExprPtr& expr) {
    if (expr) forEachColumn(*expr, [&](const Column& part) { derive(column, part); });
  }
  template <typename Part>
  void derive(const Column& column, const std::vector<Part>& parts) {
    for (const Part& part : parts) derive(column, part);
  }
  template <typename Part>
  void deriveEach(const std::vector<Column>& columns, const std::vector<Part>& parts) {
    for (size_t i = 0; i < columns.size(); ++i) derive(columns[i], parts[i]);
  }

  // These make no column.
  template <typename Operation>
  void add(const Operation& /*operation*/) {}

  void add(const Scan& scan) {
    const Table* table = scan.table.get();
    if (const auto* recursive = dynamic_cast<const RecursiveTable*>(table); recursive) {
      if (const TablePtr& previous = recursive->definition().previousLevel)
        recursions_[previous.get()] = table;
      if (recursions_.contains(table)) table = recursions_[table];
    }
    const std::vector<PlanPtr> definitions = table->definingPlans();
    for (const auto& [column, index] : scan.columns) {
      if (!table->isTemporary()) at(column.id) = {.table = table, .index = index};
      for (const PlanPtr& definition : definitions) derive(column, definition->outputs()[index]);
    }
  }

  void add(const Values& values) {
    for (const std::vector<ExprPtr>& row : values.rows) deriveEach(values.columns, row);
  }
  void add(const Project& project) { deriveEach(project.columns, project.expressions); }
  void add(const Expand& expand) {
    for (const std::vector<ExprPtr>& projection : expand.projections) deriveEach(expand.columns, projection);
  }
  void add(const UnionAll& all) {
    for (const std::vector<Column>& branch : all.sources) deriveEach(all.columns, branch);
  }
  void add(const Unnest& unnest) {
    for (size_t i = 0; i < unnest.collections.size(); ++i) {
      for (const Column& element : unnest.elements[i]) derive(element, unnest.collections[i]);
    }
    if (unnest.ordinality) derive(*unnest.ordinality, unnest.collections);
  }
  void add(const Join& join) {
    if (join.kind == JoinKind::kMark) derive(join.mark, join.markTest);
  }

  void add(const Aggregate& aggregate) {
    for (const AggregateCall& call : aggregate.calls) {
      derive(call.output, call.arguments);
      derive(call.output, call.filter);
    }
  }

  void add(const Window& window) {
    for (const WindowCall& call : window.calls) {
      derive(call.output, call.arguments);
      derive(call.output, call.filter);
      derive(call.output, window.partition);
      derive(call.output, window.order);
    }
  }

  // By id.
  std::vector<Node> nodes_;
  // For the table that a recursive step scans, the query's own.
  std::unordered_map<const Table*, const Table*> recursions_;
  size_t search_ = 0;
};

void find(Subject& subject, Result& result) {
  if (!subject.work.plan) return;
  Derivations derivations(*subject.work.plan);
  for (const Flow& flow : subject.work.flows) {
    result.lineage.push_back({displayColumn(flow.name), flow.type, derivations.sourcesOf(flow.values)});
  }
}

void write(const Result& result, uint32_t /*asked*/, JsonOut& json) {
  json.objects("lineage", result.lineage, [&](const ColumnLineage& lineage) {
    json.text("column", lineage.column);
    json.text("type", lineage.type.toString());
    writeSources(lineage.sources, json);
  });
}

}  // namespace

void writeSources(std::span<const SourceColumn> sources, JsonOut& json) {
  json.objects("sources", sources, [&](const SourceColumn& source) {
    json.text("table", source.table);
    json.text("column", source.column);
  });
}

const Analysis kLineageAnalysis{"lineage", kLineage, find, write};

}  // namespace rubato::analysis
