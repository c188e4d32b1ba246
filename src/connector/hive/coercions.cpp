#include "connector/hive/coercions.h"

#include <cmath>

#include "base/text.h"
#include "connector/hive/partition_names.h"
#include "function/nested/nested_vectors.h"
#include "type/decimal.h"
#include "type/value_text.h"
#include "vector/vector_builder.h"
#include "vector/vector_ops.h"

namespace rubato::hive {
namespace {

using enum TypeKind;

bool canCoerceScalar(const Type& from, const Type& to) {
  if (from.is(kVarchar))
    return to.is(kVarchar) || to.isInteger() || to.is(kDouble) || to.is(kDate) || to.is(kTimestamp);
  if (from.is(kChar)) return to.is(kChar);
  if (to.is(kVarchar))
    return from.is(kBoolean) || from.is(kTimestamp) || (from.isNumeric() && !from.is(kReal));
  if (from.is(kTimestamp)) return to.is(kDate);
  // Hive allows integers to become decimals, and so does Trino after 434.
  if (from.isInteger())
    return (to.isInteger() && to.kind() > from.kind()) || to.is(kDouble) || to.is(kDecimal);
  return from.isFloating() ? to.isFloating() || to.is(kDecimal) : from.is(kDecimal) && to.isNumeric();
}

bool differsFromCast(const Type& from, const Type& to) {
  if (to.is(kVarchar)) return from.is(kBoolean) || from.is(kDouble) || from.is(kTimestamp);
  return (from.is(kVarchar) && (to.isInteger() || to.is(kDouble))) || (from.is(kDecimal) && to.isInteger());
}

bool isStoredAlike(const Type& a, const Type& b) {
  const auto isBytes = [](const Type& type) { return type.isText() || type.is(kVarbinary); };
  const auto isTimestamp = [](const Type& type) {
    return type.is(kTimestamp) || type.is(kTimestampWithZone);
  };
  return (a.isInteger() && b.isInteger()) || (a.is(kInteger) && b.is(kDate)) || (isBytes(a) && isBytes(b)) ||
         (isTimestamp(a) && isTimestamp(b));
}

// The stored type of a part of `wanted`; null for a field that the file lacks.
const Type* storedPart(const Type& stored, const Type& wanted, size_t part) {
  if (!wanted.is(kRow)) return &stored.children()[part];
  const auto found = std::ranges::find(stored.fieldNames(), wanted.fieldNames()[part], asciiLower);
  return found == stored.fieldNames().end() ? nullptr
                                            : &stored.children()[found - stored.fieldNames().begin()];
}

Value integerOrNull(const Type& type, std::optional<Int128> number) {
  const bool fits = number && *number >= INT64_MIN && *number <= INT64_MAX &&
                    fitsInteger(type, static_cast<int64_t>(*number));
  return fits ? Value::ofInteger(type, *number) : Value::null(type);
}

Value textOf(const Value& value, const Type& type, bool nanIsNull) {
  const Type& from = value.type();
  if (from.is(kDouble) && nanIsNull && std::isnan(value.asDouble())) return Value::null(type);
  const std::string text =
      from.is(kBoolean) ? (value.asBool() ? "TRUE" : "FALSE") : partitionValueText(value);
  const size_t kept = bytesOfCodePoints(text, type.length());
  if (kept < text.size() && (from.is(kBoolean) || from.is(kDouble))) {
    fail(ErrorCode::kInvalidArguments, "Varchar representation of {} exceeds {} bounds", text, type);
  }
  return Value::ofString(type, text.substr(0, kept));
}

Value coerceScalar(const Value& value, const Type& type, bool nanIsNull) {
  if (value.isNull()) return Value::null(type);
  if (type.is(kVarchar)) return textOf(value, type, nanIsNull);
  if (value.type().is(kDecimal))
    return integerOrNull(type, value.asInt128() / kPowersOfTen[value.type().scale()]);
  const std::string& text = value.asString();
  if (type.isInteger())
    return integerOrNull(type, trimBlanks(text) == text ? parseInteger(text) : std::nullopt);
  const std::optional<double> number = parseFloating(text, type);
  return number && !(nanIsNull && std::isnan(*number)) ? Value::ofDouble(type, *number) : Value::null(type);
}

// The stored type, with the wanted one wherever Hive's rule applies. The scan core casts the rest.
Type coercedType(const Type& stored, const Type& wanted) {
  if (!stored.isNested()) return differsFromCast(stored, wanted) ? wanted : stored;
  std::vector<Type> parts(stored.children().begin(), stored.children().end());
  for (size_t i = 0; i < wanted.children().size(); ++i) {
    if (const Type* part = storedPart(stored, wanted, i)) {
      parts[part - stored.children().data()] = coercedType(*part, wanted.children()[i]);
    }
  }
  if (stored.is(kRow))
    return Type::row(std::move(parts), {stored.fieldNames().begin(), stored.fieldNames().end()});
  return stored.is(kArray) ? Type::array(parts[0]) : Type::map(parts[0], parts[1]);
}

VectorPtr coerce(const VectorPtr& vector, const Type& type, bool nanIsNull) {
  if (vector->type() == type) return vector;
  if (!type.isNested()) {
    VectorBuilder builder(type);
    for (uint32_t row = 0; row < vector->size(); ++row)
      builder.append(coerceScalar(vector->valueAt(row), type, nanIsNull));
    return builder.finish();
  }
  const VectorPtr flat = flatten(vector);
  std::vector<VectorPtr> parts;
  for (const VectorPtr& part : flat->children())
    parts.push_back(coerce(part, type.children()[parts.size()], nanIsNull));
  if (type.is(kMap) && parts[0] != flat->children()[0] && parts[0]->mayHaveNulls()) {
    fail(ErrorCode::kInvalidCastArgument, "A map's key cannot be read as {}", type.children()[0]);
  }
  return withChildren(flat, type, std::move(parts));
}

class CoercingReader final : public ColumnReader {
 public:
  CoercingReader(std::unique_ptr<ColumnReader> stored, Type type, bool nanIsNull)
      : stored_(std::move(stored)), type_(std::move(type)), nanIsNull_(nanIsNull) {}

