#include <map>
#include <set>

#include "base/text.h"
#include "connector/connectors.h"
#include "connector/files/file_table.h"

namespace rubato {
namespace {

constexpr std::string_view kSchema = "default";

std::string tableNameOf(const FolderEntry& entry) {
  return asciiLower(entry.isFolder ? entry.name : entry.name.substr(0, entry.name.rfind('.')));
}

class FolderConnector final : public Connector {
 public:
  explicit FolderConnector(const std::string& folder)
      : folder_(folder.ends_with('/') ? folder : folder + '/') {}

  std::vector<std::string> schemas() override { return {std::string(kSchema)}; }

  std::vector<std::string> tables(const std::string& schema) override {
    std::set<std::string> names;
    for (const FolderEntry& entry : entriesOf(schema)) names.insert(tableNameOf(entry));
    return {names.begin(), names.end()};
  }

  std::shared_ptr<const ConnectorTable> findTable(const TableName& name) override {
    std::vector<FolderEntry> entries = entriesOf(name.schema);
    std::erase_if(entries, [&](const FolderEntry& entry) { return tableNameOf(entry) != name.table; });
    return open(name, entries);
  }

  // Reads the folder once, not once for each table.
  void forEachTable(const SchemaName& schema, std::span<const std::string> names,
                    FunctionRef<void(const Table&)> visit) override {
    std::map<std::string, std::vector<FolderEntry>> entries;
    for (const FolderEntry& entry : entriesOf(schema.schema)) entries[tableNameOf(entry)].push_back(entry);
    for (const std::string& name : names) {
      if (const TablePtr table = openIfReadable({schema.catalog, schema.schema, name}, entries[name]))
        visit(*table);
    }
  }

 private:
  TablePtr openIfReadable(const TableName& name, const std::vector<FolderEntry>& entries) const {
    try {
      return open(name, entries);
    } catch (const Error& error) {
      if (errorKind(error.code()) == "INSUFFICIENT_RESOURCES") throw;
      return nullptr;
    }
  }

  std::shared_ptr<const ConnectorTable> open(const TableName& name,
                                             const std::vector<FolderEntry>& entries) const {
    if (entries.empty()) return nullptr;
    const std::string path = folder_ + entries[0].name;
    if (entries.size() > 1) {
      fail(ErrorCode::kAmbiguousName,
           "Table '{}' could be '{}' or '{}'. Rename one, or put its path in single quotes after FROM",
           name.toString(), path, folder_ + entries[1].name);
    }
    return makeFileTable(name, listPath(path));
  }

  std::vector<FolderEntry> entriesOf(const std::string& schema) const {
    if (schema != kSchema) return {};
    std::vector<FolderEntry> entries = readFolder(folder_);
    std::erase_if(entries, [](const FolderEntry& entry) { return isHiddenName(entry.name); });
    return entries;
  }

  std::string folder_;
};

}  // namespace

std::unique_ptr<Connector> makeFolderConnector(const std::string& folder) {
  // Fails now, with the cause, and not at the first query.
  readFolder(folder);
  return std::make_unique<FolderConnector>(folder);
}

std::shared_ptr<const ConnectorTable> openPathTable(const std::string& path, const std::string& root) {
  return makeFileTable({.table = path}, listPattern(path, Confinement(root)));
}

}  // namespace rubato
