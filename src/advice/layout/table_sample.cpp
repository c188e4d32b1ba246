#include "advice/layout/table_sample.h"

#include "exec/sort_rows.h"
#include "vector/row_order.h"
#include "vector/vector_builder.h"

namespace rubato::advice {
namespace {

constexpr double kSampleRows = 1 << 18;
constexpr double kSampleBytes = 128 << 20;
// The sample is drawn from about this many rows, in at most that many groups.
constexpr double kReadRows = 10e6;
constexpr size_t kReadGroups = 256;
// Where the files have no zones, pieces of this size stand for pages.
constexpr uint64_t kUsualZoneRows = 20'000;

struct SamplingPlan {
  uint64_t zoneRows;
  // Every so many zones are read, and this share of their rows is kept.
  uint64_t zoneStep;
  double rate;
};

// What one row group or stripe gave.
struct GroupSample {
  std::vector<VectorBuilder> columns;
  std::vector<uint32_t> zoneEnds;
  uint32_t kept = 0;
  uint64_t zonesRows = 0;
  uint64_t rows = 0;
};

SamplingPlan planSampling(const StoredFiles& files, std::span<const size_t> columns, double groupsRows) {
  double width = 1;
  for (const size_t column : columns) width += files.columns[column].width;
  // Small groups are read whole, or some would give nothing.
  const uint64_t zoneRows = files.zoneRows > 0 ? files.zoneRows : kUsualZoneRows;
  const uint64_t step = std::max(1.0, std::min(groupsRows / kReadRows, files.groupRows / zoneRows));
  return {zoneRows, step, std::min(kSampleRows, kSampleBytes / width) * step / groupsRows};
}

// Batches are lazy, so rows that are not kept are not decoded.
void sampleGroup(SplitReader& reader, size_t split, const SamplingPlan& plan, GroupSample& out) {
  const uint64_t seed = hashInt64(split + 1);
  std::vector<uint32_t> kept;
  reader.open(split);
  while (std::optional<Batch> batch = reader.next()) {
    kept.clear();
    for (uint32_t row = 0; row < batch->rows(); ++row, ++out.rows) {
      if (out.rows % plan.zoneRows == 0) out.zoneEnds.push_back(out.kept);
      if ((out.rows / plan.zoneRows + split) % plan.zoneStep != 0) continue;
      ++out.zonesRows;
      if (static_cast<double>(hashInt64(seed + out.rows)) * 0x1p-64 > plan.rate) continue;
      kept.push_back(row);
      out.zoneEnds.back() = ++out.kept;
    }
    if (kept.empty()) continue;
    batch->keep(kept);
    for (size_t i = 0; i < out.columns.size(); ++i) out.columns[i].append(*batch->column(i));
  }
}

TableSample combine(std::span<GroupSample> groups, const ScanSpec& spec) {
  TableSample sample;
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    VectorBuilder column(spec.fields[i].type);
    for (GroupSample& group : groups) column.append(*group.columns[i].finish());
    sample.columns[spec.fields[i].index] = column.finish();
  }
  for (uint32_t i = 0; i < groups.size(); ++i) {
    uint32_t last = 0;
    for (const uint32_t end : groups[i].zoneEnds) {
      if (std::exchange(last, end) < end) sample.pieces.push_back({sample.rows + end, i});
    }
    sample.rows += groups[i].kept;
    sample.zonesRows += groups[i].zonesRows;
    sample.groupsRows += groups[i].rows;
  }
  return sample;
}

}  // namespace

RankedColumn::RankedColumn(const VectorPtr& values, double tableRows, QueryContext& query)
    : values_(values), ranks_(values->size()), nullRank_(values->size()) {
  const uint32_t rows = values->size();
  const SortColumn key(values);
  order_ = sortRows({&key, 1}, rows, rows, query);
  double once = 0;
  double twice = 0;
  for (uint32_t begin = 0, end = 0; begin < rows; begin = end) {
    for (; end < rows && compareRows(*values, order_[begin], *values, order_[end]) == 0; ++end)
      ranks_[order_[end]] = begin;
    if (values->isNull(order_[begin])) nullRank_ = begin;
    ++distinctValues_;
    once += end - begin == 1;
    twice += end - begin == 2;
  }
  // Chao's estimate of the values that were not seen, for sampling without replacement.
  const double rate = rows / tableRows;
  if (rate < 1 && once > 0) distinctValues_ += once * once / (2 * twice + once * rate / (1 - rate));
}

RankSet RankedColumn::ranksOf(const Domain& domain) const {
  const std::span<const uint32_t> order = order_.first(nullRank_);
  const auto placeOf = [&](const Value& bound, bool after) -> uint32_t {
    return std::ranges::partition_point(
               order, [&](uint32_t row) { return values_->valueAt(row).compare(bound) < (after ? 1 : 0); }) -
           order.begin();
  };
  RankSet set{.hasNull = domain.hasNull()};
  for (const ValueRange& range : domain.ranges()) {
    set.ranges.push_back({range.low ? placeOf(*range.low, !range.lowIncluded) : 0,
                          range.high ? placeOf(*range.high, range.highIncluded) : nullRank_});
    if (range.isPoint()) set.points.push_back(*range.low);
  }
  if (set.hasNull || set.points.size() < set.ranges.size()) set.points.clear();
  return set;
}

TableSample sampleTable(const FileTable& table, const StoredFiles& files, std::span<const size_t> columns,
                        QueryContext& query) {
  ScanSpec spec{.outputCount = columns.size(), .forSample = true};
  for (const size_t column : columns) {
    spec.fields.push_back({.index = column, .type = table.columns()[column].type});
    spec.columns.push_back({static_cast<ColumnId>(column), table.columns()[column].type});
  }
  const std::unique_ptr<TableScan> scan = table.scan(spec, query);
  const size_t splits = scan->splitCount();
  std::vector<GroupSample> groups(std::min(splits, kReadGroups));
  if (groups.empty()) return {};
  const SamplingPlan plan = planSampling(files, columns, files.rows * groups.size() / splits);
  query.parallelFor(groups.size(), [&](size_t /*worker*/, size_t i) {
    for (const FieldSpec& field : spec.fields) groups[i].columns.emplace_back(field.type);
    sampleGroup(*scan->makeReader(), (2 * i + 1) * splits / (2 * groups.size()), plan, groups[i]);
  });
  TableSample sample = combine(groups, spec);
  sample.tableRows = groups.size() == splits ? sample.groupsRows : files.rows;
  return sample;
}

}  // namespace rubato::advice
