#include "advice/layout/candidates.h"

#include "advice/layout/replay.h"
#include "base/text.h"
#include "connector/hive/bucketing.h"
#include "connector/hive/partition_names.h"

namespace rubato::advice {
namespace {

constexpr size_t kTriedColumns = 5;
// Smaller files cost more to list and open than they save.
constexpr double kLeastFileRows = 50'000;
constexpr double kMostFiles = 10'000;
constexpr double kMostBuckets = 64;
// Trino writes each bucket on one thread, and sorts it whole.
constexpr double kTrinoSortedBucketBytes = 1 << 30;

std::vector<size_t> columnsIn(const Table& table, const ObjectProperties& properties, std::string_view name) {
  std::vector<size_t> columns;
  const auto found = properties.find(name);
  if (found == properties.end()) return columns;
  for (const Value& element : found->second.children()) {
    std::string_view text = element.asString();
    if (text.ends_with(" DESC")) text.remove_suffix(std::string_view(" DESC").size());
    const auto column = std::ranges::find(table.columns(), asciiLower(text), &ColumnSchema::name);
    if (column != table.columns().end()) columns.push_back(column - table.columns().begin());
  }
  return columns;
}

struct ColumnUse {
  size_t column = 0;
  // The sum over scans of the share of rows that the column's domain drops.
  double dropped = 0;
  bool comparedToPoints = false;
};

std::vector<ColumnUse> mostSelectiveColumns(std::span<const LoggedScan> scans, const TableLayout& present,
                                            const TableSample& sample) {
  std::map<size_t, ColumnUse> uses;
  for (const LoggedScan& scan : scans) {
    for (const auto& [index, domain] : domainsByIndex(scan.spec)) {
      if (!sample.ranked.contains(index) || present.isPartitionKey(index)) continue;
      const RankedColumn& column = sample.ranked.at(index);
      const RankSet ranks = column.ranksOf(domain);
      double kept = ranks.hasNull ? sample.rows - column.nullRank() : 0;
      for (const auto& [begin, end] : ranks.ranges) kept += end - begin;
      ColumnUse& use = uses.try_emplace(index, index).first->second;
      use.dropped += scan.weight * (1 - kept / sample.rows);
      use.comparedToPoints |= !ranks.points.empty();
    }
  }
  std::vector<ColumnUse> best;
  for (const auto& [index, use] : uses) {
    if (use.dropped > 0) best.push_back(use);
  }
  std::ranges::stable_sort(best, std::greater(), &ColumnUse::dropped);
  best.resize(std::min(best.size(), kTriedColumns));
  return best;
}

// A value has to come back from its folder's name as it was. An empty string would come back as NULL.
bool survivesAsKey(const Vector& values) {
  const Type& type = values.type();
  if (!type.is(TypeKind::kVarchar))
    return type.isInteger() || type.is(TypeKind::kDate) || type.is(TypeKind::kBoolean);
  // With escapes it still fits a folder's name.
  constexpr size_t kLongestKey = 64;
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (values.isNull(row)) continue;
    const std::string_view text = values.at<StringView>(row).view();
    if (text.empty() || text.size() > kLongestKey || text == hive::kNullPartition || text == "\\N" ||
        std::ranges::any_of(text, [](uint8_t byte) { return byte < 0x20 || byte > 0x7E; })) {
      return false;
    }
  }
  return true;
}

class CandidateMaker {
 public:
  CandidateMaker(const FileTable& table, const TableLayout& present, const StoredFiles& files,
                 const TableSample& sample, Target target)
      : table_(table),
        present_(present),
        sample_(sample),
        target_(target),
        partitions_(files.partitionBytes.size()),
        partitionBytes_(files.bytes / partitions_) {}

  // A Hive table is sorted only within buckets, so one without them gets some.
  std::optional<Candidate> sorted(size_t column) const {
    if (present_.sortKey == column) return std::nullopt;
    TableLayout layout = present_;
    layout.sortKey = column;
    if (layout.bucketKeys.empty()) {
      if (target_ == Target::kTrino) layout.buckets = powerOfTwo(partitionBytes_ / kTrinoSortedBucketBytes);
      const std::optional<size_t> key = spreadingColumn(column, layout.buckets);
      if (!key) return std::nullopt;
      layout.bucketKeys = {*key};
    }
    return Candidate{LayoutKind::kSort, column, layout, static_cast<double>(layout.buckets)};
  }

