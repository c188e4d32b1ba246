#include "function/json/utf16.h"
#include "function/row_function.h"
#include "function/sql_json/sql_json.h"

namespace rubato::json {
namespace {

using Text = std::string_view;

template <typename Unit>
Text decode(Call& call, Text bytes) {
  const size_t count = bytes.size() / sizeof(Unit);
  const auto unitAt = [&](size_t index) {
    Unit unit = 0;
    if (index < count) std::memcpy(&unit, bytes.data() + index * sizeof unit, sizeof unit);
    return static_cast<int32_t>(unit);
  };
  std::string& text = call.scratch();
  for (size_t i = 0; i < count; ++i) {
    int32_t code = unitAt(i);
    if (isSurrogatePair(code, unitAt(i + 1))) code = joinSurrogates(code, unitAt(++i));
    utf8::append(text, utf8::isValidCodePoint(code) ? code : kReplacementCharacter);
  }
  return call.copy(text);
}

template <typename Unit>
Text encode(Call& call, Text text) {
  std::string& bytes = call.scratch();
  forEachUnit(text, sizeof(Unit) == 2, [&](int32_t code) {
    const auto unit = static_cast<Unit>(code);
    bytes.append(reinterpret_cast<const char*>(&unit), sizeof unit);
  });
  return call.copy(bytes);
}

ScalarFunctionPtr conversion(std::string name, const Type& from, const Type& to, Implementation implement) {
  ScalarFunction function{.name = std::move(name), .parameterTypes = {from}, .resultType = to};
  implement(function);
  return std::make_shared<ScalarFunction>(std::move(function));
}

}  // namespace

ScalarFunctionPtr decodingFunction(size_t unitBytes) {
  return conversion(fmt::format("json_from_utf{}", 8 * unitBytes), Type::varbinary(), Type::varchar(),
                    unitBytes == 1   ? passThrough
                    : unitBytes == 2 ? perRow<decode<uint16_t>>
                                     : perRow<decode<uint32_t>>);
}

ScalarFunctionPtr encodingFunction(size_t unitBytes) {
  return conversion(fmt::format("json_to_utf{}", 8 * unitBytes), Type::varchar(), Type::varbinary(),
                    unitBytes == 1   ? passThrough
                    : unitBytes == 2 ? perRow<encode<uint16_t>>
                                     : perRow<encode<uint32_t>>);
}

}  // namespace rubato::json
