#include "connector/hive/hive_types.h"

#include <fmt/ranges.h>

#include "base/error.h"
#include "base/text.h"
#include "type/value_text.h"

namespace rubato::hive {
namespace {

constexpr int kMaxVarcharLength = 65535;
constexpr int kMaxCharLength = 255;
constexpr int kMaxDepth = 100;
constexpr std::string_view kPunctuation = "<>(),:";

struct SimpleType {
  std::string_view name;
  Type (*make)();
};

// Where a type has several names, Hive prints the first.
constexpr auto kSimpleTypes = std::to_array<SimpleType>({
    {"bigint", Type::bigint},
    {"int", Type::integer},
    {"string", [] { return Type::varchar(); }},
    {"double", Type::doublePrecision},
    {"date", Type::date},
    {"boolean", Type::boolean},
    {"float", Type::real},
    {"smallint", Type::smallint},
    {"tinyint", Type::tinyint},
    {"binary", Type::varbinary},
    {"integer", Type::integer},
});

class TypeParser {
 public:
  TypeParser(std::string_view text, int timestampPrecision)
      : text_(text), rest_(text), timestampPrecision_(timestampPrecision) {}

  std::optional<Type> whole() {
    const Type result = type(0);
    if (!trimBlanks(rest_).empty()) refuse();
    return supported_ ? std::optional(result) : std::nullopt;
  }

 private:
  Type type(int depth) {
    if (depth > kMaxDepth)
      fail(ErrorCode::kHiveInvalidMetadata, "A Hive type is over {} levels deep", kMaxDepth);
    const std::string name = word();
    for (const SimpleType& simple : kSimpleTypes) {
      if (simple.name == name) return simple.make();
    }
    if (name == "decimal") return decimal();
    if (name == "varchar") return Type::varchar(length(kMaxVarcharLength));
    if (name == "char") return Type::character(length(kMaxCharLength));
    if (name == "timestamp") return Type::timestamp(timestampPrecision_);
    if (name == "timestamp with local time zone") return Type::timestampWithZone(timestampPrecision_);
    if (accept('<')) return nested(name, depth + 1);
    supported_ = false;
    return Type::unknown();
  }

  Type nested(std::string_view name, int depth) {
    std::vector<Type> children;
    std::vector<std::string> names;
    do {
      if (name == "struct") {
        names.push_back(word());
        expect(':');
      }
      children.push_back(type(depth));
    } while (accept(','));
    expect('>');
    if (name == "array" && children.size() == 1) return Type::array(children[0]);
    if (name == "map" && children.size() == 2) return Type::map(children[0], children[1]);
    if (name == "uniontype") {
      for (size_t i = 0; i < children.size(); ++i) names.push_back(fmt::format("field{}", i));
      names.insert(names.begin(), "tag");
      children.insert(children.begin(), Type::tinyint());
    }
    if (names.empty()) refuse();
    return Type::row(std::move(children), std::move(names));
  }

  Type decimal() {
    constexpr int kDefaultPrecision = 10;
    if (!accept('(')) return Type::decimal(kDefaultPrecision, 0);
    const int precision = number(Type::kMaxDecimalPrecision);
    const int scale = accept(',') ? number(precision) : 0;
    expect(')');
    if (precision == 0) refuse();
    return Type::decimal(precision, scale);
  }

  int length(int max) {
    expect('(');
    const int result = number(max);
    expect(')');
    return result;
  }

  int number(int max) {
    const std::optional<int64_t> value = parseInteger(word());
    if (!value || *value < 0 || *value > max) refuse();
    return static_cast<int>(*value);
  }

  // Up to the next punctuation, so it may hold spaces; or anything between backticks, as Spark writes names.
  std::string word() {
    const bool quoted = accept('`');
    const std::string_view found = rest_.substr(0, rest_.find_first_of(quoted ? "`" : kPunctuation));
    rest_.remove_prefix(found.size());
    if (quoted) expect('`');
    if (trimBlanks(found).empty()) refuse();
    return asciiLower(trimBlanks(found));
  }

  bool accept(char symbol) {
    rest_ = trimBlanks(rest_);
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char symbol) {
    if (!accept(symbol)) refuse();
  }

  [[noreturn]] void refuse() const {
    fail(ErrorCode::kHiveInvalidMetadata, "'{}' is not a Hive type", text_);
  }

  std::string_view text_;
  std::string_view rest_;
  int timestampPrecision_;
  bool supported_ = true;
};

std::string structName(const Type& type) {
  std::vector<std::string> fields;
  for (size_t i = 0; i < type.children().size(); ++i) {
    const std::string& name = type.fieldNames()[i];
    if (name.empty()) {
      fail(ErrorCode::kNotSupported,
           "Anonymous row type is not supported in Hive. Please give each field a name: {}", type);
    }
    if (name.find_first_of(kPunctuation) != name.npos || name.find('`') != name.npos) {
      fail(ErrorCode::kNotSupported, "Hive cannot store a field named '{}'", name);
    }
    fields.push_back(name + ':' + hiveTypeName(type.children()[i]));
  }
  return fmt::format("struct<{}>", fmt::join(fields, ","));
}

}  // namespace

std::optional<Type> parseHiveType(std::string_view text, int timestampPrecision) {
  return TypeParser(text, timestampPrecision).whole();
}

std::string hiveTypeName(const Type& type) {
  for (const SimpleType& simple : kSimpleTypes) {
    if (simple.make() == type) return std::string(simple.name);
  }
  switch (type.kind()) {
    case TypeKind::kVarchar:
      if (type.length() <= kMaxVarcharLength) return type.toString();
      fail(ErrorCode::kNotSupported,
           "Unsupported Hive type: {}. Supported VARCHAR types: VARCHAR(<={}), VARCHAR.", type,
           kMaxVarcharLength);
    case TypeKind::kChar:
      if (type.length() <= kMaxCharLength) return type.toString();
      fail(ErrorCode::kNotSupported, "Unsupported Hive type: {}. Supported CHAR types: CHAR(<={}).", type,
           kMaxCharLength);
    case TypeKind::kDecimal:
      return type.toString();
    case TypeKind::kTimestamp:
      return "timestamp";
    case TypeKind::kArray:
      return fmt::format("array<{}>", hiveTypeName(type.children()[0]));
    case TypeKind::kMap:
      return fmt::format("map<{},{}>", hiveTypeName(type.children()[0]), hiveTypeName(type.children()[1]));
    case TypeKind::kRow:
      return structName(type);
    default:
      fail(ErrorCode::kNotSupported, "Unsupported Hive type: {}", type);
  }
}

}  // namespace rubato::hive
