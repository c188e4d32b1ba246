#include "connector/files/folder_table.h"

#include <fmt/ranges.h>

#include <climits>

#include "connector/files/column_union.h"
#include "connector/files/folder_partitions.h"
#include "connector/files/listing.h"
#include "connector/hive/write/committed_files.h"
#include "format/text/text_file.h"

namespace rubato {
namespace {

// Up to here, naming a table reads the footers of all its files.
constexpr size_t kFewPartitions = 100;

[[noreturn]] void failKeysDiffer(std::string_view firstName, const std::string& firstPath,
                                 std::string_view name, const std::string& path) {
  fail(ErrorCode::kHivePartitionSchemaMismatch, "The partition keys are [{}] in '{}' but [{}] in '{}'",
       fmt::join(partitionKeysOf(firstName), ", "), firstPath, fmt::join(partitionKeysOf(name), ", "), path);
}

[[noreturn]] void failNoFiles(const std::string& folder) {
  fail(ErrorCode::kHiveFileNotFound, "Folder '{}' holds no data files", folder);
}

using CommittedPtr = std::shared_ptr<const hive::CommittedFiles>;

CommittedPtr committedIn(const std::string& folder) {
  return std::make_shared<hive::CommittedFiles>(defaultFileSystem(), folder);
}

std::vector<FileEntry> onlyCommitted(const hive::CommittedFiles& committed, std::vector<FileEntry> files) {
  std::erase_if(files, [&](const FileEntry& file) { return !committed.includes(file.path); });
  return files;
}

// A footer, or why there is none.
struct LoadedFooter {
  static LoadedFooter of(const FileEntry& file) {
    try {
      return {loadFooter(defaultFileSystem(), file)};
    } catch (const Error& error) {
      if (!isAboutFile(error)) throw;
      return {nullptr, error};
    }
  }

  const KnownFilePtr& get() const {
    if (error) throw Error(*error);
    return file;
  }

  KnownFilePtr file;
  std::optional<Error> error;
};

// Text files are read with the types that suit them all, as a cast could not bring back a leading zero.
void unifyTextFiles(std::span<LoadedFooter> loaded) {
  std::vector<FileFooterPtr> footers;
  footers.reserve(loaded.size());
  for (const LoadedFooter& each : loaded) footers.push_back(each.file ? each.file->data().footer : nullptr);
  agreeOnTextTypes(footers);
  for (size_t i = 0; i < loaded.size(); ++i) {
    if (!footers[i] || footers[i] == loaded[i].file->data().footer) continue;
    DataFile data = loaded[i].file->data();
    data.footer = footers[i];
    loaded[i].file = std::make_shared<const KnownFile>(std::move(data));
  }
}

class FolderPartition final : public PartitionFiles {
 public:
  explicit FolderPartition(const FileTable& table, std::vector<FileEntry> files = {}) : table_(table) {
    files_ = std::move(files);
  }

  void add(FileEntry file, LoadedFooter footer) {
    files_.push_back(std::move(file));
    footers_.push_back(std::move(footer));
  }

  KnownFilePtr footer(size_t file) const override {
    return footers_.empty() ? loadFooter(defaultFileSystem(), files_[file]) : footers_[file].get();
  }

  TableFile describe(const KnownFile& file, std::span<const size_t> columns) const override {
    TableFile described{file.data()};
    described.columns.reserve(columns.size());
    for (const size_t column : columns)
      described.columns.push_back(sourceInUnion(file, table_.columns()[column], column));
    return described;
  }

  uint64_t definitionHash() const override {
    uint64_t hash = 0;
    for (const FileEntry& file : files_) hash += std::hash<std::string>()(textOptionsKey(file.path));
    return hash;
  }

 private:
  const FileTable& table_;
  // For all files or none.
  std::vector<LoadedFooter> footers_;
};

// A table whose files are all known, with their footers.
class ListedTable final : public FileTable {
 public:
  // The part of each path from `rootLength` on lies below the table's folder.
  ListedTable(TableName name, std::vector<FileEntry> files, size_t rootLength) : FileTable(std::move(name)) {
    const std::vector<size_t> partitionOfFile = groupFiles(files, rootLength);
    const std::vector<ColumnSchema> keys = inferPartitionKeys(partitions_);
    std::vector<LoadedFooter> footers(files.size());
    forEachFileTask(files.front().path, files.size(),
                    [&](size_t i) { footers[i] = LoadedFooter::of(files[i]); });
    unifyTextFiles(footers);
    // A bad file fails only the queries that need its partition.
    std::vector<KnownFilePtr> readable;
    for (const LoadedFooter& footer : footers) {
      if (footer.file || partitions_.size() == 1) readable.push_back(footer.get());
    }
    if (readable.empty()) footers.front().get();
    isAllReadable_ = readable.size() == files.size();
    setColumns(uniteColumns(readable, keys), keys, false);
    for (size_t i = 0; i < files.size(); ++i)
      listed_[partitionOfFile[i]]->add(std::move(files[i]), std::move(footers[i]));
  }

