#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// What a Hive metastore records. Names are in lower case; locations are paths or URIs.
namespace rubato::hive {

using Parameters = std::map<std::string, std::string, std::less<>>;

// The value, or "" if there is none.
std::string_view parameter(const Parameters& parameters, std::string_view key);

struct HiveColumn {
  std::string name;
  // As Hive spells it: see hive_types.h.
  std::string type;
  std::optional<std::string> comment;

  bool operator==(const HiveColumn&) const = default;
};

enum class FileFormat : uint8_t { kOrc, kParquet, kTextFile, kCsv, kJson, kOpenXJson, kOther };

// The Java classes by which Hive names a format.
struct StorageFormat {
  std::string serde;
  std::string inputFormat;
  std::string outputFormat;

  static StorageFormat of(FileFormat format);
  // From Trino's name, such as "ORC" or "AVRO".
  static std::optional<StorageFormat> named(std::string_view name);
  // Trino's name, or "" if it has none.
  std::string_view name() const;
  FileFormat fileFormat() const;
  bool operator==(const StorageFormat&) const = default;
};

struct SortColumn {
  std::string name;
  bool ascending = true;

  bool operator==(const SortColumn&) const = default;
};

struct BucketProperty {
  std::vector<std::string> columns;
  uint32_t count = 0;
  // 1 or 2. A new table also needs it as its parameter "bucketing_version".
  int version = 1;
  std::vector<SortColumn> sortedBy;

  bool operator==(const BucketProperty&) const = default;
};

struct Storage {
  // All empty for a view.
  StorageFormat format;
  std::string location;
  std::optional<BucketProperty> buckets;
  Parameters serdeParameters;

  bool operator==(const Storage&) const = default;
};

struct DatabaseRecord {
  std::string name;
  // When creating, empty means the metastore's default. When read, it is where managed tables go.
  std::string location;
  std::optional<std::string> owner;
  std::optional<std::string> comment;
  Parameters parameters;
};

inline constexpr std::string_view kManagedTable = "MANAGED_TABLE";
inline constexpr std::string_view kExternalTable = "EXTERNAL_TABLE";
inline constexpr std::string_view kVirtualView = "VIRTUAL_VIEW";

// A table or a view. Its comment is the parameter "comment".
struct TableRecord {
  std::string database;
  std::string name;
  std::optional<std::string> owner;
  std::string tableType{kManagedTable};
  std::vector<HiveColumn> dataColumns;
  std::vector<HiveColumn> partitionColumns;
  Storage storage;
  Parameters parameters;
  std::optional<std::string> viewOriginalText;
  std::optional<std::string> viewExpandedText;

  bool isView() const { return tableType == kVirtualView; }
  // Whether its files go when it is dropped.
  bool isManaged() const { return tableType == kManagedTable; }
  bool operator==(const TableRecord&) const = default;
};

struct PartitionRecord {
  // Unescaped, with kNullPartition for NULL: see partition_names.h.
  std::vector<std::string> values;
  // The table's data columns when the partition was made.
  std::vector<HiveColumn> columns;
  Storage storage;
  Parameters parameters;
};

// Any thread may call anything. Nothing is kept between calls that could be stale. A metastore that cannot be
// reached or understood gives HIVE_METASTORE_ERROR.
class Metastore {
 public:
  virtual ~Metastore() = default;

  // All lists of names are sorted.
  virtual std::vector<std::string> databases() = 0;
  virtual std::optional<DatabaseRecord> findDatabase(const std::string& name) = 0;
  // With the views. Empty if there is no such database.
  virtual std::vector<std::string> tables(const std::string& database) = 0;
  virtual std::vector<std::string> views(const std::string& database) = 0;
  virtual std::optional<TableRecord> findTable(const std::string& database, const std::string& name) = 0;
  // Such as "day=2024-01-01/city=a%2Fb".
  virtual std::vector<std::string> partitionNames(const TableRecord& table) = 0;
  // Those names and perhaps more, if that is cheaper. findPartitions() then tells which are partitions.
  virtual std::optional<std::vector<std::string>> candidatePartitionNames(const TableRecord& /*table*/) {
    return std::nullopt;
  }
  // One for each name: nothing where there is no such partition.
  virtual std::vector<std::optional<PartitionRecord>> findPartitions(const TableRecord& table,
                                                                     std::span<const std::string> names) = 0;

  // Each of these takes effect in one step, and throws ALREADY_EXISTS or NOT_FOUND where that applies.
  // None deletes data files: the caller does, after the drop.
  virtual void createDatabase(const DatabaseRecord& database) = 0;
  // Throws SCHEMA_NOT_EMPTY if it has tables.
  virtual void dropDatabase(const std::string& name) = 0;
  virtual void renameDatabase(const std::string& name, const std::string& newName) = 0;
  // The table's folder may already hold its files. A managed table of a file metastore must lie at
  // <database's location>/<name>.
  virtual void createTable(const TableRecord& table) = 0;
  // Of the same name: for comments, parameters and CREATE OR REPLACE VIEW.
  virtual void replaceTable(const TableRecord& table) = 0;
  // The metastore moves a managed table's folder.
  virtual void renameTable(const TableRecord& table, const std::string& newDatabase,
                           const std::string& newName) = 0;
  // With the records of its partitions.
  virtual void dropTable(const TableRecord& table) = 0;
  virtual void dropPartition(const TableRecord& table, const std::string& name) = 0;
  // A file metastore adds them one by one. They may be added before their table is created there, which
  // makes a new table appear whole; see addsPartitionsBeforeTable().
  virtual void addPartitions(const TableRecord& table, std::span<const PartitionRecord> partitions) = 0;
  virtual void replacePartition(const TableRecord& table, const PartitionRecord& partition) = 0;
  virtual bool addsPartitionsBeforeTable() const { return false; }
};

}  // namespace rubato::hive
