#pragma once

#include "sql/ast.h"

// The trees of SQL/JSON. An Expression of kind kJson has RETURNING in `type`, or null, and these `arguments`:
//   json_exists, json_value, json_query: the input, the path (a kString), a value for each of `names`, which
//     are those of PASSING, then the DEFAULT of ON EMPTY and the DEFAULT of ON ERROR, each if there is one
//   json_object: key, value, key, value, ...
//   json_array: the elements
namespace rubato::ast {

// FORMAT JSON [ENCODING ...]
enum class JsonFormat : uint8_t { kNone, kJson, kUtf8, kUtf16, kUtf32 };

enum class JsonBehavior : uint8_t {
  kNull,
  kError,
  kDefault,
  kEmptyArray,
  kEmptyObject,
  kTrue,
  kFalse,
  kUnknown
};

enum class JsonWrapper : uint8_t { kWithout, kConditional, kUnconditional };

// A clause that is not written has the value that Trino gives it for the function.
struct JsonClauses {
  // One for each of the expression's arguments.
  std::vector<JsonFormat> formats;
  JsonFormat returningFormat = JsonFormat::kNone;
  JsonBehavior onEmpty = JsonBehavior::kNull;
  JsonBehavior onError = JsonBehavior::kNull;
  JsonWrapper wrapper = JsonWrapper::kWithout;
  // OMIT QUOTES or KEEP QUOTES.
  std::optional<bool> omitQuotes;
  // NULL ON NULL, and not ABSENT ON NULL.
  bool nullOnNull = false;
  bool uniqueKeys = false;
  // The AS after the path, in lower case, or empty.
  std::string pathName;

  bool operator==(const JsonClauses&) const = default;
};

struct JsonTableColumn {
  enum class Kind : uint8_t { kOrdinality, kValue, kQuery, kNested };

  Kind kind = Kind::kValue;
  // For kNested, the name of the path, if it has one.
  std::optional<Identifier> name;
  std::optional<TypeName> type;
  std::optional<std::string> path;
  JsonClauses clauses;
  // Unless it is written, the table's ON ERROR decides.
  bool hasOnError = false;
  // Those of ON EMPTY and ON ERROR, each if there is one.
  Expressions defaults;
  std::vector<JsonTableColumn> nested;
};

struct JsonTablePlan {
  // "outer", "inner", "union" or "cross", with operands; or empty, with the name of a path.
  std::string join;
  std::optional<Identifier> path;
  std::vector<JsonTablePlan> operands;
};

struct JsonTable {
  // The input, the path and PASSING, as a kJson named "json_table".
  ExpressionPtr source;
  std::vector<JsonTableColumn> columns;
  std::optional<JsonTablePlan> plan;
  // The one or two joins of PLAN DEFAULT.
  std::vector<std::string> defaultPlan;
  bool errorOnError = false;
};

}  // namespace rubato::ast