  bool isAllReadable() const { return isAllReadable_; }

 private:
  std::vector<size_t> groupFiles(std::span<const FileEntry> files, size_t rootLength) {
    std::unordered_map<std::string, size_t> byName;
    std::vector<size_t> partitionOfFile;
    for (const FileEntry& file : files) {
      const auto [entry, isNew] = byName.try_emplace(
          partitionNameOfFile(std::string_view(file.path).substr(rootLength)), byName.size());
      partitionOfFile.push_back(entry->second);
      if (!isNew) continue;
      partitions_.push_back({entry->first});
      listed_.push_back(std::make_shared<FolderPartition>(*this));
      if (partitionKeysOf(entry->first) != partitionKeysOf(partitions_.front().name)) {
        failKeysDiffer(partitions_.front().name, files.front().path, entry->first, file.path);
      }
    }
    return partitionOfFile;
  }

  std::vector<Partition> findPartitions() const override { return std::move(partitions_); }

  std::vector<PartitionFilesPtr> listPartitions(std::span<const size_t> partitions) const override {
    std::vector<PartitionFilesPtr> files;
    files.reserve(partitions.size());
    for (const size_t partition : partitions) files.push_back(listed_[partition]);
    return files;
  }

  bool hasFewPartitions() const override { return true; }
  size_t footersForEstimates() const override { return std::numeric_limits<size_t>::max(); }

  mutable std::vector<Partition> partitions_;
  std::vector<std::shared_ptr<FolderPartition>> listed_;
  bool isAllReadable_ = false;
};

// A table of many partitions, of which only the names are known.
class ManyPartitionsTable final : public FileTable {
 public:
  ManyPartitionsTable(TableName name, const std::string& folder, std::vector<std::string> names,
                      Confinement confinement, CommittedPtr committed)
      : FileTable(std::move(name)),
        root_(joinPath(folder, "")),
        confinement_(std::move(confinement)),
        committed_(std::move(committed)) {
    found_.reserve(names.size());
    for (std::string& partition : names) found_.push_back({std::move(partition)});
    const std::vector<ColumnSchema> keys = inferPartitionKeys(found_);
    setColumns(uniteColumns(modelFiles(), keys), keys, false);
  }

 private:
  // The first file of the first partition and the last of the last, or else any that can be read.
  std::vector<KnownFilePtr> modelFiles() const {
    std::vector<KnownFilePtr> models;
    std::optional<Error> firstError;
    const auto tryPartition = [&](size_t partition, bool lastFile) {
      const PartitionFilesPtr listed = filesOf({&partition, 1}).front();
      if (listed->files().empty()) return;
      LoadedFooter footer = LoadedFooter::of(lastFile ? listed->files().back() : listed->files().front());
      if (footer.file) models.push_back(std::move(footer.file));
      if (!firstError) firstError = std::move(footer.error);
    };
    const std::vector<size_t> extremes = extremePartitions();
    tryPartition(extremes.front(), false);
    tryPartition(extremes.back(), true);
    for (size_t i = partitions().size(); i > 0 && models.empty(); --i) tryPartition(i - 1, true);
    if (models.empty() && firstError) throw Error(*firstError);
    if (models.empty()) failNoFiles(root_);
    return models;
  }

  std::vector<Partition> findPartitions() const override { return std::move(found_); }

  std::vector<PartitionFilesPtr> listPartitions(std::span<const size_t> wanted) const override {
    const std::vector<Partition>& all = partitions();
    std::vector<PartitionFilesPtr> listed(wanted.size());
    forEachFileTask(root_, wanted.size(), [&](size_t i) { listed[i] = listPartition(all[wanted[i]].name); });
    return listed;
  }

  PartitionFilesPtr listPartition(const std::string& name) const {
    std::vector<FileEntry> files =
        onlyCommitted(*committed_, listFilesBelow(*defaultFileSystem(), root_ + name, confinement_).files);
    for (const FileEntry& file : files) {
      const std::string found = partitionNameOfFile(std::string_view(file.path).substr(root_.size()));
      if (found != name) failKeysDiffer(name, root_, found, file.path);
    }
    return std::make_shared<FolderPartition>(*this, std::move(files));
  }

