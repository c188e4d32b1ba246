// <root>/.<database>.trinoSchema, <root>/<database>/<table>/.trinoSchema, and the same in each partition's
// folder below that. The file's presence is what makes a database, table or partition exist.
#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "base/error.h"
#include "connector/files/listing.h"
#include "connector/hive/metastores/metastores.h"
#include "connector/hive/partition_names.h"
#include "connector/hive/stored_json.h"

namespace rubato::hive {
namespace {

constexpr std::string_view kSchemaFile = ".trinoSchema";
constexpr std::string_view kPermissionsFolder = ".trinoPermissions";
// Trino reads only files of its own version, unless told otherwise. This is conda-forge's build of 434.
constexpr std::string_view kDefaultWriterVersion = "434-dirty";

bool isStorableName(std::string_view name) {
  constexpr size_t kMaxLength = 128;
  return name.find_first_not_of('.') != name.npos && name.size() <= kMaxLength;
}

std::string folderName(const std::string& name) {
  if (!isStorableName(name))
    fail(ErrorCode::kNotSupported, "A file metastore cannot store the name '{}'", name);
  return escapePathName(name);
}

bool isSameFolder(const std::string& a, const std::string& b) {
  return joinPath(localPath(a).value_or(a), "") == joinPath(localPath(b).value_or(b), "");
}

// Hadoop checks a local file against this one, if it is there.
std::string checksumFileOf(const std::string& path) {
  return joinPath(parentPath(path), fmt::format(".{}.crc", baseName(path)));
}

template <typename Parse>
auto parseFile(const std::string& path, const std::string& text, Parse parse) try {
  return parse(text);
} catch (const Error& error) {
  fail(ErrorCode::kHiveInvalidMetadata, "Cannot read the metastore's file '{}': {}", path, error.message());
}

// Spares parsing a table's file again while its text stays the same.
class ParsedTables {
 public:
  TableRecord parse(const std::string& path, std::string text) {
    constexpr size_t kMaxTables = 1024;
    const std::scoped_lock lock(mutex_);
    if (const auto found = byText_.find(text); found != byText_.end()) return found->second;
    if (byText_.size() == kMaxTables) byText_.clear();
    TableRecord table = parseFile(path, text, parseTableJson);
    return byText_.emplace(std::move(text), std::move(table)).first->second;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, TableRecord> byText_;
};

class FileMetastore final : public Metastore {
 public:
  FileMetastore(std::string root, FileSystemPtr files) : root_(std::move(root)), files_(std::move(files)) {}

  std::vector<std::string> databases() override {
    std::vector<std::string> names;
    for (const FileEntry& entry : files_->listNames(root_)) {
      const std::string_view name = baseName(entry.path);
      if (entry.isFolder || !name.starts_with('.') || !name.substr(1).ends_with(kSchemaFile)) continue;
      names.push_back(unescapePathName(name.substr(1, name.size() - 1 - kSchemaFile.size())));
    }
    std::ranges::sort(names);
    return names;
  }

  std::optional<DatabaseRecord> findDatabase(const std::string& name) override {
    const std::optional<std::string> text =
        isStorableName(name) ? files_->readAll(databaseFile(name)) : std::nullopt;
    if (!text) return std::nullopt;
    DatabaseRecord database = parseFile(databaseFile(name), *text, parseDatabaseJson);
    database.name = name;
    if (database.location.empty()) database.location = databaseFolder(name);
    return database;
  }

  std::vector<std::string> tables(const std::string& database) override {
    if (!isStorableName(database)) return {};
    std::vector<std::string> names;
    for (const FileEntry& entry : files_->listNames(databaseFolder(database))) {
      if (entry.isFolder && !baseName(entry.path).starts_with('.') &&
          files_->find(joinPath(entry.path, kSchemaFile))) {
        names.push_back(unescapePathName(baseName(entry.path)));
      }
    }
    std::ranges::sort(names);
    return names;
  }

  std::vector<std::string> views(const std::string& database) override {
    std::vector<std::string> names = tables(database);
    // Most files need no parsing, so a damaged table does not fail the list.
    std::erase_if(names, [&](const std::string& name) {
      const std::string text =
          files_->readAll(joinPath(tableFolder(database, name), kSchemaFile)).value_or("");
      if (text.find(kVirtualView) == text.npos) return true;
      const std::optional<TableRecord> table = findTable(database, name);
      return !table || !table->isView();
    });
    return names;
  }

  std::optional<TableRecord> findTable(const std::string& database, const std::string& name) override {
    if (!isStorableName(database) || !isStorableName(name)) return std::nullopt;
    const std::string folder = tableFolder(database, name);
    const std::string path = joinPath(folder, kSchemaFile);
    std::optional<std::string> text = files_->readAll(path);
    if (!text) return std::nullopt;
    TableRecord table = parsed_.parse(path, *std::move(text));
    table.database = database;
    table.name = name;
    if (table.storage.location.empty() && !table.isView()) table.storage.location = folder;
    return table;
  }

