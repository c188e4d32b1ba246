#include "connector/files/column_union.h"

#include <unordered_map>

#include "base/text.h"
#include "type/coercion.h"

namespace rubato {
namespace {

std::optional<Type> widened(const Type& a, const Type& b);

// Fields are matched by name, as columns are.
std::optional<Type> unitedRow(const Type& a, const Type& b) {
  std::vector<Type> types(a.children().begin(), a.children().end());
  std::vector<std::string> names(a.fieldNames().begin(), a.fieldNames().end());
  std::unordered_map<std::string, size_t> positions;
  for (size_t i = 0; i < names.size(); ++i) positions.emplace(asciiLower(names[i]), i);
  for (size_t i = 0; i < b.children().size(); ++i) {
    const auto found = positions.find(asciiLower(b.fieldNames()[i]));
    if (found == positions.end()) {
      types.push_back(b.children()[i]);
      names.push_back(b.fieldNames()[i]);
    } else if (const std::optional<Type> field = widened(types[found->second], b.children()[i])) {
      types[found->second] = *field;
    } else {
      return std::nullopt;
    }
  }
  return Type::row(std::move(types), std::move(names));
}

std::optional<Type> widenedCollection(const Type& a, const Type& b) {
  const std::optional<Type> first = widened(a.children().front(), b.children().front());
  if (a.is(TypeKind::kArray)) return first ? std::optional(Type::array(*first)) : std::nullopt;
  const std::optional<Type> values = widened(a.children().back(), b.children().back());
  return first && values ? std::optional(Type::map(*first, *values)) : std::nullopt;
}

// The type that holds every value of both unchanged, as a column's does when it is widened over time.
std::optional<Type> widened(const Type& a, const Type& b) {
  if (a == b) return a;
  if (a.isNested() && a.kind() == b.kind())
    return a.is(TypeKind::kRow) ? unitedRow(a, b) : widenedCollection(a, b);
  const auto isExactNumber = [](const Type& type) { return type.isNumeric() && !type.isFloating(); };
  const bool related = a.is(TypeKind::kUnknown) || b.is(TypeKind::kUnknown) || a.kind() == b.kind() ||
                       (a.isFloating() && b.isFloating()) || (isExactNumber(a) && isExactNumber(b));
  return related ? commonSupertype(a, b) : std::nullopt;
}

class ColumnUnion {
 public:
  explicit ColumnUnion(std::span<const ColumnSchema> keys) : keys_(keys) {}

  void add(const KnownFile& file, bool byPosition) {
    for (size_t i = 0; i < file.columns().size(); ++i) {
      const ColumnSchema& column = file.columns()[i];
      if (std::ranges::count(keys_, column.name, &ColumnSchema::name) > 0) continue;
      const size_t position = byPosition ? std::min(i, columns_.size())
                                         : positions_.try_emplace(column.name, columns_.size()).first->second;
      if (position == columns_.size()) {
        columns_.push_back(column);
        seen_.push_back({&file, &file});
      } else {
        merge(position, column, file);
      }
    }
  }

  std::vector<ColumnSchema> take() { return std::move(columns_); }

 private:
  struct Seen {
    const KnownFile* typedBy;
    const KnownFile* lastIn;
  };

  void merge(size_t position, const ColumnSchema& column, const KnownFile& file) {
    Seen& seen = seen_[position];
    if (std::exchange(seen.lastIn, &file) == &file) {
      fail(ErrorCode::kHiveInvalidMetadata, "File '{}' has two columns named '{}', ignoring case",
           file.data().path, column.name);
    }
    Type& type = columns_[position].type;
    const std::optional<Type> common = widened(type, column.type);
    if (!common) {
      fail(ErrorCode::kHivePartitionSchemaMismatch, "Column '{}' is {} in '{}' but {} in '{}'",
           columns_[position].name, type, seen.typedBy->data().path, column.type, file.data().path);
    }
    if (*common != type) seen.typedBy = &file;
    type = *common;
  }

  std::span<const ColumnSchema> keys_;
  std::vector<ColumnSchema> columns_;
  std::vector<Seen> seen_;
  std::unordered_map<std::string_view, size_t> positions_;
};

std::optional<size_t> findColumn(const KnownFile& file, const std::string& name, size_t position) {
  const std::vector<ColumnSchema>& stored = file.columns();
  if (position < stored.size() && (stored[position].name == name || file.lacksColumnNames())) return position;
  const auto found = std::ranges::find(stored, name, &ColumnSchema::name);
  return found == stored.end() ? std::nullopt : std::optional<size_t>(found - stored.begin());
}

}  // namespace

std::vector<ColumnSchema> uniteColumns(std::span<const KnownFilePtr> files,
                                       std::span<const ColumnSchema> keys) {
  ColumnUnion all(keys);
  for (const bool byPosition : {false, true}) {
    for (const KnownFilePtr& file : files) {
      if (file->lacksColumnNames() == byPosition) all.add(*file, byPosition);
    }
  }
  return all.take();
}

ColumnSource sourceInUnion(const KnownFile& file, const ColumnSchema& column, size_t position) {
  const std::optional<size_t> found = findColumn(file, column.name, position);
  if (!found) return Value::null(column.type);
  const Type& stored = file.columns()[*found].type;
  if (widened(column.type, stored) != column.type) {
    fail(
        ErrorCode::kHivePartitionSchemaMismatch,
        "Column '{}' is {} in '{}', but {} by the table's first and last partitions. A path that ends in /** "
        "takes the types from all files",
        column.name, stored, file.data().path, column.type);
  }
  return *found;
}

}  // namespace rubato