  bool hasFewPartitions() const override { return false; }
  size_t footersForEstimates() const override { return 0; }

  uint64_t definitionHash() const override {
    std::string text;
    for (const ColumnSchema& column : dataColumns()) text += fmt::format("{} {},", column.name, column.type);
    return std::hash<std::string>()(text);
  }

  std::string root_;
  Confinement confinement_;
  CommittedPtr committed_;
  mutable std::vector<Partition> found_;
};

// Their types depend on every file.
bool holdsTextFiles(const std::string& folder, const Confinement& confinement) {
  return std::ranges::any_of(listFilesBelow(*defaultFileSystem(), folder, confinement).files, isTextFileName,
                             &FileEntry::path);
}

OpenedTable openListed(TableName name, FolderContents contents, size_t rootLength) {
  const auto table = std::make_shared<ListedTable>(std::move(name), contents.files, rootLength);
  // The session says how a text file is read.
  if (!table->isAllReadable() || std::ranges::any_of(contents.files, isTextFileName, &FileEntry::path))
    return {table};
  std::ranges::move(contents.files, std::back_inserter(contents.folders));
  return {table, std::move(contents.folders)};
}

std::vector<std::string> splitPath(std::string_view path) {
  std::vector<std::string> parts;
  for (size_t begin = 0; begin < path.size();) {
    const size_t end = std::min(path.find('/', begin), path.size());
    if (end > begin) parts.emplace_back(path.substr(begin, end - begin));
    begin = end + 1;
  }
  return parts;
}

}  // namespace

OpenedTable openFolderTable(TableName name, const std::string& path, const Confinement& confinement) {
  const FileSystem& fileSystem = *defaultFileSystem();
  confinement.check(path);
  std::optional<FileEntry> entry = path.empty() ? std::nullopt : fileSystem.find(path);
  if (!entry) fail(ErrorCode::kHiveFileNotFound, "File '{}' does not exist", path);
  if (!entry->isFolder) return openListed(std::move(name), {.files = {*entry}}, entry->path.size());
  const CommittedPtr committed = committedIn(path);
  std::vector<std::string> partitions = findPartitionFolders(fileSystem, path, confinement);
  if (partitions.size() > kFewPartitions &&
      !holdsTextFiles(joinPath(path, partitions.front()), confinement)) {
    return {std::make_shared<ManyPartitionsTable>(std::move(name), path, std::move(partitions), confinement,
                                                  committed)};
  }
  FolderContents contents = listFilesBelow(fileSystem, path, confinement);
  const size_t listed = contents.files.size();
  contents.files = onlyCommitted(*committed, std::move(contents.files));
  const bool awaitsCommit = contents.files.size() < listed;
  if (contents.files.empty()) failNoFiles(path);
  contents.folders.push_back(*std::move(entry));
  OpenedTable opened = openListed(std::move(name), std::move(contents), joinPath(path, "").size());
  if (awaitsCommit) opened.basis.clear();
  return opened;
}

std::shared_ptr<const ConnectorTable> openPatternTable(const std::string& pattern,
                                                       const Confinement& confinement) {
  if (pattern.size() >= PATH_MAX || pattern.find('\0') != std::string::npos) {
    fail(ErrorCode::kHiveFileNotFound, "A path must be shorter than {} bytes and hold no NUL", PATH_MAX);
  }
  const FileSystem& fileSystem = *defaultFileSystem();
  const std::string plain = localPath(pattern).value_or(pattern);
  const std::string prefix = confinement.prefixFor(plain);
  const std::string path = prefix + plain;
  const size_t wildcard = path.find_first_of("*?[", prefix.size());
  confinement.check(path);
  if (wildcard == std::string::npos || fileSystem.find(path))
    return openFolderTable({.table = pattern}, path, confinement).table;

  const std::string root = path.substr(0, path.rfind('/', wildcard) + 1);
  const CommittedPtr committed = committedIn(root);
  std::vector<FileEntry> files = onlyCommitted(
      *committed, listFilesBelow(fileSystem, root, confinement, splitPath(path.substr(root.size()))).files);
  if (files.empty()) fail(ErrorCode::kHiveFileNotFound, "No file matches '{}'", pattern);
  return std::make_shared<ListedTable>(TableName{.table = pattern}, std::move(files),
                                       joinPath(root, "").size());
}

}  // namespace rubato