  std::vector<std::string> partitionNames(const TableRecord& table) override {
    std::vector<std::string> names = partitionFolders(table);
    std::erase_if(names, [&](const std::string& name) { return !files_->find(partitionFile(table, name)); });
    return names;
  }

  std::optional<std::vector<std::string>> candidatePartitionNames(const TableRecord& table) override {
    return partitionFolders(table);
  }

  std::vector<std::optional<PartitionRecord>> findPartitions(const TableRecord& table,
                                                             std::span<const std::string> names) override {
    std::vector<std::optional<PartitionRecord>> partitions(names.size());
    forEachFileTask(root_, names.size(), [&](size_t i) {
      const std::string path = partitionFile(table, names[i]);
      const std::optional<std::string> text = files_->readAll(path);
      if (!text) return;
      PartitionRecord& partition = partitions[i].emplace(parseFile(path, *text, parsePartitionJson));
      partition.values = partitionValues(names[i]);
      if (partition.storage.location.empty()) partition.storage.location = parentPath(path);
    });
    return partitions;
  }

  void createDatabase(const DatabaseRecord& database) override {
    const std::vector<std::string> others = databases();
    const std::string text =
        databaseJson(database, writerVersion(others.empty() ? database.name : others.front()));
    files_->makeFolder(databaseFolder(database.name));
    create(databaseFile(database.name), text, fmt::format("Schema '{}'", database.name));
  }

  void dropDatabase(const std::string& name) override {
    require(databaseFile(name), fmt::format("Schema '{}'", name));
    if (!tables(name).empty()) fail(ErrorCode::kSchemaNotEmpty, "Cannot drop non-empty schema '{}'", name);
    remove(databaseFile(name));
    removeIfEmpty(databaseFolder(name));
  }

  // The new name is taken before the tables move and the old one given up after, so they are never out of
  // sight.
  void renameDatabase(const std::string& name, const std::string& newName) override {
    const std::optional<std::string> text = files_->readAll(databaseFile(name));
    if (!text) fail(ErrorCode::kNotFound, "Schema '{}' does not exist", name);
    create(databaseFile(newName), *text, fmt::format("Schema '{}'", newName));
    try {
      if (files_->find(databaseFolder(name)))
        files_->rename(databaseFolder(name), databaseFolder(newName), IfExists::kFail);
    } catch (const Error&) {
      remove(databaseFile(newName));
      throw;
    }
    remove(databaseFile(name));
  }

  void createTable(const TableRecord& table) override {
    require(databaseFile(table.database), fmt::format("Schema '{}'", table.database));
    const std::string folder = tableFolder(table);
    if (table.isManaged() && !isSameFolder(table.storage.location, folder)) {
      fail(ErrorCode::kHiveMetastoreError,
           "A managed table of a file metastore has to lie in '{}', not in '{}'", folder,
           table.storage.location);
    }
    files_->makeFolder(folder);
    if (table.owner && !files_->find(tableFile(table))) {
      const std::string permissions = joinPath(folder, kPermissionsFolder);
      files_->makeFolder(permissions);
      replace(joinPath(permissions, "user_" + escapePathName(*table.owner)),
              ownerPermissionsJson(*table.owner));
    }
    create(tableFile(table), tableJson(table, writerVersion(table.database)), describe(table));
  }

  void replaceTable(const TableRecord& table) override {
    require(tableFile(table), describe(table));
    replace(tableFile(table), tableJson(table, writerVersion(table.database)));
  }

  void renameTable(const TableRecord& table, const std::string& newDatabase,
                   const std::string& newName) override {
    require(tableFile(table), describe(table));
    require(databaseFile(newDatabase), fmt::format("Schema '{}'", newDatabase));
    if (findTable(newDatabase, newName))
      fail(ErrorCode::kAlreadyExists, "Table '{}.{}' already exists", newDatabase, newName);
    const std::string folder = tableFolder(table);
    if (!table.isManaged() && isSameFolder(table.storage.location, folder)) {
      fail(ErrorCode::kNotSupported,
           "{} is external but lies in the metastore's folder, which a new name would move", describe(table));
    }
    files_->makeFolder(databaseFolder(newDatabase));
    files_->rename(folder, tableFolder(newDatabase, newName), IfExists::kFail);
  }

  void dropTable(const TableRecord& table) override {
    require(tableFile(table), describe(table));
    remove(tableFile(table));
    for (const std::string& name : partitionFolders(table)) removePartition(table, name);
    files_->remove(joinPath(tableFolder(table), kPermissionsFolder));
    removeIfEmpty(tableFolder(table));
  }

  void dropPartition(const TableRecord& table, const std::string& name) override {
    require(partitionFile(table, name), fmt::format("Partition '{}'", name));
    removePartition(table, name);
  }

