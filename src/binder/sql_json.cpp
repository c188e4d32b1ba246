#include "binder/sql_json.h"

#include <algorithm>

#include "base/text.h"
#include "binder/typing.h"
#include "function/sql_json/sql_json.h"
#include "sql/json_syntax.h"
#include "type/coercion.h"

namespace rubato::binder {
namespace {

using ast::Expression;
using ast::JsonBehavior;
using ast::JsonFormat;

size_t unitBytes(JsonFormat format) {
  return format == JsonFormat::kUtf32 ? 4 : format == JsonFormat::kUtf16 ? 2 : 1;
}

std::string formatName(JsonFormat format) {
  return format <= JsonFormat::kJson ? "JSON" : fmt::format("JSON ENCODING UTF{}", 8 * unitBytes(format));
}

json::Astral astralOf(const Expression& node) {
  return unitBytes(node.json->returningFormat) == 1 ? json::Astral::kEscaped : json::Astral::kPlain;
}

bool isDateOrTime(const Type& type) { return type.is(TypeKind::kDate) || type.isTimeOrTimestamp(); }

// What json_query, json_object or json_array returns is JSON to another of the family, without a FORMAT.
JsonFormat formatOf(const Expression& node, size_t argument) {
  const Expression& value = *node.arguments[argument];
  const JsonFormat written = node.json->formats[argument];
  const bool returnsJson =
      value.is(ast::ExpressionKind::kJson) && value.text != "json_value" && value.text != "json_exists";
  return written == JsonFormat::kNone && returnsJson
             ? std::max(value.json->returningFormat, JsonFormat::kJson)
             : written;
}

// As varchar.
ExprPtr bindJsonText(const Expression& node, JsonFormat format, const Site& site) {
  ExprPtr value = bindExpression(node, site);
  const Type& type = value->type;
  if (format <= JsonFormat::kJson && (type.isText() || type.is(TypeKind::kUnknown)))
    return coerce(std::move(value), Type::varchar());
  if (!canCoerce(type, Type::varbinary())) {
    failAt(node.position, ErrorCode::kTypeMismatch,
           "Cannot read input of type {} as JSON using formatting {}", type, formatName(format));
  }
  return makeCall(json::decodingFunction(unitBytes(format)), {std::move(value)});
}

// Booleans and numbers stay as they are, and on request dates and times. All else becomes varchar.
ExprPtr bindScalar(const Expression& node, bool keepsTimes, const Site& site) {
  ExprPtr value = bindExpression(node, site);
  const Type type = value->type;
  if (type.isNumeric() || type.is(TypeKind::kBoolean) || (keepsTimes && isDateOrTime(type))) return value;
  if (type.isNested() || type.is(TypeKind::kVarbinary)) {
    failAt(node.position, ErrorCode::kNotSupported, "Unsupported type of value passed to a JSON function: {}",
           type);
  }
  return coerce(std::move(value), Type::varchar());
}

// JSON text in the type and encoding of RETURNING.
ExprPtr returning(ExprPtr text, const Expression& node) {
  const Type type = node.type ? bindType(*node.type) : Type::varchar();
  const JsonFormat format = node.json->returningFormat;
  if (type.is(TypeKind::kVarbinary))
    return makeCall(json::encodingFunction(unitBytes(format)), {std::move(text)});
  if (!type.isText() || format > JsonFormat::kJson) {
    fail(ErrorCode::kTypeMismatch, "Cannot output JSON value as {} using formatting {}", type,
         formatName(format));
  }
  return makeCast(std::move(text), type);
}

ExprPtr bindKey(const Expression& node, const Site& site) {
  ExprPtr key = bindExpression(node, site);
  if (!key->type.isText())
    failAt(node.position, ErrorCode::kInvalidFunctionArgument, "Invalid type of JSON object key: {}",
           key->type);
  return key;
}

ExprPtr bindConstructor(const Expression& node, const Site& site) {
  json::ConstructorCall call{.isObject = node.text == "json_object",
                             .nullOnNull = node.json->nullOnNull,
                             .uniqueKeys = node.json->uniqueKeys,
                             .astral = astralOf(node)};
  std::vector<ExprPtr> arguments;
  for (size_t i = 0; i < node.arguments.size(); ++i) {
    const Expression& argument = *node.arguments[i];
    const bool isKey = call.isObject && i % 2 == 0;
    const JsonFormat format = isKey ? JsonFormat::kNone : formatOf(node, i);
    call.isJson.push_back(format != JsonFormat::kNone);
    if (call.isJson.back() && call.uniqueKeys) {
      fail(ErrorCode::kNotSupported,
           "WITH UNIQUE KEYS behavior is not supported for JSON_OBJECT function when input expression has "
           "FORMAT");
    }
    arguments.push_back(isKey                ? bindKey(argument, site)
                        : call.isJson.back() ? bindJsonText(argument, format, site)
                                             : bindScalar(argument, false, site));
  }
  ScalarFunctionPtr function = json::constructorFunction(call, typesOf(arguments));
  return returning(makeCall(std::move(function), std::move(arguments)), node);
}

// The input, then the values of PASSING, whose names go into the call.
std::vector<ExprPtr> bindPathInputs(const Expression& node, json::PathCall& call, const Site& site) {
  std::vector arguments{bindJsonText(*node.arguments[0], formatOf(node, 0), site)};
  for (const ast::Identifier& identifier : node.names) {
    const size_t index = arguments.size() + 1;
    const JsonFormat format = formatOf(node, index);
    std::string name = identifier.quoted ? identifier.spelling : asciiUpper(identifier.spelling);
    if (std::ranges::count(call.variables, name, &json::PathVariable::name) > 0) {
      failAt(identifier.position, ErrorCode::kDuplicateParameterName,
             "{} JSON path parameter is specified more than once", name);
    }
    const Expression& value = *node.arguments[index];
    call.variables.push_back({std::move(name), format != JsonFormat::kNone});
    arguments.push_back(format != JsonFormat::kNone ? bindJsonText(value, format, site)
                                                    : bindScalar(value, true, site));
  }
  return arguments;
}

Type pathResultType(const Expression& node, json::PathCall::Kind kind) {
  if (kind == json::PathCall::Kind::kExists) return Type::boolean();
  if (kind == json::PathCall::Kind::kQuery || !node.type) return Type::varchar();
  Type type = bindType(*node.type);
  if (!type.isText() && !type.isNumeric() && !type.is(TypeKind::kBoolean) && !isDateOrTime(type)) {
    fail(ErrorCode::kTypeMismatch, "Invalid return type of function JSON_VALUE: {}", type);
  }
  return type;
}

// The result ON EMPTY or ON ERROR. `written` is the expression after DEFAULT, if that is the behavior.
ExprPtr bindFallback(JsonBehavior behavior, const Expression& written, const Type& type, const Site& site) {
  if (behavior == JsonBehavior::kEmptyArray) return makeLiteral(Value::varchar("[]"));
  if (behavior == JsonBehavior::kEmptyObject) return makeLiteral(Value::varchar("{}"));
  if (behavior == JsonBehavior::kTrue || behavior == JsonBehavior::kFalse)
    return makeLiteral(Value::boolean(behavior == JsonBehavior::kTrue));
  if (behavior != JsonBehavior::kDefault) return nullOf(type);
  ExprPtr value = bindExpression(written, site);
  if (!canCoerce(value->type, type)) {
    failAt(written.position, ErrorCode::kTypeMismatch,
           "Function JSON_VALUE default result must evaluate to a {} (actual: {})", type, value->type);
  }
  return coerce(std::move(value), type);
}

ExprPtr bindPathCall(const Expression& node, const Site& site) {
  using Call = json::PathCall;
  const ast::JsonClauses& clauses = *node.json;
  if (clauses.omitQuotes && clauses.wrapper != ast::JsonWrapper::kWithout) {
    fail(ErrorCode::kInvalidFunctionArgument, "QUOTES behavior specified with WITH ARRAY WRAPPER behavior");
  }
  Call call{.kind = node.text == "json_exists"  ? Call::Kind::kExists
                    : node.text == "json_value" ? Call::Kind::kValue
                                                : Call::Kind::kQuery,
            .path = node.arguments[1]->text,
            .errorOnEmpty = clauses.onEmpty == JsonBehavior::kError,
            .errorOnError = clauses.onError == JsonBehavior::kError,
            .wrapper = static_cast<Call::Wrapper>(clauses.wrapper),
            .omitQuotes = clauses.omitQuotes.value_or(false),
            .astral = astralOf(node)};
  std::vector<ExprPtr> arguments = bindPathInputs(node, call, site);
  const Type type = pathResultType(node, call.kind);
  const size_t onEmpty = node.arguments.size() - 1 - (clauses.onError == JsonBehavior::kDefault);
  arguments.push_back(bindFallback(clauses.onEmpty, *node.arguments[onEmpty], type, site));
  arguments.push_back(bindFallback(clauses.onError, *node.arguments.back(), type, site));
  ScalarFunctionPtr function =
      withPosition(node.arguments[1]->position, [&] { return json::pathFunction(call, typesOf(arguments)); });
  ExprPtr result = makeCall(std::move(function), std::move(arguments));
  return call.kind == Call::Kind::kQuery ? returning(std::move(result), node) : result;
}

}  // namespace

ExprPtr bindSqlJson(const Expression& node, const Site& site) {
  return node.text == "json_object" || node.text == "json_array" ? bindConstructor(node, site)
                                                                 : bindPathCall(node, site);
}

}  // namespace rubato::binder
