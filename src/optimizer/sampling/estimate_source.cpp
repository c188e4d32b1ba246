#include "optimizer/sampling/estimate_source.h"

#include "optimizer/sampling/sketching_scan.h"

namespace rubato {
namespace {

struct SketchWish {};

uint64_t hashText(std::string_view text) { return std::hash<std::string_view>()(text); }

uint64_t columnKey(const Table& table, size_t index) {
  const ColumnSchema& column = table.columns()[index];
  return factKey(hashText(column.name), column.type.kind());
}

const ConnectorTable& scannable(const TablePtr& table) { return static_cast<const ConnectorTable&>(*table); }

}  // namespace

EstimateSource::EstimateSource(TableKnowledge& knowledge, QueryContext& query)
    : knowledge_(knowledge), query_(query) {
  query_.setScanWatcher(this);
}

EstimateSource::~EstimateSource() { query_.setScanWatcher(nullptr); }

EstimateSource::KnownTable& EstimateSource::known(const TablePtr& table) {
  if (const auto found = tables_.find(table); found != tables_.end()) return found->second;
  const uint64_t identity = factKey(hashText(table->name().toString()), hashText(table->estimatesVersion()));
  const auto counted = knowledge_.find<uint64_t>(factKey(Fact::kRows, identity));
  const double rows = counted ? static_cast<double>(*counted) : table->estimateRows();
  KnownTable& known = tables_[table];
  known.identity = identity;
  known.rows = rows;
  return known;
}

double EstimateSource::rows(const TablePtr& table) { return known(table).rows; }

uint64_t EstimateSource::sketchKey(Fact kind, const TablePtr& table, size_t column) {
  return factKey(kind, known(table).identity, columnKey(*table, column));
}

const ColumnEstimate& EstimateSource::column(const TablePtr& table, size_t index) {
  auto& columns = known(table).columns;
  if (const auto found = columns.find(index); found != columns.end()) return found->second;
  const auto sketched = knowledge_.find<ColumnEstimate>(sketchKey(Fact::kSketch, table, index));
  return columns.emplace(index, sketched ? *sketched : table->estimateColumn(index)).first->second;
}

std::optional<SampledColumn> EstimateSource::draw(const ConnectorTable& table, KnownTable& known,
                                                  uint32_t column) {
  const ColumnSchema& schema = table.columns()[column];
  if (known.samplingFailed || schema.type.isNested() || schema.type.is(TypeKind::kUnknown))
    return std::nullopt;
  try {
    return sampleTable(table, column, hashText(table.name().table), query_);
  } catch (const std::exception&) {
    // The query may not need the part that is damaged, and will report it if it does.
    query_.checkCancelled();
    known.samplingFailed = true;
    return std::nullopt;
  }
}

Sample* EstimateSource::sample(const TablePtr& table) {
  if (!sampling_) return nullptr;
  KnownTable& entry = known(table);
  if (entry.sample) return &*entry.sample;
  const auto* source = dynamic_cast<const ConnectorTable*>(table.get());
  if (!source || !table->allowsSampling() || !table->accessCost().cheapToSample) return nullptr;
  Sample::Source parts{
      .identity = entry.identity,
      .columnKey = [source](uint32_t column) { return columnKey(*source, column); },
      .draw = [this, source, &entry](uint32_t column) { return draw(*source, entry, column); },
      .wishSketch =
          [this, table](uint32_t column) {
            const uint64_t key = sketchKey(Fact::kSketchWish, table, column);
            if (!knowledge_.find<SketchWish>(key) && wishes_.insert(key).second)
              knowledge_.keep(key, SketchWish{});
          }};
  return &entry.sample.emplace(std::move(parts), knowledge_);
}

Sample* EstimateSource::sample(const std::shared_ptr<const StageResult>& result) {
  if (!sampling_) return nullptr;
  KnownStage& entry = stages_[result.get()];
  if (entry.sample) return &*entry.sample;
  // This keeps the address from being used again, but not the rows.
  entry.result = result;
  const auto draw = [&entry](uint32_t column) -> std::optional<SampledColumn> {
    const std::shared_ptr<const StageResult> rows = entry.result.lock();
    if (!rows || rows->data().column(column)->type().isNested()) return std::nullopt;
    try {
      return sampleVector(*rows->data().column(column), factKey(rows->stage()));
    } catch (const Error&) {
      // There is no memory to spare for it.
      return std::nullopt;
    }
  };
  Sample::Source parts{.identity = factKey(stages_.size()),
                       .columnKey = [](uint32_t column) { return column + 1; },
                       .draw = draw};
  return &entry.sample.emplace(std::move(parts), stageKnowledge_);
}

bool EstimateSource::wantsSketch(const TablePtr& table, const FieldSpec& field) {
  if (!field.path.empty() || field.type.isNested()) return false;
  const uint64_t wish = sketchKey(Fact::kSketchWish, table, field.index);
  return !wishes_.contains(wish) && knowledge_.find<SketchWish>(wish) &&
         !knowledge_.find<ColumnEstimate>(sketchKey(Fact::kSketch, table, field.index));
}

std::unique_ptr<TableScan> EstimateSource::sketching(const TablePtr& table, ScanSpec spec,
                                                     std::vector<size_t> positions) {
  std::vector<uint64_t> keys;
  keys.reserve(positions.size());
  for (const size_t position : positions)
    keys.push_back(sketchKey(Fact::kSketch, table, spec.fields[position].index));
  const auto keep = [this, keys, identity = known(table).identity](std::span<const ColumnSketch> sketches,
                                                                   uint64_t rows) {
    knowledge_.keep(factKey(Fact::kRows, identity), rows);
    for (size_t i = 0; i < keys.size(); ++i) {
      ColumnEstimate estimate = sketches[i].estimate();
      // Estimates use no bounds of text, which may be long.
      if (estimate.min && !numberOf(*estimate.min)) estimate.min = estimate.max = std::nullopt;
      knowledge_.keep(keys[i], std::move(estimate));
    }
  };
  return withSketching(scannable(table).scan(std::move(spec), query_), std::move(positions), keep);
}

std::unique_ptr<TableScan> EstimateSource::scan(const TablePtr& table, ScanSpec spec) {
  std::vector<size_t> positions;
  // Only a statement with estimates to make has come to know the table.
  if (spec.filters.empty() && sampling_ && tables_.contains(table)) {
    for (size_t i = 0; i < spec.outputCount; ++i) {
      if (wantsSketch(table, spec.fields[i])) positions.push_back(i);
    }
  }
  if (positions.empty()) return scannable(table).scan(std::move(spec), query_);
  return sketching(table, std::move(spec), std::move(positions));
}

uint64_t EstimateSource::analyze(const TablePtr& table, std::span<const size_t> columns) {
  ScanSpec spec;
  std::vector<size_t> positions;
  for (const size_t index : columns) {
    const Type& type = table->columns()[index].type;
    if (type.isNested() || type.is(TypeKind::kUnknown)) continue;
    spec.fields.push_back({index, type});
    spec.columns.push_back({static_cast<ColumnId>(index), type});
    positions.push_back(spec.outputCount++);
  }
  const std::unique_ptr<TableScan> splits = sketching(table, std::move(spec), std::move(positions));
  std::vector<std::unique_ptr<SplitReader>> readers(query_.workers());
  QueryProgress& progress = query_.progress();
  progress.totalSplits += static_cast<int64_t>(splits->splitCount());
  std::atomic<uint64_t> rows = 0;
  query_.parallelFor(splits->splitCount(), [&](size_t worker, size_t split) {
    if (!readers[worker]) readers[worker] = splits->makeReader();
    readers[worker]->open(split);
    while (const std::optional<Batch> batch = readers[worker]->next()) {
      query_.checkCancelled();
      rows += batch->rows();
      progress.scannedRows += batch->rows();
    }
    ++progress.completedSplits;
  });
  return rows;
}

}  // namespace rubato