  void addPartitions(const TableRecord& table, std::span<const PartitionRecord> partitions) override {
    forEachFileTask(root_, partitions.size(), [&](size_t i) {
      const std::string name = partitionName(table.partitionColumns, partitions[i].values);
      const std::string path = partitionFile(table, name);
      files_->makeFolder(parentPath(path));
      create(path, partitionText(table, partitions[i], path), fmt::format("Partition '{}'", name));
    });
  }

  void replacePartition(const TableRecord& table, const PartitionRecord& partition) override {
    const std::string name = partitionName(table.partitionColumns, partition.values);
    const std::string path = partitionFile(table, name);
    require(path, fmt::format("Partition '{}'", name));
    replace(path, partitionText(table, partition, path));
  }

  bool addsPartitionsBeforeTable() const override { return true; }

 private:
  std::string databaseFile(const std::string& name) const {
    return joinPath(root_, fmt::format(".{}{}", folderName(name), kSchemaFile));
  }
  std::string databaseFolder(const std::string& name) const { return joinPath(root_, folderName(name)); }
  std::string tableFolder(const std::string& database, const std::string& name) const {
    return joinPath(databaseFolder(database), folderName(name));
  }
  std::string tableFolder(const TableRecord& table) const { return tableFolder(table.database, table.name); }
  std::string tableFile(const TableRecord& table) const { return joinPath(tableFolder(table), kSchemaFile); }
  std::string partitionFile(const TableRecord& table, const std::string& name) const {
    return fmt::format("{}/{}/{}", tableFolder(table), name, kSchemaFile);
  }

  static std::string describe(const TableRecord& table) {
    return fmt::format("Table '{}.{}'", table.database, table.name);
  }

  static std::string partitionText(const TableRecord& table, const PartitionRecord& partition,
                                   const std::string& path) {
    return partitionJson(partition,
                         !table.isManaged() || !isSameFolder(partition.storage.location, parentPath(path)));
  }

  std::vector<std::string> partitionFolders(const TableRecord& table) const {
    const std::string root = joinPath(tableFolder(table), "");
    std::vector<std::string> names(table.partitionColumns.empty() ? 0 : 1);
    for (const HiveColumn& key : table.partitionColumns) {
      std::vector<std::vector<FileEntry>> below(names.size());
      forEachFileTask(root, names.size(), [&](size_t i) { below[i] = files_->listNames(root + names[i]); });
      const std::string prefix = escapePathName(key.name) + '=';
      names.clear();
      for (const std::vector<FileEntry>& entries : below) {
        for (const FileEntry& entry : entries) {
          if (entry.isFolder && baseName(entry.path).starts_with(prefix))
            names.push_back(entry.path.substr(root.size()));
        }
      }
    }
    if (!std::ranges::is_sorted(names)) std::ranges::sort(names);
    return names;
  }

  // That of the Trino which shares this metastore, as far as it shows.
  std::string writerVersion(const std::string& database) const {
    const std::string found = parseWriterVersion(files_->readAll(databaseFile(database)).value_or(""));
    return found.empty() ? std::string(kDefaultWriterVersion) : found;
  }

  void require(const std::string& path, std::string_view what) const {
    if (!files_->find(path)) fail(ErrorCode::kNotFound, "{} does not exist", what);
  }

  void create(const std::string& path, std::string_view text, std::string_view what) const try {
    files_->publish(path, text, IfExists::kFail);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kHivePathAlreadyExists) throw;
    fail(ErrorCode::kAlreadyExists, "{} already exists", what);
  }

  void replace(const std::string& path, std::string_view text) const {
    files_->remove(checksumFileOf(path));
    files_->publish(path, text, IfExists::kReplace);
  }

  void remove(const std::string& path) const {
    files_->remove(checksumFileOf(path));
    files_->remove(path);
  }

  bool removeIfEmpty(const std::string& folder) const {
    if (!files_->listNames(folder).empty()) return false;
    files_->remove(folder);
    return true;
  }

  void removePartition(const TableRecord& table, const std::string& name) const {
    std::string path = partitionFile(table, name);
    remove(path);
    for (size_t level = 0; level < table.partitionColumns.size(); ++level) {
      path = parentPath(path);
      if (!removeIfEmpty(path)) break;
    }
  }

  std::string root_;
  FileSystemPtr files_;
  ParsedTables parsed_;
};

}  // namespace

std::unique_ptr<Metastore> makeFileMetastore(const CatalogProperties& properties, FileSystemPtr files) {
  properties.ignore({"hive.metastore.user", "hive.metastore.version-compatibility",
                     "hive.metastore.disable-location-checks"});
  return std::make_unique<FileMetastore>(properties.required("hive.metastore.catalog.dir"), std::move(files));
}

}  // namespace rubato::hive
