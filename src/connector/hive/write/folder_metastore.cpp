#include "connector/hive/write/folder_metastore.h"

#include <algorithm>

#include "base/error.h"
#include "connector/files/listing.h"
#include "connector/hive/partition_names.h"
#include "connector/hive/write/committed_files.h"
#include "connector/hive/write/workspace.h"
#include "type/value_text.h"

namespace rubato::hive {
namespace {

constexpr std::string_view kDatabase = "default";

std::string recordPath(std::string_view tableFolder) { return joinPath(journalFolder(tableFolder), "table"); }

std::string recordText(const TableRecord& table) {
  std::vector<JournalLine> lines{{"format", std::string(table.storage.format.name())}};
  const auto addColumns = [&](const std::string& kind, std::span<const HiveColumn> columns) {
    for (const HiveColumn& column : columns) {
      lines.push_back({kind, column.name, column.type});
      if (column.comment) lines.back().push_back(*column.comment);
    }
  };
  addColumns("column", table.dataColumns);
  addColumns("key", table.partitionColumns);
  if (const std::optional<BucketProperty>& buckets = table.storage.buckets) {
    lines.push_back({"buckets", fmt::to_string(buckets->count), fmt::to_string(buckets->version)});
    lines.back().insert(lines.back().end(), buckets->columns.begin(), buckets->columns.end());
    for (const SortColumn& key : buckets->sortedBy)
      lines.push_back({"sorted", key.name, key.ascending ? "asc" : "desc"});
  }
  for (const auto& [name, value] : table.parameters) lines.push_back({"parameter", name, value});
  return journalText(lines);
}

// Returns whether the line is understood.
bool parseLine(const JournalLine& line, TableRecord& table) {
  const std::string& kind = line[0];
  std::optional<BucketProperty>& buckets = table.storage.buckets;
  if (kind == "format" && line.size() == 2) {
    table.storage.format = StorageFormat::named(line[1]).value_or(StorageFormat());
  } else if (line.size() < 3) {
    return false;
  } else if (kind == "column" || kind == "key") {
    (kind == "key" ? table.partitionColumns : table.dataColumns)
        .push_back({line[1], line[2], line.size() > 3 ? std::optional(line[3]) : std::nullopt});
  } else if (kind == "buckets") {
    buckets = {{line.begin() + 3, line.end()},
               static_cast<uint32_t>(parseInteger(line[1]).value_or(0)),
               line[2] == "2" ? 2 : 1};
    return buckets->count > 0;
  } else if (kind == "sorted" && buckets) {
    buckets->sortedBy.push_back({line[1], line[2] == "asc"});
  } else {
    table.parameters[line[1]] = line[2];
    return kind == "parameter";
  }
  return true;
}

[[noreturn]] void refuseSchemas() {
  fail(ErrorCode::kNotSupported, "A --data folder has just the schema '{}'", kDatabase);
}

class FolderMetastore final : public Metastore {
 public:
  FolderMetastore(std::string folder, FileSystemPtr files)
      : folder_(std::move(folder)), files_(std::move(files)) {}

  std::vector<std::string> databases() override { return {std::string(kDatabase)}; }

  std::optional<DatabaseRecord> findDatabase(const std::string& name) override {
    return name == kDatabase ? std::optional(DatabaseRecord{name, folder_}) : std::nullopt;
  }

  std::vector<std::string> tables(const std::string& database) override {
    std::vector<std::string> names;
    for (const FileEntry& entry : files_->list(folder_)) {
      std::string name(baseName(entry.path));
      if (findTable(database, name)) names.push_back(std::move(name));
    }
    return names;
  }

  std::vector<std::string> views(const std::string& /*database*/) override { return {}; }

  std::optional<TableRecord> findTable(const std::string& database, const std::string& name) override {
    if (database != kDatabase || name.empty() || isHiddenName(name) || escapePathName(name) != name)
      return std::nullopt;
    TableRecord table{.database = database, .name = name, .storage = {.location = joinPath(folder_, name)}};
    const std::string path = recordPath(table.storage.location);
    if (!files_->find(path)) return std::nullopt;
    const std::vector<JournalLine> lines = readJournalFile(*files_, path);
    if (lines.empty()) return std::nullopt;
    if (!std::ranges::all_of(lines, [&](const JournalLine& line) { return parseLine(line, table); }) ||
        table.dataColumns.empty())
      fail(ErrorCode::kHiveInvalidMetadata, "File '{}' is damaged", path);
    return table;
  }

  std::vector<std::string> partitionNames(const TableRecord& table) override {
    std::vector<std::string> names{""};
    for (const HiveColumn& key : table.partitionColumns) {
      const std::string start = escapePathName(key.name) + '=';
      for (const std::string& above : std::exchange(names, {})) {
        for (const FileEntry& entry : files_->list(joinPath(table.storage.location, above))) {
          if (entry.isFolder && baseName(entry.path).starts_with(start))
            names.push_back(joinPath(above, baseName(entry.path)));
        }
      }
    }
    std::ranges::sort(names);
    return names;
  }

  std::vector<std::optional<PartitionRecord>> findPartitions(const TableRecord& table,
                                                             std::span<const std::string> names) override {
    std::vector<std::optional<PartitionRecord>> partitions;
    for (const std::string& name : names) {
      PartitionRecord partition{partitionValues(name), table.dataColumns, table.storage};
      partition.storage.location = joinPath(table.storage.location, name);
      partitions.push_back(files_->find(partition.storage.location) ? std::optional(std::move(partition))
                                                                    : std::nullopt);
    }
    return partitions;
  }

  void createDatabase(const DatabaseRecord& /*database*/) override { refuseSchemas(); }
  void dropDatabase(const std::string& /*name*/) override { refuseSchemas(); }
  void renameDatabase(const std::string& /*name*/, const std::string& /*newName*/) override {
    refuseSchemas();
  }

  void createTable(const TableRecord& table) override {
    files_->makeFolder(journalFolder(table.storage.location));
    files_->publish(recordPath(table.storage.location), recordText(table), IfExists::kFail);
  }

  void replaceTable(const TableRecord& table) override {
    files_->publish(recordPath(table.storage.location), recordText(table), IfExists::kReplace);
  }

  void renameTable(const TableRecord& table, const std::string& /*newDatabase*/,
                   const std::string& newName) override {
    files_->rename(table.storage.location, joinPath(folder_, newName), IfExists::kFail);
  }

  void dropTable(const TableRecord& table) override { files_->remove(recordPath(table.storage.location)); }

  // Whoever makes or removes the folder has done these.
  void dropPartition(const TableRecord& /*table*/, const std::string& /*name*/) override {}
  void addPartitions(const TableRecord& /*table*/, std::span<const PartitionRecord> /*partitions*/) override {
  }
  void replacePartition(const TableRecord& /*table*/, const PartitionRecord& /*partition*/) override {}

 private:
  std::string folder_;
  FileSystemPtr files_;
};

}  // namespace

std::unique_ptr<Metastore> makeFolderMetastore(std::string folder, FileSystemPtr files) {
  return std::make_unique<FolderMetastore>(std::move(folder), std::move(files));
}

}  // namespace rubato::hive
