#include "connector/files/file_table.h"

#include <unordered_map>

#include "connector/files/footer_cache.h"
#include "connector/files/partitions.h"
#include "format/file_scan.h"
#include "type/coercion.h"
#include "vector/row_order.h"

namespace rubato {
namespace {

// The type that holds every value of both unchanged, as a column's does when it is widened over time.
std::optional<Type> widened(const Type& a, const Type& b) {
  const auto isExactNumber = [](const Type& type) { return type.isNumeric() && !type.isFloating(); };
  // Nested types coerce by position, which would mix up fields.
  const bool related = a == b || a.is(TypeKind::kUnknown) || b.is(TypeKind::kUnknown) ||
                       (a.kind() == b.kind() && !a.isNested()) || (a.isFloating() && b.isFloating()) ||
                       (isExactNumber(a) && isExactNumber(b));
  return related ? commonSupertype(a, b) : std::nullopt;
}

// Gathers the columns of files by name, in the order in which they first appear.
class ColumnUnion {
 public:
  explicit ColumnUnion(std::span<const PartitionColumn> partitions) : partitions_(partitions) {}

  void add(const KnownFile& file) {
    for (const ColumnSchema& column : file.columns()) {
      if (isPartitionKey(column.name)) continue;
      const auto [entry, isNew] = seen_.try_emplace(column.name, Seen{columns_.size(), &file, &file});
      if (isNew) {
        columns_.push_back(column);
      } else {
        merge(entry->second, column, file);
      }
    }
  }

  std::vector<ColumnSchema> columns() const {
    std::vector<ColumnSchema> all = columns_;
    for (const PartitionColumn& partition : partitions_) all.push_back(partition.schema);
    return all;
  }

  std::vector<ColumnSource> sources(const KnownFile& file, size_t fileNumber) const {
    std::vector<ColumnSource> sources;
    sources.reserve(columns_.size() + partitions_.size());
    for (const ColumnSchema& column : columns_) sources.emplace_back(Value::null(column.type));
    for (size_t i = 0; i < file.columns().size(); ++i) {
      if (const auto found = seen_.find(file.columns()[i].name); found != seen_.end()) {
        sources[found->second.position] = i;
      }
    }
    for (const PartitionColumn& partition : partitions_) sources.emplace_back(partition.values[fileNumber]);
    return sources;
  }

 private:
  struct Seen {
    size_t position;
    const KnownFile* typedBy;
    const KnownFile* lastIn;
  };

  bool isPartitionKey(const std::string& name) const {
    return std::ranges::any_of(partitions_,
                               [&](const auto& partition) { return partition.schema.name == name; });
  }

  void merge(Seen& seen, const ColumnSchema& column, const KnownFile& file) {
    if (std::exchange(seen.lastIn, &file) == &file) {
      fail(ErrorCode::kHiveInvalidMetadata, "File '{}' has two columns named '{}', ignoring case",
           file.data().path, column.name);
    }
    Type& type = columns_[seen.position].type;
    const std::optional<Type> common = widened(type, column.type);
    if (!common) {
      fail(ErrorCode::kHivePartitionSchemaMismatch, "Column '{}' is {} in '{}' but {} in '{}'", column.name,
           type, seen.typedBy->data().path, column.type, file.data().path);
    }
    if (*common != type) seen.typedBy = &file;
    type = *common;
  }

  std::span<const PartitionColumn> partitions_;
  std::vector<ColumnSchema> columns_;
  std::unordered_map<std::string_view, Seen> seen_;
};

class FileTable final : public ConnectorTable {
 public:
  FileTable(TableName name, std::vector<ListedFile> listing)
      : name_(std::move(name)), listing_(std::move(listing)) {
    const std::vector<PartitionColumn> partitions = partitionColumns(listing_);
    ColumnUnion all(partitions);
    for (const ListedFile& file : listing_) {
      all.add(*known_.emplace_back(loadFooter(file)));
      rows_ += known_.back()->rows();
    }
    columns_ = all.columns();
    for (size_t i = 0; i < known_.size(); ++i)
      files_.push_back({known_[i]->data(), all.sources(*known_[i], i)});
  }

  const TableName& name() const override { return name_; }
  const std::vector<ColumnSchema>& columns() const override { return columns_; }
  double estimateRows() const override { return rows_; }
  bool acceptsFilters() const override { return true; }

  std::string version() const override {
    uint64_t hash = 0;
    for (const ListedFile& file : listing_) {
      for (const uint64_t part :
           {uint64_t{std::hash<std::string>()(file.path)}, file.version.size, file.version.inode,
            static_cast<uint64_t>(file.version.modifiedNanos), static_cast<uint64_t>(file.changedNanos)}) {
        hash = hashInt64(hash ^ part);
      }
    }
    return fmt::format("{:016x}", hash);
  }

  ColumnEstimate estimateColumn(size_t index) const override {
    const std::scoped_lock lock(mutex_);
    if (const auto found = estimates_.find(index); found != estimates_.end()) return found->second;
    std::vector<ColumnSummary> parts;
    parts.reserve(files_.size());
    for (size_t file = 0; file < files_.size(); ++file) parts.push_back(summary(file, index));
    const ColumnSummary all = combineSummaries(parts);
    return estimates_[index] = {all.min, all.max, all.distinctValues, rows_ > 0 ? all.nulls / rows_ : 0};
  }

  std::unique_ptr<TableScan> scan(ScanSpec spec, QueryContext& query) const override {
    return scanFiles(files_, std::move(spec), query);
  }

 private:
  ColumnSummary summary(size_t file, size_t column) const {
    const KnownFile& known = *known_[file];
    const ColumnSource& source = files_[file].columns[column];
    if (const Value* value = std::get_if<Value>(&source)) {
      return {known.rows(), value->isNull() ? known.rows() : 0, *value, *value, 1};
    }
    ColumnSummary summary = known.summary(std::get<size_t>(source));
    if (known.columns()[std::get<size_t>(source)].type != columns_[column].type)
      summary.min = summary.max = {};
    return summary;
  }

  TableName name_;
  std::vector<ListedFile> listing_;
  std::vector<KnownFilePtr> known_;
  std::vector<TableFile> files_;
  std::vector<ColumnSchema> columns_;
  double rows_ = 0;
  mutable std::mutex mutex_;
  mutable std::unordered_map<size_t, ColumnEstimate> estimates_;
};

}  // namespace

std::shared_ptr<const ConnectorTable> makeFileTable(TableName name, std::vector<ListedFile> files) {
  return std::make_shared<FileTable>(std::move(name), std::move(files));
}

}  // namespace rubato
