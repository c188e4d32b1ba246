// Which of Trino's types a PostgreSQL column has, and the SQL that reads it as that type.
#include "connector/postgresql/postgresql.h"

namespace rubato::remote::postgresql {
namespace {

// Lengths and precisions are stored plus this.
constexpr int32_t kModifierBias = 4;
constexpr int32_t kMaxCharLength = 65536;
constexpr int32_t kMaxDimensions = 6;

// A type, and the one that values are cast to so that they arrive in a form that we decode.
struct Mapping {
  Type type;
  std::string_view castTo;
  bool exact = true;
};

std::optional<Mapping> mapNumeric(int32_t modifier, const TypeOptions& options) {
  std::optional<int32_t> scale;
  if (modifier >= kModifierBias) {
    // The scale is a signed number of 11 bits, and may exceed the precision.
    const int32_t digits = (modifier - kModifierBias) >> 16;
    scale = (((modifier - kModifierBias) & 0x7FF) ^ 0x400) - 0x400;
    const int32_t precision = std::max(digits - std::min(*scale, 0), *scale);
    if (precision <= Type::kMaxDecimalPrecision)
      return Mapping{Type::decimal(precision, std::max(*scale, 0))};
  }
  const std::optional<Type> rounded = options.oversizedDecimal(scale);
  return rounded ? std::optional(Mapping{.type = *rounded, .exact = false}) : std::nullopt;
}

std::optional<Mapping> mapPlain(std::string_view name) {
  static const std::map<std::string_view, Mapping> mappings = {
      {"bool", {Type::boolean()}},
      {"bit", {Type::boolean(), "text{1}::boolean", false}},
      {"int2", {Type::smallint()}},
      {"int4", {Type::integer()}},
      {"int8", {Type::bigint()}},
      {"oid", {Type::bigint(), "bigint"}},
      {"float4", {Type::real()}},
      {"float8", {Type::doublePrecision()}},
      {"money", {Type::varchar(), "text"}},
      {"char", {Type::character(1), "bpchar"}},
      {"name", {Type::varchar(), "text"}},
      {"text", {Type::varchar()}},
      {"bytea", {Type::varbinary()}},
      {"date", {Type::date()}},
      {"uuid", {Type::uuid()}},
      {"json", {Type::json(), "", false}},
      {"jsonb", {Type::json(), "text", false}},
  };
  const auto found = mappings.find(name);
  return found == mappings.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Mapping> mapScalar(const StoredType& stored, const TypeOptions& options) {
  const std::string& name = stored.elementName;
  if (stored.isEnum) return Mapping{Type::varchar(), "text"};
  if (name == "hstore") return Mapping{Type::map(Type::varchar(), Type::varchar()), "", false};
  if (!stored.builtIn) return std::nullopt;
  if (name == "numeric") return mapNumeric(stored.modifier, options);
  const int32_t length = stored.modifier < kModifierBias ? Type::kUnbounded : stored.modifier - kModifierBias;
  if (name == "varchar") return Mapping{Type::varchar(length)};
  // As a varchar it keeps the trailing spaces that PostgreSQL ignores.
  if (name == "bpchar" && length > kMaxCharLength) return Mapping{Type::varchar(length), "", false};
  if (name == "bpchar") return Mapping{Type::character(length)};
  const int32_t precision = stored.modifier < 0 ? Type::kMaxShortTimestampPrecision : stored.modifier;
  if (name == "time") return Mapping{Type::time(precision), "", false};
  if (name == "timestamp") return Mapping{Type::timestamp(precision)};
  if (name == "timestamptz") return Mapping{Type::timestampWithZone(precision)};
  return mapPlain(name);
}

// With a cast to `type`, in which {1} marks where else an array needs brackets.
std::string castReading(std::string_view type, bool isArray) {
  if (type.empty()) return "{0}";
  const char* brackets = isArray ? "[]" : "";
  return "{0}::" + fmt::format(fmt::runtime(type), "", brackets) + brackets;
}

// The text that psql would show, which a cast does not always give.
RemoteColumn asText() {
  return {.schema = {.type = Type::varchar()},
          .reading = "(CASE WHEN num_nulls({0}) = 0 THEN format('%s', {0}) END COLLATE \"C\")",
          .collation = kByteCollation};
}

// As in Trino, only booleans, integers, floating-point numbers and text keep their types.
RemoteColumn asJson(const Mapping& element) {
  const Type& type = element.type;
  const bool keepsType =
      type.is(TypeKind::kBoolean) || type.isInteger() || type.isFloating() || type.isText();
  return {.schema = {.type = Type::json()},
          .reading = "to_json(" + castReading(keepsType ? element.castTo : "text", true) + ")",
          .exact = false};
}

std::optional<RemoteColumn> mapArray(const StoredType& stored, const Mapping& element, ArrayMapping arrays) {
  if (arrays == ArrayMapping::kDisabled || element.type.is(TypeKind::kVarbinary)) return std::nullopt;
  if (arrays == ArrayMapping::kAsJson) return asJson(element);
  if (stored.dimensions > kMaxDimensions) return std::nullopt;
  Type type = element.type;
  for (int32_t i = 0; i < stored.dimensions; ++i) type = Type::array(std::move(type));
  return RemoteColumn{.schema = {.type = type}, .reading = castReading(element.castTo, true), .exact = false};
}

}  // namespace

std::optional<RemoteColumn> mapType(const StoredType& stored, const TypeOptions& options,
                                    ArrayMapping arrays) {
  if (options.isForcedToVarchar(stored.name)) return asText();
  std::optional<RemoteColumn> column;
  if (const std::optional<Mapping> mapping = mapScalar(stored, options); mapping && stored.dimensions > 0) {
    column = mapArray(stored, *mapping, arrays);
  } else if (mapping) {
    column = {.schema = {.type = mapping->type},
              .reading = castReading(mapping->castTo, false),
              .exact = mapping->exact,
              .collation = stored.collation.empty() ? kDefaultCollation : stored.collation};
  }
  return column || !options.unsupportedAsVarchar ? column : asText();
}

}  // namespace rubato::remote::postgresql
