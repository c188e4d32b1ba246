#include "format/parquet/schema.h"

#include "format/nested_columns.h"

namespace rubato::parquet {
namespace {

using Kind = Annotation::Kind;

struct Mapping {
  Type type;
  Conversion conversion = Conversion::kSame;
};

Mapping mapDecimal(const Annotation& decimal, int32_t maxPrecision, Conversion conversion) {
  if (decimal.precision < 1 || decimal.precision > maxPrecision) return {};
  if (decimal.scale < 0 || decimal.scale > decimal.precision) return {};
  return {Type::decimal(decimal.precision, decimal.scale), conversion};
}

Mapping mapInt32(const Annotation& annotation) {
  switch (annotation.kind) {
    case Kind::kNone:
      return {Type::integer(), Conversion::kInt32};
    case Kind::kSigned:
      if (annotation.precision == 8) return {Type::tinyint(), Conversion::kSmallInteger};
      if (annotation.precision == 16) return {Type::smallint(), Conversion::kSmallInteger};
      return {Type::integer(), Conversion::kInt32};
    case Kind::kUnsigned:
      if (annotation.precision == 8) return {Type::smallint(), Conversion::kSmallInteger};
      if (annotation.precision == 16) return {Type::integer(), Conversion::kInt32};
      return {Type::bigint(), Conversion::kUnsigned32};
    case Kind::kDate:
      return {Type::date(), Conversion::kInt32};
    case Kind::kTime:
      return annotation.precision == 3 ? Mapping{Type::time(3), Conversion::kTime} : Mapping{};
    case Kind::kDecimal:
      return mapDecimal(annotation, Type::kMaxShortDecimalPrecision, Conversion::kInt32);
    default:
      return {};
  }
}

Mapping mapInt64(const Annotation& annotation) {
  const bool hasUnit = annotation.precision == 3 || annotation.precision == 6 || annotation.precision == 9;
  switch (annotation.kind) {
    case Kind::kNone:
    case Kind::kSigned:
      return {Type::bigint()};
    case Kind::kUnsigned:
      return {Type::decimal(20, 0), Conversion::kUnsigned64};
    case Kind::kDecimal:
      return mapDecimal(annotation, Type::kMaxShortDecimalPrecision, Conversion::kSame);
    case Kind::kTime:
      return hasUnit ? Mapping{Type::time(annotation.precision), Conversion::kTime} : Mapping{};
    case Kind::kInstant:
      return hasUnit ? Mapping{Type::timestampWithZone(annotation.precision), Conversion::kInstant}
                     : Mapping{};
    case Kind::kTimestamp:
      if (annotation.precision == 3) return {Type::timestamp(3), Conversion::kMilliseconds};
      if (annotation.precision == 6) return {Type::timestamp(6)};
      if (annotation.precision == 9) return {Type::timestamp(9), Conversion::kNanoseconds};
      return {};
    default:
      return {};
  }
}

Mapping mapBytes(const Annotation& annotation, uint32_t width) {
  switch (annotation.kind) {
    case Kind::kNone:
      return {Type::varbinary(), Conversion::kString};
    case Kind::kText:
      return {Type::varchar(), Conversion::kString};
    case Kind::kDecimal:
      return mapDecimal(annotation, Type::kMaxDecimalPrecision, Conversion::kBigEndian);
    case Kind::kUuid:
      return width == 16 ? Mapping{Type::uuid(), Conversion::kUuid} : Mapping{};
    case Kind::kFloat16:
      return width == 2 ? Mapping{Type::real(), Conversion::kFloat16} : Mapping{};
    default:
      return {};
  }
}

void mapStored(const SchemaElement& element, FileColumn& column) {
  const auto set = [&](uint32_t width, Mapping mapping) {
    column.storedWidth = width;
    column.type = std::move(mapping.type);
    column.conversion = mapping.conversion;
  };
  column.stored = *element.type;
  switch (column.stored) {
    case StoredType::kBoolean:
      return set(1, {Type::boolean()});
    case StoredType::kInt32:
      return set(4, mapInt32(element.annotation));
    case StoredType::kInt64:
      return set(8, mapInt64(element.annotation));
    case StoredType::kInt96:
      return set(12, {Type::timestamp(9), Conversion::kInt96});
    case StoredType::kFloat:
      return set(4, {Type::real(), Conversion::kFloat});
    case StoredType::kDouble:
      return set(8, {Type::doublePrecision()});
    case StoredType::kByteArray:
      return set(0, mapBytes(element.annotation, 0));
    case StoredType::kFixedBytes:
      require(element.typeLength > 0, "a column of fixed length has no length");
      return set(element.typeLength, mapBytes(element.annotation, element.typeLength));
  }
}

void mapLeaf(const SchemaElement& element, FileColumn& column) {
  mapStored(element, column);
  if (element.annotation.kind == Kind::kAlwaysNull) {
    column.type = Type::unknown();
    column.conversion = Conversion::kNothing;
  } else if (column.type.is(TypeKind::kUnknown)) {
    column.problem = kUnsupportedType;
  }
}

bool isLeaf(const SchemaElement& element) { return element.children == 0 && element.type; }
bool isRepeated(const SchemaElement& element) { return element.repetition == Repetition::kRepeated; }

// Turns the groups of one column into rows, arrays and maps.
class ColumnInterpreter {
 public:
  // The elements are one whole tree.
  ColumnInterpreter(std::span<const SchemaElement> elements, size_t firstLeaf, FileSchema& schema)
      : next_(elements.data()), nextLeaf_(firstLeaf), schema_(schema) {}