  VectorPtr read(uint64_t firstRow, const uint32_t* rows, uint32_t count) override {
    return coerce(stored_->read(firstRow, rows, count), type_, nanIsNull_);
  }

 private:
  std::unique_ptr<ColumnReader> stored_;
  Type type_;
  bool nanIsNull_;
};

// It says nothing about the values of the changed columns, as the file's statistics do not hold for them.
class CoercedFooter final : public FileFooter {
 public:
  CoercedFooter(FileFooterPtr stored, const std::unordered_map<size_t, Type>& types, bool nanIsNull)
      : stored_(std::move(stored)), columns_(stored_->columns()), nanIsNull_(nanIsNull) {
    for (const auto& [column, type] : types) columns_[column].type = coercedType(columns_[column].type, type);
  }

  const std::vector<ColumnSchema>& columns() const override { return columns_; }
  std::optional<size_t> fieldNumber(size_t column, std::span<const size_t> path) const override {
    return isChanged(column) ? std::nullopt : stored_->fieldNumber(column, path);
  }
  size_t groupCount() const override { return stored_->groupCount(); }
  uint64_t groupRows(size_t group) const override { return stored_->groupRows(group); }
  ValueSummary groupSummary(size_t group, size_t column) const override {
    return isChanged(column) ? ValueSummary() : stored_->groupSummary(group, column);
  }
  uint64_t elementsPerRow(size_t group, size_t column) const override {
    return stored_->elementsPerRow(group, column);
  }
  uint64_t seekStride(size_t group) const override { return stored_->seekStride(group); }
  std::unique_ptr<GroupReader> openGroup(size_t group, const InputFile& file) const override {
    return std::make_unique<Group>(*this, stored_->openGroup(group, file));
  }

 private:
  class Group final : public GroupReader {
   public:
    Group(const CoercedFooter& footer, std::unique_ptr<GroupReader> stored)
        : footer_(footer), stored_(std::move(stored)) {}

    std::vector<Zone> zones(size_t column) override {
      return footer_.isChanged(column) ? std::vector<Zone>() : stored_->zones(column);
    }
    std::vector<RowRange> rowsWithout(size_t column, std::span<const Value> values) override {
      return footer_.isChanged(column) ? std::vector<RowRange>() : stored_->rowsWithout(column, values);
    }
    void setOptions(const ReadOptions& options) override { stored_->setOptions(options); }
    std::unique_ptr<ColumnReader> column(const FieldSpec& field) override {
      if (!footer_.isChanged(field.index)) return stored_->column(field);
      return std::make_unique<CoercingReader>(
          stored_->column({.index = field.index, .type = footer_.stored_->columns()[field.index].type}),
          field.type, footer_.nanIsNull_);
    }

   private:
    const CoercedFooter& footer_;
    std::unique_ptr<GroupReader> stored_;
  };

  bool isChanged(size_t column) const {
    return column < columns_.size() && columns_[column].type != stored_->columns()[column].type;
  }

  FileFooterPtr stored_;
  std::vector<ColumnSchema> columns_;
  bool nanIsNull_;
};

}  // namespace

bool canCoercePartition(const Type& from, const Type& to) {
  if (from == to) return true;
  if (!from.isNested()) return canCoerceScalar(from, to);
  if (from.kind() != to.kind()) return false;
  // Fields may only be added or dropped at the end.
  for (size_t i = 0; i < std::min(from.children().size(), to.children().size()); ++i) {
    if (from.is(kRow) && from.fieldNames()[i] != to.fieldNames()[i]) return false;
    if (!canCoercePartition(from.children()[i], to.children()[i])) return false;
  }
  return true;
}

Conversion conversionOf(const Type& stored, const Type& wanted) {
  if (stored == wanted || stored.is(kUnknown)) return Conversion::kCast;
  if (!stored.isNested()) {
    if (differsFromCast(stored, wanted)) return Conversion::kHive;
    return isStoredAlike(stored, wanted) || canCoerceScalar(stored, wanted) ? Conversion::kCast
                                                                            : Conversion::kImpossible;
  }
  if (stored.kind() != wanted.kind()) return Conversion::kImpossible;
  Conversion whole = Conversion::kCast;
  for (size_t i = 0; i < wanted.children().size(); ++i) {
    const Type* part = storedPart(stored, wanted, i);
    const Conversion conversion = part ? conversionOf(*part, wanted.children()[i]) : Conversion::kCast;
    if (conversion == Conversion::kImpossible) return conversion;
    if (conversion == Conversion::kHive) whole = conversion;
  }
  return whole;
}

FileFooterPtr withHiveCoercions(FileFooterPtr footer, const std::unordered_map<size_t, Type>& types,
                                bool nanIsNull) {
  return std::make_shared<CoercedFooter>(std::move(footer), types, nanIsNull);
}

}  // namespace rubato::hive
