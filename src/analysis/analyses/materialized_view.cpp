// Whether a view partitioned as the tables are could answer the statement.
#include <algorithm>

#include "analysis/analyses.h"
#include "analysis/subject.h"
#include "optimizer/facts/view_candidate.h"

namespace rubato::analysis {
namespace {

void find(Subject& subject, Result& result) {
  if (!subject.work.plan) return;
  const std::optional<ViewCandidate> candidate = findViewCandidate(subject.normalized());
  if (!candidate) return;
  MaterializedView& view = result.materializedView.emplace(MaterializedView{candidate->columnName()});
  for (const auto& [scan, column] : candidate->scans) {
    const Table& table = *scan->as<Scan>()->table;
    SourceColumn source{table.name().toString(), table.columns()[column.tableIndex].name};
    if (std::ranges::count(view.sources, source) == 0) view.sources.push_back(std::move(source));
  }
}

void write(const Result& result, uint32_t /*asked*/, JsonOut& json) {
  const std::optional<MaterializedView>& view = result.materializedView;
  json.object("materializedView", [&] {
    json.boolean("candidate", view.has_value());
    view ? json.text("column", view->column) : json.null("column");
    writeSources(view ? view->sources : std::vector<SourceColumn>(), json);
  });
}

}  // namespace

const Analysis kMaterializedViewAnalysis{"materializedView", kMaterializedView, find, write};

}  // namespace rubato::analysis
