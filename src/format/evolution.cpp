#include "format/evolution.h"

#include "base/text.h"
#include "function/nested/nested_vectors.h"
#include "vector/vector_builder.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

[[noreturn]] void failMismatch(std::string_view column, const Type& stored, const Type& wanted) {
  fail(ErrorCode::kHivePartitionSchemaMismatch, "column '{}' is {} in the file, but {} in the table", column,
       stored, wanted);
}

// The child of the stored type that holds one of the wanted type, which is of the same kind.
std::optional<size_t> matchChild(const Type& stored, const Type& wanted, size_t child, bool byName) {
  if (!byName || !stored.is(TypeKind::kRow)) {
    return child < stored.children().size() ? std::optional(child) : std::nullopt;
  }
  const std::span names = stored.fieldNames();
  const std::string& name = wanted.fieldNames()[child];
  if (child < names.size() && names[child] == name) return child;
  auto found = std::ranges::find(names, name);
  if (found == names.end()) found = std::ranges::find(names, asciiLower(name), asciiLower);
  return found == names.end() ? std::nullopt : std::optional<size_t>(found - names.begin());
}

// Writers that annotate nothing store text as binary and dates as integers.
std::optional<Type> relabeling(const Type& stored, const Type& wanted) {
  if (stored.is(TypeKind::kVarbinary) && wanted.isText()) return Type::varchar();
  if (stored.is(TypeKind::kVarchar) && wanted.is(TypeKind::kVarbinary)) return wanted;
  if (stored.is(TypeKind::kInteger) && wanted.is(TypeKind::kDate)) return wanted;
  return std::nullopt;
}

}  // namespace

StoredField locateField(const TableFile& file, const FieldSpec& field) {
  const ColumnSource& source = file.columns[field.index];
  if (const Value* value = std::get_if<Value>(&source)) {
    invariant(field.path.empty() || value->isNull(), "a nested column's only constant is NULL");
    return {field.path.empty() ? *value : Value::null(field.type)};
  }
  const size_t index = std::get<size_t>(source);
  const ColumnSchema& column = file.data.footer->columns()[index];
  StoredField stored{
      .columnName = column.name, .number = index, .numberedType = column.type, .type = column.type};
  Type wanted = field.columnType;
  for (const size_t step : field.path) {
    // Reading it gives NULLs, or the reason why it cannot be read.
    if (stored.type.is(TypeKind::kUnknown)) break;
    if (stored.type.kind() != wanted.kind()) failMismatch(column.name, column.type, field.columnType);
    const std::optional<size_t> match = matchChild(stored.type, wanted, step, file.options.fieldsByName);
    if (!match) return {Value::null(field.type)};
    stored.path.push_back(*match);
    stored.type = Type(stored.type.children()[*match]);
    wanted = Type(wanted.children()[step]);
  }
  if (stored.path.empty()) return stored;
  if (const std::optional<size_t> number = file.data.footer->fieldNumber(index, stored.path)) {
    stored.number = *number;
    stored.numberedType = stored.type;
    stored.path.clear();
  }
  return stored;
}

TypeAdapter::TypeAdapter(const Type& stored, const Type& wanted, const Subfields& used, Context context)
    : wanted_(wanted), storedParts_(stored == wanted ? used : Subfields::all()) {
  if (stored == wanted) return;
  if (!wanted.isNested() || stored.kind() != wanted.kind()) {
    adaptScalar(stored, context);
    return;
  }
  storedParts_ = Subfields::nullness();
  if (!stored.is(TypeKind::kRow)) adaptElements(stored, used);
  adaptChildren(stored, used, context);
}

void TypeAdapter::adaptChildren(const Type& stored, const Subfields& used, Context context) {
  storedParts_.children.resize(stored.children().size());
  for (size_t i = 0; i < wanted_.children().size(); ++i) {
    const Type& type = wanted_.children()[i];
    Child& child = children_.emplace_back(Child{NullFiller(type)});
    const std::optional<size_t> source = matchChild(stored, wanted_, i, context.fieldsByName);
    if (!source || !used.child(i).isUsed()) continue;
    child.source = *source;
    child.adapter = std::make_unique<TypeAdapter>(stored.children()[*source], type, used.child(i), context);
    storedParts_.children[*source].add(child.adapter->storedParts());
  }
}

void TypeAdapter::adaptElements(const Type& stored, const Subfields& used) {
  storedParts_.everyElement = used.hasEveryElement();
  storedParts_.firstElements = used.firstElements;
  for (const Value& key : used.keys) {
    const Type& type = stored.children()[0];
    const std::optional<Value> storedKey = storedFormOf(key, type);
    if (storedKey) storedParts_.keys.push_back(*storedKey);
    storedParts_.everyElement |= !storedKey;
  }
}

void TypeAdapter::adaptScalar(const Type& stored, Context context) {
  relabeled_ = relabeling(stored, wanted_);
  const Column column{.type = relabeled_.value_or(stored)};
  if (column.type == wanted_) return;
  // What a file holds does not depend on who reads it.
  const SessionTimeScope inUtc({});
  ExprPtr cast;
  try {
    cast = makeCast(makeColumn(column), wanted_);
  } catch (const Error&) {
    failMismatch(context.columnName, stored, wanted_);
  }
  cast_.emplace(std::span(&cast, 1), std::span(&column, 1));
}

VectorPtr TypeAdapter::apply(const VectorPtr& stored) {
  if (stored->size() == 0) return VectorBuilder(wanted_).finish();
  if (children_.empty()) {
    VectorPtr vector = relabeled_ ? retype(stored, *relabeled_) : stored;
    return cast_ ? cast_->evaluate(Batch({vector}, vector->size())).front() : vector;
  }
  const std::vector<VectorPtr>& sources = stored->leaf().children();
  std::vector<VectorPtr> children;
  children.reserve(children_.size());
  for (auto& [filler, source, adapter] : children_) {
    children.push_back(adapter ? adapter->apply(sources[source]) : filler.rows(sources[0]->size()));
  }
  return withChildren(stored, wanted_, std::move(children));
}

std::optional<Value> storedFormOf(const Value& value, const Type& stored) {
  const Type& own = value.type();
  if (own == stored) return value;
  if (own.isInteger() && stored.isInteger()) return Value::ofInteger(stored, value.asInt64());
  // A cast to a shorter varchar makes one value of several.
  const bool isUncut = stored.is(TypeKind::kVarchar)
                           ? own.is(TypeKind::kVarchar) && stored.length() <= own.length()
                           : stored.is(TypeKind::kVarbinary) && own == Type::varchar();
  return isUncut ? std::optional(Value::ofString(stored, value.asString())) : std::nullopt;
}

}  // namespace rubato
