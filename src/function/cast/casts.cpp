#include "function/cast/casts.h"

#include "base/text.h"
#include "function/cast/nested_casts.h"
#include "function/functions.h"
#include "function/row_function.h"
#include "type/value.h"

namespace rubato {
namespace {

void castOfNull(ScalarFunction& function) {
  function.canFail = false;
  function.handlesNulls = true;
  preferBatch(function, [null = Value::null(function.resultType)](auto, uint32_t rows) {
    return Vector::constant(null, rows);
  });
}

Implementation findCast(const Type& from, const Type& to) {
  if (from == to) return passThrough;
  if (from.is(TypeKind::kUnknown)) return castOfNull;
  for (const auto find :
       {findJsonCast, findNestedCast, findNumericCast, findAddressCast, findTextCast, findDateTimeCast}) {
    if (const Implementation implementation = find(from, to)) return implementation;
  }
  fail(ErrorCode::kTypeMismatch, "Cannot cast {} to {}", from, to);
}

}  // namespace

ScalarFunctionPtr resolveCast(const Type& from, const Type& to) {
  ScalarFunction function{.name = "cast", .op = Operator::kCast, .parameterTypes = {from}, .resultType = to};
  findCast(from, to)(function);
  return std::make_shared<ScalarFunction>(std::move(function));
}

std::string castTypeName(const Type& type) {
  if (type.is(TypeKind::kDecimal)) return fmt::format("DECIMAL({}, {})", type.precision(), type.scale());
  return asciiUpper(type.baseName());
}

}  // namespace rubato
