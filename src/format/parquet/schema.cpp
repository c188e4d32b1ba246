#include "format/parquet/schema.h"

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
    case Kind::kDecimal:
      return mapDecimal(annotation, Type::kMaxShortDecimalPrecision, Conversion::kInt32);
    default:
      return {};
  }
}

Mapping mapInt64(const Annotation& annotation) {
  switch (annotation.kind) {
    case Kind::kNone:
    case Kind::kSigned:
      return {Type::bigint()};
    case Kind::kUnsigned:
      return {Type::decimal(20, 0), Conversion::kUnsigned64};
    case Kind::kDecimal:
      return mapDecimal(annotation, Type::kMaxShortDecimalPrecision, Conversion::kSame);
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
    case Kind::kFloat16:
      return width == 2 ? Mapping{Type::real(), Conversion::kFloat16} : Mapping{};
    default:
      return {};
  }
}

void mapColumn(const SchemaElement& element, FileColumn& column) {
  const auto set = [&](uint32_t width, Mapping mapping) {
    column.storedWidth = width;
    column.type = std::move(mapping.type);
    column.conversion = mapping.conversion;
  };
  column.stored = *element.type;
  column.optional = element.repetition == Repetition::kOptional;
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

bool isLeaf(const SchemaElement& element) { return element.children == 0 && element.type; }

}  // namespace

FileSchema interpretSchema(std::span<const SchemaElement> elements) {
  FileSchema schema;
  size_t next = 1;
  for (int32_t field = 0; field < elements[0].children; ++field) {
    const size_t top = next;
    FileColumn& column = schema.columns.emplace_back(FileColumn{.leaf = schema.leaves});
    for (int64_t unvisited = 1; unvisited > 0; ++next) {
      require(next < elements.size() && elements[next].children >= 0, "the schema is not a whole tree");
      unvisited += elements[next].children - 1;
      schema.leaves += isLeaf(elements[next]);
    }
    column.name = elements[top].name;
    if (isLeaf(elements[top]) && elements[top].repetition != Repetition::kRepeated) {
      mapColumn(elements[top], column);
    }
  }
  require(next == elements.size(), "the schema is more than one tree");
  return schema;
}

}  // namespace rubato::parquet
