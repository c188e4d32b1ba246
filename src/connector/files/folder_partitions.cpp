#include "connector/files/folder_partitions.h"

#include <set>

#include "base/text.h"
#include "connector/files/listing.h"
#include "connector/hive/partition_names.h"
#include "type/value_text.h"

namespace rubato {
namespace {

// With its '='; empty if the folder is no partition's.
std::string_view keyPrefixOf(std::string_view folder) {
  const size_t equals = folder.find('=');
  return equals == 0 || equals == folder.npos ? "" : folder.substr(0, equals + 1);
}

// Nothing unless the value prints as this very text, so that no two folders come to mean the same.
std::optional<Value> parseExactly(const Type& type, const std::string& text) {
  if (text == hive::kNullPartition) return Value::null(type);
  if (type.isText()) return Value::varchar(text);
  if (type.is(TypeKind::kDate) && text.size() != std::string_view("2024-02-29").size()) return std::nullopt;
  const std::optional<int64_t> number = type.isInteger() ? parseInteger(text) : parseDate(text);
  if (!number) return std::nullopt;
  std::string printed;
  appendIntegerText(printed, type, *number);
  return printed == text ? std::optional(Value::ofInteger(type, *number)) : std::nullopt;
}

std::vector<Value> typedValues(std::span<const std::vector<std::string>> texts, size_t key) {
  for (const Type& type : {Type::bigint(), Type::date(), Type::varchar()}) {
    std::vector<Value> values;
    values.reserve(texts.size());
    for (const std::vector<std::string>& partition : texts) {
      std::optional<Value> value = parseExactly(type, partition[key]);
      if (!value) break;
      values.push_back(std::move(*value));
    }
    if (values.size() == texts.size() && (type.isText() || !std::ranges::all_of(values, &Value::isNull)))
      return values;
  }
  bug("a partition value that is not text");
}

// Goes down a tree of partition folders, a level at a time.
class Descent {
 public:
  Descent(const FileSystem& files, const std::string& folder, const Confinement& confinement)
      : files_(files), root_(joinPath(folder, "")), confinement_(confinement) {}

  std::vector<std::string> run() const {
    std::set<std::string> keys;
    std::vector<std::string> names = {""};
    while (true) {
      std::vector<std::vector<FileEntry>> below(names.size());
      // The first folder that holds anything tells whether there is another level.
      size_t first = 0;
      while (first < names.size() && (below[first] = visibleEntries(names[first])).empty()) ++first;
      if (first == names.size()) return {};
      const FileEntry& model = below[first].front();
      const std::string key(model.isFolder ? keyPrefixOf(baseName(model.path)) : "");
      if (key.empty()) return keys.empty() ? std::vector<std::string>() : names;
      // As in a loop of links.
      if (!keys.insert(key).second) return {};

      forEachFileTask(root_, names.size() - first - 1,
                      [&](size_t i) { below[first + 1 + i] = visibleEntries(names[first + 1 + i]); });
      names.clear();
      for (const std::vector<FileEntry>& entries : below) {
        for (const FileEntry& entry : entries) {
          if (!entry.isFolder || !baseName(entry.path).starts_with(key)) return {};
          names.push_back(entry.path.substr(root_.size()));
        }
      }
    }
  }

 private:
  std::vector<FileEntry> visibleEntries(const std::string& name) const {
    const std::string folder = root_ + name;
    confinement_.check(folder);
    std::vector<FileEntry> entries = files_.listNames(folder);
    checkIsPlainFolder(files_, folder.substr(0, folder.find_last_not_of('/') + 1), entries);
    std::erase_if(entries, [](const FileEntry& entry) { return isHiddenName(baseName(entry.path)); });
    return entries;
  }

  const FileSystem& files_;
  std::string root_;
  const Confinement& confinement_;
};

}  // namespace

std::string partitionNameOfFile(std::string_view relativePath) {
  std::string name;
  for (size_t begin = 0, end = 0; (end = relativePath.find('/', begin)) != relativePath.npos;
       begin = end + 1) {
    const std::string_view folder = relativePath.substr(begin, end - begin);
    if (!keyPrefixOf(folder).empty()) name.append(name.empty() ? "" : "/").append(folder);
  }
  return name;
}

std::vector<std::string> partitionKeysOf(std::string_view name) {
  std::vector<std::string> keys;
  for (size_t begin = 0; begin < name.size(); begin = std::min(name.find('/', begin), name.size()) + 1) {
    keys.push_back(asciiLower(hive::unescapePathName(name.substr(begin, name.find('=', begin) - begin))));
  }
  return keys;
}

std::vector<std::string> findPartitionFolders(const FileSystem& files, const std::string& folder,
                                              const Confinement& confinement) {
  return Descent(files, folder, confinement).run();
}

std::vector<ColumnSchema> inferPartitionKeys(std::span<Partition> partitions) {
  std::vector<std::vector<std::string>> texts;
  texts.reserve(partitions.size());
  for (const Partition& partition : partitions) texts.push_back(hive::partitionValues(partition.name));
  std::vector<ColumnSchema> columns;
  for (const std::string& key : partitionKeysOf(partitions.front().name)) {
    if (std::ranges::count(columns, key, &ColumnSchema::name) > 0) {
      fail(ErrorCode::kHiveInvalidMetadata, "The path '{}' has the partition key '{}' twice",
           partitions.front().name, key);
    }
    std::vector<Value> values = typedValues(texts, columns.size());
    columns.push_back({key, values.front().type()});
    for (size_t i = 0; i < partitions.size(); ++i) partitions[i].keys.push_back(std::move(values[i]));
  }
  return columns;
}

}  // namespace rubato
