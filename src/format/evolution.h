#pragma once

#include "expr/evaluator.h"
#include "format/file_scan.h"
#include "format/nested_columns.h"

// A file may be older or newer than its table: with other fields, in another order, of other types.
namespace rubato {

// Where one file has the column or field that a scan asks for.
struct StoredField {
  // If set, every row has this value, and the rest means nothing.
  std::optional<Value> constant;
  // Of the file's column, for errors.
  std::string_view columnName;
  // What the footer and its readers know it by or, if there is a path, the column that it is part of.
  size_t number = 0;
  Type numberedType;
  std::vector<size_t> path;
  // In the file.
  Type type;

  bool hasStatistics() const { return !constant && path.empty() && !type.is(TypeKind::kUnknown); }
};

StoredField locateField(const TableFile& file, const FieldSpec& field);

// Turns vectors of a file's type into vectors of the table's. One thread uses it at a time.
class TypeAdapter {
 public:
  struct Context {
    std::string_view columnName;
    bool fieldsByName;
  };

  // Throws HIVE_PARTITION_SCHEMA_MISMATCH if a part that is used has no conversion.
  TypeAdapter(const Type& stored, const Type& wanted, const Subfields& used, Context context);

  // What has to be read of the file's value.
  const Subfields& storedParts() const { return storedParts_; }
  VectorPtr apply(const VectorPtr& stored);

 private:
  // One child of the wanted type: adapted from a stored child, or else NULL.
  struct Child {
    NullFiller filler;
    size_t source = 0;
    std::unique_ptr<TypeAdapter> adapter;
  };

  void adaptChildren(const Type& stored, const Subfields& used, Context context);
  void adaptElements(const Type& stored, const Subfields& used);
  void adaptScalar(const Type& stored, Context context);

  Type wanted_;
  Subfields storedParts_;
  std::vector<Child> children_;
  // The stored bits are first taken for this type, if it is set, and then cast.
  std::optional<Type> relabeled_;
  std::optional<Evaluator> cast_;
};

// The one value of a file's type that is read as this value of the table's; nothing if that is hard to say.
std::optional<Value> storedFormOf(const Value& value, const Type& stored);

}  // namespace rubato
