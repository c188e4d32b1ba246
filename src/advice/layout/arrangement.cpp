#include "advice/layout/arrangement.h"

#include <numeric>

#include "connector/hive/bucketing.h"
#include "vector/vector_ops.h"

namespace rubato::advice {
namespace {

constexpr double kMegabyte = 1 << 20;
// With fewer sampled rows, a zone's bounds would look narrower than they are.
constexpr double kLeastSamplesPerZone = 64;

// In rows.
struct Geometry {
  double group;
  double zone;
  // A sorted file ends after this many rows of the statement.
  double run;
};

Geometry geometryOf(const StoredFiles& files, const Writing& writing) {
  const double rowBytes = files.bytes / files.rows;
  const bool isOrc = writing.format == StoredFormat::kOrc;
  if (writing.target == Target::kTrino) {
    // It fetches whole column chunks, and sorts a file of any size.
    const double group = std::max(1.0, (isOrc ? 64 : 128) * kMegabyte / rowBytes);
    return {group, group, std::numeric_limits<double>::infinity()};
  }
  double width = 1;
  for (const ColumnCost& column : files.columns) width += column.width;
  const double zone = isOrc ? 10'000 : 5 * kBatchRows;
  const double group = std::clamp<double>(16 * kMegabyte / rowBytes, 1, isOrc ? UINT32_MAX : 1 << 20);
  // The writer's buffers grow by doubling.
  const uint64_t run = std::bit_floor(static_cast<uint64_t>(writing.sortBufferBytes / width) + 1);
  return {group, std::min(zone, group), static_cast<double>(run)};
}

// Trino's orc.tiny-stripe-threshold and parquet.small-file-threshold.
bool isReadWhole(StoredFormat format, Target target, double groupBytes) {
  if (format == StoredFormat::kText) return true;
  return target == Target::kTrino && groupBytes <= (format == StoredFormat::kOrc ? 8 : 3) * kMegabyte;
}

std::vector<uint32_t> bucketsOf(const TableSample& sample, const TableLayout& layout) {
  std::vector<uint32_t> buckets(sample.rows);
  std::vector<VectorPtr> keys;
  for (const size_t key : layout.bucketKeys) {
    if (sample.columns.contains(key)) keys.push_back(sample.columns.at(key));
  }
  if (layout.buckets > 1) hive::computeBuckets(layout.bucketProperty(), keys, buckets);
  return buckets;
}

// For each row, a number below the count that is returned.
uint32_t numberFiles(const TableSample& sample, std::span<const size_t> partitionKeys,
                     std::vector<uint32_t>& numbers) {
  uint32_t count = 1;
  const auto refine = [&](auto valueOf) {
    std::unordered_map<uint64_t, uint32_t> found;
    for (uint32_t row = 0; row < sample.rows; ++row)
      numbers[row] =
          found.try_emplace(uint64_t{numbers[row]} << 32 | valueOf(row), found.size()).first->second;
    count = found.size();
  };
  refine([](uint32_t /*row*/) { return 0U; });
  for (const size_t key : partitionKeys) {
    refine([&column = sample.ranked.at(key)](uint32_t row) { return column.rankOf(row); });
  }
  return count;
}

// With `perGroup`, each zone gets the bounds of its group.
void addBounds(const TableSample& sample, bool perGroup, Arrangement& out) {
  for (const auto& [index, column] : sample.ranked) {
    const auto slotOf = [&](uint32_t zone) { return perGroup ? out.zones[zone].group : zone; };
    std::vector<Arrangement::Bounds> slots(slotOf(out.zones.size() - 1) + 1);
    for (uint32_t row = 0; row < sample.rows; ++row) {
      Arrangement::Bounds& bounds = slots[slotOf(out.zoneOf[row])];
      const uint32_t rank = column.rankOf(row);
      if (rank == column.nullRank()) {
        bounds.hasNull = true;
      } else {
        bounds = {std::min(bounds.min, rank), std::max(bounds.max, rank), bounds.hasNull};
      }
    }
    for (uint32_t zone = 0; zone < out.zones.size(); ++zone) out.bounds[index].push_back(slots[slotOf(zone)]);
  }
}

void addFile(Rows rows, uint32_t bucket, const Geometry& geometry, Arrangement& out) {
  const uint32_t firstGroup = out.zones.empty() ? 0 : out.zones.back().group + 1;
  const size_t firstZone = out.zones.size();
  const size_t zonesPerGroup = std::ceil(geometry.group / geometry.zone);
  for (size_t i = 0; i < rows.size(); ++i) {
    const size_t zone = out.zones.size() - firstZone;
    if (i * out.rowsPerSample >= zone * geometry.zone)
      out.zones.push_back({rows[i], bucket, static_cast<uint32_t>(firstGroup + zone / zonesPerGroup)});
    ++out.zones.back().sampledRows;
    out.zoneOf[rows[i]] = out.zones.size() - 1;
  }
}

// `order` is by file and then by sort key. Rows that arrive in different runs go to different files.
void cutIntoZones(std::vector<uint32_t> order, std::span<const uint32_t> files,
                  std::span<const uint32_t> buckets, const Geometry& geometry, Arrangement& out) {
  const double runsPerRow = out.layout.sortKey ? out.rowsPerSample / geometry.run : 0;
  const auto fileOf = [&](uint32_t row) {
    return std::pair(files[row], static_cast<uint32_t>(row * runsPerRow));
  };
  std::ranges::stable_sort(order, {}, fileOf);
  for (auto begin = order.begin(); begin != order.end();) {
    const auto end = std::ranges::upper_bound(begin, order.end(), fileOf(*begin), {}, fileOf);
    addFile({begin, end}, buckets[*begin], geometry, out);
    begin = end;
  }
}

// Columns that are not in the sample keep the costs that they have.
void addCosts(const TableSample& sample, Rows order, const Writing& writing, Arrangement& out) {
  const size_t count = std::clamp<double>(out.groupRows, 1, order.size());
  const Rows rows = order.subspan((order.size() - count) / 2, count);
  Batch batch({}, count);
  std::vector<size_t> written;
  for (const auto& [index, values] : sample.columns) {
    out.costs[index] = {};
    if (out.layout.isPartitionKey(index)) continue;
    batch.addColumn(take(values, rows));
    written.push_back(index);
  }
  if (written.empty()) return;
  const std::vector<ColumnCost> costs = measureRewritten(batch, writing.format, writing.codec);
  for (size_t i = 0; i < written.size(); ++i) out.costs[written[i]] = costs[i];
}

// In text files, every column seems to cost all the bytes.
std::vector<ColumnCost> spreadByWidth(const StoredFiles& files) {
  double width = 0;
  for (const ColumnCost& column : files.columns) width += column.width;
  std::vector<ColumnCost> costs;
  costs.reserve(files.columns.size());
  for (const ColumnCost& column : files.columns)
    costs.push_back({.perRow = files.bytes / files.rows * column.width / width});
  return costs;
}

}  // namespace

Arrangement arrangeAsStored(const TableSample& sample, const StoredFiles& files, TableLayout layout,
                            Target target) {
  const bool isText = files.format == StoredFormat::kText;
  const bool skipsZones = target == Target::kRubato && !isText;
  Arrangement out{.layout = std::move(layout),
                  .rowsPerSample = (skipsZones ? sample.zonesRows : sample.groupsRows) / sample.rows,
                  .groupRows = files.groupRows,
                  .costs = isText ? spreadByWidth(files) : files.columns};
  const std::vector<uint32_t> buckets = bucketsOf(sample, out.layout);
  for (const auto& [end, group] : sample.pieces) {
    const uint32_t begin = out.zoneOf.size();
    if (skipsZones || out.zones.empty() || out.zones.back().group != group)
      out.zones.push_back({begin, buckets[begin], group});
    out.zones.back().sampledRows += end - begin;
    out.zoneOf.resize(end, out.zones.size() - 1);
  }
  out.zoneRows = !skipsZones          ? files.groupRows
                 : files.zoneRows > 0 ? files.zoneRows
                                      : sample.zonesRows / out.zones.size();
  const double rowBytes = files.bytes / sample.tableRows;
  if (isReadWhole(files.format, target, rowBytes * files.groupRows)) out.wholeBytesPerRow = rowBytes;
  if (!isText) addBounds(sample, files.zoneRows == 0, out);
  return out;
}

Arrangement arrangeAnew(const TableSample& sample, const StoredFiles& files, const Arrangement& present,
                        TableLayout layout, const Writing& writing) {
  // The sample may hold only some of the present partitions.
  std::vector<uint32_t> fileOf(sample.rows);
  const double seen = numberFiles(sample, present.layout.partitionKeys, fileOf);
  const double seenRows =
      std::max<double>(sample.rows, sample.tableRows * seen / files.partitionBytes.size());
  const std::vector<uint32_t> buckets = bucketsOf(sample, layout);
  fileOf = buckets;
  const uint32_t fileCount = numberFiles(sample, layout.partitionKeys, fileOf);

  const Geometry geometry = geometryOf(files, writing);
  Arrangement out{
      .layout = std::move(layout),
      .zoneOf = std::vector<uint32_t>(sample.rows),
      .rowsPerSample = std::max(1.0, std::min(seenRows / sample.rows, geometry.zone / kLeastSamplesPerZone)),
      .costs = present.costs};
  const double runs = out.layout.sortKey ? std::max(1.0, seenRows / seen / geometry.run) : 1;
  const double fileRows = seenRows / fileCount / runs;
  out.groupRows = fileRows / std::ceil(fileRows / geometry.group);
  out.zoneRows = std::min(geometry.zone, out.groupRows);

  std::vector<uint32_t> order(sample.rows);
  std::iota(order.begin(), order.end(), 0);
  const RankedColumn* key = out.layout.sortKey ? &sample.ranked.at(*out.layout.sortKey) : nullptr;
  std::ranges::stable_sort(order, {},
                           [&](uint32_t row) { return std::pair(fileOf[row], key ? key->rankOf(row) : 0); });
  addCosts(sample, order, writing, out);
  cutIntoZones(std::move(order), fileOf, buckets, geometry, out);
  addBounds(sample, false, out);
  if (isReadWhole(writing.format, writing.target, bytesPerRow(out) * out.groupRows))
    out.wholeBytesPerRow = bytesPerRow(out);
  return out;
}

double bytesPerRow(const Arrangement& arrangement) {
  double bytes = 0;
  for (const ColumnCost& column : arrangement.costs) bytes += column.whole(arrangement.groupRows);
  return bytes / arrangement.groupRows;
}

}  // namespace rubato::advice
