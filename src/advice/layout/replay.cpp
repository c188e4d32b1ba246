#include "advice/layout/replay.h"

#include "connector/hive/bucketing.h"
#include "expr/conjunct_filter.h"
#include "vector/vector_builder.h"

namespace rubato::advice {
namespace {

// Fewer rows of the sample than this say neither how many rows pass nor where they are.
constexpr size_t kTellingRows = 8;
constexpr size_t kMostSurvivors = 32 << 10;

bool overlaps(const RankSet& set, const Arrangement::Bounds& bounds) {
  if (set.hasNull && bounds.hasNull) return true;
  const auto next = std::ranges::upper_bound(set.ranges, bounds.min, {}, &RankRange::end);
  return next != set.ranges.end() && next->begin <= bounds.max;
}

std::vector<uint32_t> intersection(Rows a, Rows b) {
  std::vector<uint32_t> both;
  std::ranges::set_intersection(a, b, std::back_inserter(both));
  return both;
}

// The bytes of these columns in zones with these chances of being read.
double bytesIn(const Arrangement& arrangement, std::span<const float> chances,
               std::span<const size_t> columns) {
  const std::vector<Arrangement::Zone>& zones = arrangement.zones;
  double bytes = 0;
  for (size_t at = 0; at < zones.size() && !columns.empty();) {
    double rows = 0;
    double wantedRows = 0;
    double seeks = 0;
    double untouched = 1;
    double previous = 0;
    for (const uint32_t group = zones[at].group; at < zones.size() && zones[at].group == group; ++at) {
      const double zoneRows = zones[at].sampledRows * arrangement.rowsPerSample;
      rows += zoneRows;
      wantedRows += chances[at] * zoneRows;
      seeks += chances[at] * (1 - std::exchange(previous, chances[at]));
      untouched *= 1 - chances[at];
    }
    for (const size_t column : columns) {
      const ColumnCost& cost = arrangement.costs[column];
      const double overshoot = std::max(0.0, cost.perSeek - cost.perRow * arrangement.zoneRows);
      bytes += (1 - untouched) * cost.fixed * rows / arrangement.groupRows +
               std::min(cost.perRow * wantedRows + overshoot * seeks, (1 - untouched) * cost.perRow * rows);
    }
  }
  return bytes;
}

}  // namespace

std::map<size_t, Domain> domainsByIndex(const ScanSpec& spec) {
  std::map<size_t, Domain> domains;
  for (ColumnDomain& each : domainsOf(makeAnd(spec.filters))) {
    const auto found = std::ranges::find(spec.columns, each.column);
    if (found != spec.columns.end() && !each.domain.isAll())
      domains.emplace(spec.fields[found - spec.columns.begin()].index, std::move(each.domain));
  }
  return domains;
}

ReplayedScan::ReplayedScan(const ScanSpec& spec, const FileTable& table, const StoredFiles& files,
                           const TableSample& sample)
    : sample_(sample) {
  for (const FieldSpec& field : spec.fields) {
    if (field.index < files.columns.size()) columns_.push_back(field.index);
  }
  for (const auto& [column, domain] : domainsByIndex(spec)) {
    if (sample.ranked.contains(column) && !table.columns()[column].partitionKey)
      domains_[column] = sample.ranked.at(column).ranksOf(domain);
  }
  addSteps(spec);
  if (!table.keyColumns().empty()) weighPartitions(spec, table, files);
  chainSteps();
}

// A conjunct on a column that is not in the sample counts as true.
void ReplayedScan::addSteps(const ScanSpec& spec) {
  std::unordered_map<ColumnId, size_t> indexes;
  for (size_t i = 0; i < spec.columns.size(); ++i) {
    if (sample_.columns.contains(spec.fields[i].index)) indexes[spec.columns[i].id] = spec.fields[i].index;
  }
  std::map<std::map<ColumnId, bool>, std::vector<ExprPtr>> byColumns;
  for (const ExprPtr& filter : spec.filters) {
    std::map<ColumnId, bool> used;
    forEachColumn(*filter, [&](const Column& column) { used[column.id] = indexes.contains(column.id); });
    if (!used.empty() && std::ranges::all_of(used, [](const auto& entry) { return entry.second; }))
      byColumns[used].push_back(filter->canFail ? makeTry(filter) : filter);
  }
  for (const auto& [used, conjuncts] : byColumns) {
    std::vector<size_t> columns;
    std::vector<Column> layout;
    for (const auto& [id, sampled] : used) {
      columns.push_back(indexes[id]);
      layout.push_back(*std::ranges::find(spec.columns, id, &Column::id));
    }
    addStep(std::move(columns), conjuncts, layout);
  }
}

void ReplayedScan::addStep(std::vector<size_t> columns, std::span<const ExprPtr> conjuncts,
                           std::span<const Column> layout) {
  Batch batch({}, sample_.rows);
  for (const size_t column : columns) batch.addColumn(sample_.columns.at(column));
  ConjunctFilter filter(conjuncts, layout, {});
  const Rows passing = filter.select(std::move(batch));
  Step& step = steps_.emplace_back(std::move(columns), std::vector(passing.begin(), passing.end()));
  step.selectivity = (passing.size() + 0.5) / sample_.rows;
  const auto domain = domains_.find(step.columns.front());
  if (passing.size() < kTellingRows && domain != domains_.end() && !domain->second.points.empty()) {
    const double share = domain->second.points.size() / sample_.ranked.at(domain->first).distinctValues();
    step.selectivity = std::min(share, (passing.size() + 1.0) / sample_.rows);
  }
}

// The table itself knows exactly which partitions are read. If the sample has none of them, all that it has
// stand in for them.
void ReplayedScan::weighPartitions(const ScanSpec& spec, const FileTable& table, const StoredFiles& files) {
  double bytes = 0;
  for (const size_t partition : table.selectPartitions(spec)) bytes += files.partitionBytes[partition];
  partitionFactor_ = bytes / files.bytes;
  const auto isOnKeys = [&](const Step& step) {
    return std::ranges::all_of(step.columns,
                               [&](size_t column) { return table.columns()[column].partitionKey; });
  };
  std::optional<std::vector<uint32_t>> rows;
  for (const Step& step : steps_) {
    if (isOnKeys(step)) rows = rows ? intersection(*rows, step.passing) : step.passing;
  }
  if (rows && rows->empty()) std::erase_if(steps_, isOnKeys);
  if (rows && !rows->empty()) partitionFactor_ *= static_cast<double>(sample_.rows) / rows->size();
}

void ReplayedScan::chainSteps() {
  std::ranges::stable_sort(steps_, {}, &Step::selectivity);
  std::vector<uint32_t> rows;
  double share = 1;
  for (Step& step : steps_) {
    rows = &step == steps_.data() ? step.passing : intersection(rows, step.passing);
    share = rows.size() >= kTellingRows
                ? static_cast<double>(rows.size()) / sample_.rows
                : std::min(share * step.selectivity, (rows.size() + 1.0) / sample_.rows);
    step.survivingShare = share;
    step.thinning = rows.size() / kMostSurvivors + 1;
    for (size_t i = 0; i < rows.size(); i += step.thinning) step.surviving.push_back(rows[i]);
  }
}

std::vector<float> ReplayedScan::candidateZones(const Arrangement& arrangement) const {
  std::vector<float> chances(arrangement.zones.size(), 1);
  for (const auto& [column, ranks] : domains_) {
    const auto bounds = arrangement.bounds.find(column);
    if (bounds == arrangement.bounds.end()) continue;
    for (size_t zone = 0; zone < chances.size(); ++zone)
      chances[zone] *= overlaps(ranks, bounds->second[zone]);
  }
  for (const Step& step : steps_) {
    if (!std::ranges::all_of(step.columns,
                             [&](size_t column) { return arrangement.layout.isPartitionKey(column); }))
      continue;
    for (size_t zone = 0; zone < chances.size(); ++zone)
      chances[zone] *= std::ranges::binary_search(step.passing, arrangement.zones[zone].row);
  }
  keepBuckets(arrangement, chances);
  return chances;
}

void ReplayedScan::keepBuckets(const Arrangement& arrangement, std::vector<float>& chances) const {
  const TableLayout& layout = arrangement.layout;
  if (layout.buckets == 1 || layout.bucketKeys.size() != 1) return;
  const auto domain = domains_.find(layout.bucketKeys.front());
  if (domain == domains_.end() || domain->second.points.empty()) return;
  VectorBuilder builder(sample_.columns.at(domain->first)->type());
  for (const Value& value : domain->second.points) builder.append(value);
  const VectorPtr points = builder.finish();
  std::vector<uint32_t> buckets(points->size());
  hive::computeBuckets(layout.bucketProperty(), {&points, 1}, buckets);
  std::ranges::sort(buckets);
  for (size_t zone = 0; zone < chances.size(); ++zone)
    chances[zone] *= std::ranges::binary_search(buckets, arrangement.zones[zone].bucket);
}

// A zone without a surviving row of the sample may still have one of the table. As in the Good-Turing
// estimate, the zones that have exactly one tell how many such rows there are.
void ReplayedScan::keepSurviving(const Step& step, const Arrangement& arrangement,
                                 std::vector<float>& chances) const {
  std::vector<uint32_t> seen(chances.size());
  double unseenRows = step.survivingShare * sample_.rows * arrangement.rowsPerSample;
  if (step.surviving.size() >= kTellingRows || arrangement.rowsPerSample <= 1) {
    for (const uint32_t row : step.surviving) ++seen[arrangement.zoneOf[row]];
    unseenRows = std::ranges::count(seen, 1U) * (arrangement.rowsPerSample * step.thinning - 1);
  }
  double openZones = 0;
  for (size_t zone = 0; zone < chances.size(); ++zone) openZones += seen[zone] == 0 ? chances[zone] : 0;
  const float chance = openZones > 0 ? 1 - std::exp(-unseenRows / openZones) : 0;
  for (size_t zone = 0; zone < chances.size(); ++zone) chances[zone] *= seen[zone] == 0 ? chance : 1;
}

double ReplayedScan::bytesRead(const Arrangement& arrangement) const {
  if (std::ranges::all_of(columns_, [&](size_t column) { return arrangement.layout.isPartitionKey(column); }))
    return 0;
  std::vector<float> chances = candidateZones(arrangement);
  double bytes = 0;
  if (arrangement.wholeBytesPerRow > 0) {
    for (size_t zone = 0; zone < chances.size(); ++zone)
      bytes += chances[zone] * arrangement.zones[zone].sampledRows;
    bytes *= arrangement.rowsPerSample * arrangement.wholeBytesPerRow;
  } else {
    std::vector<size_t> unread = columns_;
    for (const Step& step : steps_) {
      const auto loaded = std::ranges::partition(
          unread, [&](size_t column) { return std::ranges::count(step.columns, column) == 0; });
      bytes += bytesIn(arrangement, chances, loaded);
      unread.erase(loaded.begin(), loaded.end());
      keepSurviving(step, arrangement, chances);
    }
    bytes += bytesIn(arrangement, chances, unread);
  }
  return bytes * partitionFactor_ * sample_.tableRows / (sample_.rows * arrangement.rowsPerSample);
}

}  // namespace rubato::advice
