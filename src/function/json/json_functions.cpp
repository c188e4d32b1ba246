// Trino's own JSON functions. Those that look into a text give NULL where it is malformed.
#include <cmath>

#include "function/json/json_tree.h"
#include "function/json/simple_path.h"
#include "function/row_function.h"
#include "type/value_text.h"

namespace rubato {
namespace json {
namespace {

using Text = std::string_view;

// One for the life of the kernel.
template <KeyOrder kOrder>
Tree& treeOf(Call& call) {
  return *call.prepared<std::unique_ptr<Tree>>("", [](Text) { return std::make_unique<Tree>(kOrder); });
}

Text parse(CheckedCall& call, Text text) {
  std::string& out = call.scratch();
  if (treeOf<KeyOrder::kSorted>(call).appendCanonical(out, text)) return call.copy(out);
  return call.invalidArgument("Cannot convert value to JSON: '{:.10000}'", text);
}

bool isScalar(CheckedCall& call, Text text) {
  Reader reader(text);
  const Token token = reader.value();
  reader.skip(token);
  if (!reader.finished()) return call.invalidArgument("Invalid JSON value: {:.10000}", text);
  return !isContainer(token);
}

// Moves the reader to the value at a path. If there is none, the row is made NULL or failed.
Token follow(CheckedCall& call, Reader& reader, Text pathText) {
  const std::optional<SimplePath>& path = call.prepared(pathText, SimplePath::parse);
  if (!path) return call.invalidArgument("Invalid JSON path: '{}'", pathText);
  const Token token = path->follow(reader, call.scratch());
  if (token == Token::kInvalid) call.null();
  return token;
}

Text scalarText(Call& call, const Reader& reader, Token token) {
  if (token == Token::kNull || token == Token::kInvalid) return call.null();
  return reader.hasEscapes() ? call.copy(reader.text(call.scratch())) : reader.raw();
}

Text extract(CheckedCall& call, Text text, Text path) {
  Reader reader(text);
  const Token token = follow(call, reader, path);
  if (token == Token::kInvalid) return {};
  std::string& out = call.scratch();
  appendCopy(out, reader, token);
  if (reader.failed()) return call.null();
  return call.copy(out);
}

Text extractScalar(CheckedCall& call, Text text, Text path) {
  Reader reader(text);
  const Token token = follow(call, reader, path);
  if (token == Token::kInvalid) return {};
  if (isContainer(token)) return call.null();
  return scalarText(call, reader, token);
}

int64_t size(CheckedCall& call, Text text, Text path) {
  Reader reader(text);
  const int64_t items = reader.skip(follow(call, reader, path));
  return reader.failed() ? call.null() : items;
}

// Negative for what is no array.
int64_t lengthOf(Text text) {
  Reader reader(text);
  if (reader.value() != Token::kArray) return -1;
  const int64_t length = reader.skip(Token::kArray);
  return reader.failed() ? -1 : length;
}

int64_t arrayLength(Call& call, Text text) {
  const int64_t length = lengthOf(text);
  return length < 0 ? call.null() : length;
}

// As in Trino, a string loses its quotes, although it is then no JSON.
Text arrayGet(Call& call, Text text, int64_t index) {
  if (index < 0) index += std::max<int64_t>(lengthOf(text), 0);
  Reader reader(text);
  if (reader.value() != Token::kArray || !seekElement(reader, index)) return call.null();
  const Token token = reader.value();
  if (!isContainer(token)) return scalarText(call, reader, token);
  Tree& tree = treeOf<KeyOrder::kAsWritten>(call);
  tree.clear();
  const Node element = tree.read(reader, token);
  if (reader.failed()) return call.null();
  std::string& out = call.scratch();
  tree.append(out, element, Astral::kPlain);
  return call.copy(out);
}

bool holds(Call&, const Reader&, Token token, bool value) {
  return token == (value ? Token::kTrue : Token::kFalse);
}
bool holds(Call&, const Reader& reader, Token token, int64_t value) {
  return token == Token::kInteger && parseInteger(reader.raw()) == value;
}
bool holds(Call&, const Reader& reader, Token token, double value) {
  return token == Token::kFloat && std::isfinite(value) && numberValue(reader.raw()) == value;
}
bool holds(Call& call, const Reader& reader, Token token, Text value) {
  return token == Token::kString && reader.text(call.scratch()) == value;
}

template <typename T>
bool arrayContains(Call& call, Text text, T value) {
  if constexpr (std::is_same_v<T, double>) {
    // No JSON holds such a number, so Trino does not look at the text.
    if (!std::isfinite(value)) return false;
  }
  Reader reader(text);
  if (reader.value() != Token::kArray) return call.null();
  while (reader.nextElement()) {
    const Token token = reader.value();
    if (holds(call, reader, token, value)) return true;
    reader.skip(token);
  }
  if (reader.failed()) call.null();
  return false;
}

void registerAll(FunctionRegistry& registry) {
  registry.scalar("json_parse",
                  {"The JSON value that a text spells, with its keys sorted.",
                   R"(json_parse('{"b": 1, "a": 2}'))", R"({"a":2,"b":1})"},
                  {{"(varchar) -> json", perRow<parse>}});
  registry.scalar("json_format", {"The text of a JSON value.", "json_format(JSON '[1, 2]')", "[1,2]"},
                  {{"(json) -> varchar", passThrough}});
  registry.scalar(
      "is_json_scalar",
      {"Whether a JSON value is neither an array nor an object.", "is_json_scalar('[1]')", "false"},
      {{"(varchar) -> boolean", perRow<isScalar>}, {"(json) -> boolean", perRow<isScalar>}});
  registry.scalar(
      "json_extract", {"The JSON value at a path.", R"(json_extract('{"a": [1, [2]]}', '$.a[1]'))", "[2]"},
      {{"(varchar, varchar) -> json", perRow<extract>}, {"(json, varchar) -> json", perRow<extract>}});
  registry.scalar("json_extract_scalar",
                  {"The string, number or boolean at a path, as text.",
                   R"(json_extract_scalar('{"a": ["x"]}', '$.a[0]'))", "x"},
                  {{"(varchar(x), varchar) -> varchar(x)", perRow<extractScalar>},
                   {"(json, varchar) -> varchar", perRow<extractScalar>}});
  registry.scalar(
      "json_size",
      {"How many items the array or object at a path has; 0 for a scalar.",
       R"(json_size('{"a": [5, 6]}', '$.a'))", "2"},
      {{"(varchar, varchar) -> bigint", perRow<size>}, {"(json, varchar) -> bigint", perRow<size>}});
  registry.scalar("json_array_length", {"The length of a JSON array.", "json_array_length('[1, 2, 3]')", "3"},
                  {{"(varchar) -> bigint", perRow<arrayLength>}, {"(json) -> bigint", perRow<arrayLength>}});
  registry.scalar(
      "json_array_get",
      {"An element of a JSON array, counted from 0, or from the end if negative. A string loses its quotes.",
       "json_array_get('[1, 2, 3]', -1)", "3"},
      {{"(varchar, bigint) -> json", perRow<arrayGet>}, {"(json, bigint) -> json", perRow<arrayGet>}});
  registry.scalar(
      "json_array_contains",
      {"Whether a JSON array has a value as an element.", "json_array_contains('[1, 2]', 2)", "true"},
      {{"(varchar, boolean) -> boolean", perRow<arrayContains<bool>>},
       {"(varchar, bigint) -> boolean", perRow<arrayContains<int64_t>>},
       {"(varchar, double) -> boolean", perRow<arrayContains<double>>},
       {"(varchar, varchar) -> boolean", perRow<arrayContains<Text>>},
       {"(json, boolean) -> boolean", perRow<arrayContains<bool>>},
       {"(json, bigint) -> boolean", perRow<arrayContains<int64_t>>},
       {"(json, double) -> boolean", perRow<arrayContains<double>>},
       {"(json, varchar) -> boolean", perRow<arrayContains<Text>>}});
}

}  // namespace
}  // namespace json

void registerJsonFunctions(FunctionRegistry& registry) { json::registerAll(registry); }

}  // namespace rubato