  // Nothing if it is nested too deeply.
  std::optional<FileColumn> run() {
    FileColumn column = field({});
    return tooDeep_ ? std::nullopt : std::optional(std::move(column));
  }

 private:
  struct Place {
    uint8_t repetitionLevel = 0;
    uint8_t slotLevel = 0;
    uint8_t valueLevel = 0;
    uint32_t depth = 0;

    Place ofField() const { return {repetitionLevel, slotLevel, valueLevel, depth + 1}; }
    Place ofElement() const {
      const auto level = static_cast<uint8_t>(valueLevel + 1);
      return {static_cast<uint8_t>(repetitionLevel + 1), level, level, depth + 1};
    }
  };

  FileColumn begin(std::string_view name, Place place) {
    tooDeep_ |= place.depth > kMaxTypeDepth;
    return {.name = name,
            .leaf = nextLeaf_,
            .optional = place.valueLevel > place.slotLevel,
            .repetitionLevel = place.repetitionLevel,
            .slotLevel = place.slotLevel,
            .valueLevel = place.valueLevel,
            .isTopLevel = place.depth == 0};
  }

  void adopt(FileColumn& parent, FileColumn child) {
    parent.children.push_back(schema_.nodes.size());
    schema_.nodes.push_back(std::move(child));
  }

  FileColumn finish(FileColumn column, TypeKind kind) {
    column.leafCount = nextLeaf_ - column.leaf;
    if (column.leafCount == 0 || tooDeep_) {
      column.problem = kUnsupportedType;
      return column;
    }
    std::vector<Type> types;
    std::vector<std::string> names;
    for (const size_t child : column.children) {
      types.push_back(schema_.nodes[child].type);
      names.emplace_back(schema_.nodes[child].name);
    }
    column.type = kind == TypeKind::kRow   ? Type::row(std::move(types), std::move(names))
                  : kind == TypeKind::kMap ? Type::map(types[0], types[1])
                                           : Type::array(types[0]);
    return column;
  }

  // A repeated field that no list or map claims is a list of its own, which is never NULL.
  FileColumn field(Place place) {
    if (!isRepeated(*next_)) {
      place.valueLevel += next_->repetition == Repetition::kOptional;
      return content(place);
    }
    FileColumn list = begin(next_->name, place);
    adopt(list, content(place.ofElement()));
    return finish(std::move(list), TypeKind::kArray);
  }

  // The next element, whatever its repetition.
  FileColumn content(Place place) {
    const SchemaElement& element = *next_;
    FileColumn column = begin(element.name, place);
    if (tooDeep_) return column;
    ++next_;
    if (isLeaf(element)) {
      mapLeaf(element, column);
      column.leafCount = 1;
      ++nextLeaf_;
      return column;
    }
    const Kind kind = element.children == 1 && isRepeated(*next_) ? element.annotation.kind : Kind::kNone;
    if (kind == Kind::kMap && (next_->children == 1 || next_->children == 2)) {
      // A map without values is the list of its keys.
      const int32_t parts = next_++->children;
      addFields(column, parts, place.ofElement());
      return finish(std::move(column), parts == 2 ? TypeKind::kMap : TypeKind::kArray);
    }
    if (kind == Kind::kList) {
      const bool wrapped = wrapsElement(element.name);
      next_ += wrapped;
      adopt(column, wrapped ? field(place.ofElement()) : content(place.ofElement()));
      return finish(std::move(column), TypeKind::kArray);
    }
    addFields(column, element.children, place.ofField());
    return finish(std::move(column), TypeKind::kRow);
  }

  void addFields(FileColumn& parent, int32_t count, Place place) {
    for (int32_t i = 0; i < count && !tooDeep_; ++i) adopt(parent, field(place));
  }

  // Whether the repeated field of a list is a group around the element, as it is today. In older layouts
  // it is the element.
  bool wrapsElement(std::string_view list) const {
    return next_->children == 1 && !isRepeated(next_[1]) && next_->name != "array" &&
           next_->name != std::string(list) + "_tuple";
  }

  const SchemaElement* next_;
  size_t nextLeaf_;
  FileSchema& schema_;
  bool tooDeep_ = false;
};

}  // namespace

FileSchema interpretSchema(std::span<const SchemaElement> elements) {
  constexpr const char* kNotWhole = "the schema is not a whole tree";
  require(elements[0].children >= 0 && elements[0].children < std::ssize(elements), kNotWhole);
  FileSchema schema{.columnCount = static_cast<size_t>(elements[0].children)};
  schema.nodes.resize(schema.columnCount);
  size_t next = 1;
  for (size_t index = 0; index < schema.columnCount; ++index) {
    const size_t top = next;
    const size_t firstLeaf = schema.leaves;
    for (int64_t unvisited = 1; unvisited > 0; ++next) {
      require(next < elements.size() && elements[next].children >= 0, kNotWhole);
      unvisited += elements[next].children - 1;
      schema.leaves += isLeaf(elements[next]);
    }
    std::optional<FileColumn> column =
        ColumnInterpreter(elements.subspan(top, next - top), firstLeaf, schema).run();
    schema.nodes[index] =
        std::move(column).value_or(FileColumn{.name = elements[top].name, .problem = kTooDeep});
  }
  require(next == elements.size(), "the schema is more than one tree");
  return schema;
}

}  // namespace rubato::parquet