  std::optional<Candidate> partitioned(size_t column) const {
    const double values = std::ceil(sample_.ranked.at(column).distinctValues());
    const double files = values * present_.buckets;
    const bool isTaken = std::ranges::count(present_.bucketKeys, column) > 0 || present_.sortKey == column;
    const bool isLast = present_.partitionKeys.size() + 1 == table_.visibleColumns().size();
    if (values < 2 || files > mostFilesPerPartition() || isTaken || isLast ||
        !survivesAsKey(*sample_.columns.at(column))) {
      return std::nullopt;
    }
    TableLayout layout = present_;
    layout.partitionKeys.push_back(column);
    return Candidate{LayoutKind::kPartition, column, layout, files};
  }

  // Buckets that are there stay, since joins may count on them.
  std::optional<Candidate> bucketed(size_t column) const {
    TableLayout layout = present_;
    layout.bucketKeys = {column};
    layout.buckets =
        powerOfTwo(std::min(mostFilesPerPartition(), sample_.ranked.at(column).distinctValues()));
    if (!present_.bucketKeys.empty() || layout.buckets < 2 || !isHashable(column)) return std::nullopt;
    return Candidate{LayoutKind::kBucket, column, layout, static_cast<double>(layout.buckets)};
  }

 private:
  static uint32_t powerOfTwo(double most) {
    return std::bit_floor(static_cast<uint32_t>(std::clamp(most, 1.0, kMostBuckets)));
  }

  double mostFilesPerPartition() const {
    const double most = std::min(sample_.tableRows / kLeastFileRows, kMostFiles) / partitions_;
    return target_ == Target::kTrino ? std::min(most, kTrinoOpenWriters) : most;
  }

  bool isHashable(size_t column) const {
    return hive::isBucketKeyType(table_.columns()[column].type) && !present_.isPartitionKey(column);
  }

  // The sort key if it fills the buckets evenly, or else the column with the most values.
  std::optional<size_t> spreadingColumn(size_t sortKey, uint32_t buckets) const {
    constexpr double kValuesPerBucket = 16;
    const auto valuesOf = [&](size_t column) {
      return sample_.ranked.contains(column) ? sample_.ranked.at(column).distinctValues() : 0;
    };
    if (isHashable(sortKey) && valuesOf(sortKey) >= kValuesPerBucket * (buckets - 1)) return sortKey;
    std::optional<size_t> best;
    for (size_t column = 0; column < table_.visibleColumns().size(); ++column) {
      if (isHashable(column) && (!best || valuesOf(column) > valuesOf(*best))) best = column;
    }
    return best;
  }

  const FileTable& table_;
  const TableLayout& present_;
  const TableSample& sample_;
  Target target_;
  double partitions_;
  double partitionBytes_;
};

}  // namespace

TableLayout presentLayout(const Table& table, const ObjectProperties& properties) {
  TableLayout layout{.bucketKeys = columnsIn(table, properties, "bucketed_by")};
  for (size_t column = 0; column < table.columns().size(); ++column) {
    if (table.columns()[column].partitionKey) layout.partitionKeys.push_back(column);
  }
  if (layout.bucketKeys.empty()) return layout;
  layout.buckets = properties.at("bucket_count").asInt64();
  layout.bucketingVersion = properties.at("bucketing_version").asInt64();
  const std::vector<size_t> sortKeys = columnsIn(table, properties, "sorted_by");
  if (!sortKeys.empty()) layout.sortKey = sortKeys.front();
  return layout;
}

std::vector<Candidate> chooseCandidates(std::span<const LoggedScan> scans, const FileTable& table,
                                        const TableLayout& present, const StoredFiles& files,
                                        const TableSample& sample, Target target) {
  const CandidateMaker maker(table, present, files, sample, target);
  std::vector<Candidate> candidates;
  for (const ColumnUse& use : mostSelectiveColumns(scans, present, sample)) {
    for (const std::optional<Candidate>& candidate :
         {maker.sorted(use.column), maker.partitioned(use.column),
          use.comparedToPoints ? maker.bucketed(use.column) : std::nullopt}) {
      if (candidate) candidates.push_back(*candidate);
    }
  }
  return candidates;
}

}  // namespace rubato::advice
