#pragma once

#include "advice/report.h"
#include "connector/hive/metastore.h"
#include "spi/connector.h"

namespace rubato::advice {

// How a Hive table spreads its rows over files. Columns go by their index in the table as it is.
struct TableLayout {
  std::vector<size_t> partitionKeys;
  std::vector<size_t> bucketKeys;
  // One if there are no bucket keys.
  uint32_t buckets = 1;
  int bucketingVersion = 2;
  // Only with bucket keys. Of several, the first.
  std::optional<size_t> sortKey;

  bool isPartitionKey(size_t column) const { return std::ranges::count(partitionKeys, column) > 0; }
  hive::BucketProperty bucketProperty() const { return {.count = buckets, .version = bucketingVersion}; }
};

// A layout that differs from the present one in one column.
struct Candidate {
  LayoutKind kind;
  size_t column;
  TableLayout layout;
  // That each of the present partitions turns into, buckets included.
  double filesPerPartition = 1;
};

// hive.max-partitions-per-writers: a statement fails in Trino if it has more partitions and buckets open.
inline constexpr double kTrinoOpenWriters = 100;

}  // namespace rubato::advice
