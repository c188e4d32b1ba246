#include "format/file_format.h"
#include "format/nested_columns.h"
#include "format/orc/bloom_filter.h"
#include "format/orc/column_reader.h"
#include "format/orc/statistics.h"
#include "format/orc/value_reader.h"

namespace rubato::orc {
namespace {

// The top-level columns are numbered first, and then every node by its id.
uint32_t idOf(const Schema& schema, size_t column) {
  const size_t count = schema.columnIds.size();
  return column < count ? schema.columnIds[column] : static_cast<uint32_t>(column - count);
}

// Statistics are of a column's values. Inside a list, any number of those may belong to the rows, and any row
// may lack the one that is asked for.
ValueSummary summarizeRows(const FileTail& tail, uint32_t id, Bytes statistics, uint64_t rows, bool inUtc) {
  const std::vector<SchemaNode>& nodes = tail.schema.nodes;
  for (uint32_t node = id; node != 0; node = nodes[node].parent) {
    if (nodes[nodes[node].parent].type.physical() == Physical::kRange) rows = UINT64_MAX;
  }
  return summarize(statistics, nodes[id].type, rows, tail.writer, inUtc);
}

class StripeReader final : public GroupReader {
 public:
  StripeReader(const FileTail& tail, const StripeLocation& stripe, const InputFile& file)
      : tail_(tail), stripe_(tail, stripe, file) {}

  std::vector<Zone> zones(size_t column) override {
    const uint32_t id = idOf(tail_.schema, column);
    const RowIndex* index = stripe_.rowIndex(id);
    if (!index) return {};
    const bool inUtc = isUtc(stripe_.footer().timeZone);
    std::vector<Zone> zones;
    zones.reserve(index->size());
    for (uint64_t first = 0; first < stripe_.rows(); first += tail_.rowIndexStride) {
      const uint64_t rows = std::min(tail_.rowIndexStride, stripe_.rows() - first);
      const Bytes statistics = index->statistics(zones.size());
      zones.push_back({first, rows, summarizeRows(tail_, id, statistics, rows, inUtc)});
    }
    return zones;
  }

  std::vector<RowRange> rowsWithout(size_t column, std::span<const Value> values) override {
    return rowGroupsWithout(stripe_, idOf(tail_.schema, column), values);
  }

  void setOptions(const ReadOptions& options) override { defaultZone_ = options.orcZone; }

  std::unique_ptr<ColumnReader> column(const FieldSpec& field) override {
    return makeColumnReader(stripe_, idOf(tail_.schema, field.index), partsOf(field), defaultZone_);
  }

 private:
  const FileTail& tail_;
  OpenStripe stripe_;
  ZoneId defaultZone_ = kUtcZone;
};

class OrcFooter final : public FileFooter {
 public:
  explicit OrcFooter(const InputFile& file) : tail_(readFileTail(file)) {
    for (const uint32_t id : tail_.schema.columnIds) columns_.push_back({node(id).name, node(id).type});
  }

  const std::vector<ColumnSchema>& columns() const override { return columns_; }
  size_t groupCount() const override { return tail_.stripes.size(); }
  uint64_t groupRows(size_t group) const override { return tail_.stripes[group].rows; }
  uint64_t seekStride(size_t /*group*/) const override { return tail_.rowIndexStride; }

  std::optional<size_t> fieldNumber(size_t column, std::span<const size_t> path) const override {
    uint32_t id = idOf(tail_.schema, column);
    for (const size_t field : path) {
      if (node(id).isUnion) return std::nullopt;
      id = node(id).children[field];
    }
    return columns_.size() + id;
  }

  ValueSummary groupSummary(size_t group, size_t column) const override {
    const uint32_t id = idOf(tail_.schema, column);
    return summarizeRows(tail_, id, statistics(group, id), groupRows(group), /*inUtc=*/false);
  }

  uint64_t elementsPerRow(size_t group, size_t column) const override {
    return mostValues(group, idOf(tail_.schema, column)) / std::max<uint64_t>(groupRows(group), 1);
  }

  void prefetch(size_t group, const InputFile& file, std::span<const size_t> columns) const override {
    constexpr uint64_t kSmallStripeBytes = 1 << 20;
    const StripeLocation& stripe = tail_.stripes[group];
    std::vector<ByteRange> ranges = {{stripe.footer.offset, stripe.footer.size}};
    if (stripe.streams.size <= kSmallStripeBytes)
      ranges.push_back({stripe.streams.offset, stripe.streams.size});
    file.prefetch(ranges);
    const OpenStripe opened(tail_, stripe, file);
    for (const size_t column : columns) addStreams(opened.footer(), idOf(tail_.schema, column), ranges);
    file.prefetch(ranges);
  }

  std::unique_ptr<GroupReader> openGroup(size_t group, const InputFile& file) const override {
    return std::make_unique<StripeReader>(tail_, tail_.stripes[group], file);
  }

 private:
  const SchemaNode& node(uint32_t id) const { return tail_.schema.nodes[id]; }

  // Empty if the file has none.
  Bytes statistics(size_t group, uint32_t id) const {
    if (tail_.stripeStatistics.empty()) return {};
    const FileRange range = tail_.stripeStatistics[group][id];
    return Bytes(tail_.statistics).substr(range.offset, range.size);
  }

  void addStreams(const StripeFooter& footer, uint32_t id, std::vector<ByteRange>& ranges) const {
    if (node(id).problem || id >= footer.columns.size()) return;
    for (const FileRange stream : footer.columns[id].streams) ranges.push_back({stream.offset, stream.size});
    for (const uint32_t child : node(id).children) addStreams(footer, child, ranges);
  }

  uint64_t mostValues(size_t group, uint32_t id) const {
    if (node(id).problem) return 0;
    uint64_t most = valueCountOf(statistics(group, id));
    for (const uint32_t child : node(id).children) most = std::max(most, mostValues(group, child));
    return most;
  }

  FileTail tail_;
  std::vector<ColumnSchema> columns_;
};

}  // namespace
}  // namespace rubato::orc

namespace rubato {

FileFooterPtr readOrcFooter(const InputFile& file) { return std::make_shared<orc::OrcFooter>(file); }

}  // namespace rubato
