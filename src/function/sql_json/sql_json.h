#pragma once

#include "function/json/json_output.h"
#include "function/sql_json/path.h"

// The SQL/JSON functions, which have a syntax of their own and so are not in the registry. They take and give
// JSON as varchar. A function's name spells out its clauses, as calls are told apart by name and arguments.
namespace rubato::json {

struct PathCall {
  enum class Kind : uint8_t { kExists, kValue, kQuery };
  enum class Wrapper : uint8_t { kWithout, kConditional, kUnconditional };

  Kind kind = Kind::kExists;
  std::string path;
  std::vector<PathVariable> variables;
  bool errorOnEmpty = false;
  bool errorOnError = false;
  Wrapper wrapper = Wrapper::kWithout;
  bool omitQuotes = false;
  Astral astral = Astral::kEscaped;
};

// Its arguments are the input, the variables, and the results ON EMPTY and ON ERROR. Throws as parsePath
// does.
ScalarFunctionPtr pathFunction(const PathCall& call, std::vector<Type> parameterTypes);

struct ConstructorCall {
  bool isObject = false;
  // For each argument, whether it is JSON text.
  std::vector<bool> isJson;
  bool nullOnNull = false;
  bool uniqueKeys = false;
  Astral astral = Astral::kEscaped;
};

// Its arguments are elements, or keys and values in turn. Values are booleans, numbers or varchar.
ScalarFunctionPtr constructorFunction(const ConstructorCall& call, std::vector<Type> parameterTypes);

// From varbinary to varchar and back, for UTF-8 or little-endian UTF-16 or UTF-32: units of 1, 2 or 4 bytes.
ScalarFunctionPtr decodingFunction(size_t unitBytes);
ScalarFunctionPtr encodingFunction(size_t unitBytes);

}  // namespace rubato::json
