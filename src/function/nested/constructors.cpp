#include "function/nested/constructors.h"

#include "function/nested/batch_call.h"

namespace rubato {
namespace {

template <typename T>
void interleave(const T* values, bool constant, const BatchCall& call, T* out) {
  const size_t stride = call.arguments.size();
  const uint32_t rowMask = constant ? 0 : ~0U;
  for (uint32_t row = 0; row < call.rows; ++row) out[row * stride] = values[row & rowMask];
}

VectorPtr interleaveScalars(const BatchCall& call, const Type& type, uint32_t size) {
  MutableVectorPtr elements = Vector::flat(type, size);
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const Vector& argument = *call.arguments[i];
    visitScalar(type.physical(), [&]<typename T>() {
      interleave(argument.leaf().values<T>(), argument.isConstant(), call, elements->mutableValues<T>() + i);
    });
    if (argument.mayHaveNulls()) {
      interleave(argument.leaf().nulls(), argument.isConstant(), call, elements->mutableNulls() + i);
    }
    if (type.physical() == Physical::kString) elements->retain(call.arguments[i]);
  }
  return elements;
}

VectorPtr interleaveNested(const BatchCall& call, const Type& type) {
  PodVector<Pick> picks;
  for (uint32_t row = 0; row < call.rows; ++row) {
    for (uint32_t argument = 0; argument < call.arguments.size(); ++argument)
      picks.push_back({argument, row});
  }
  return gatherPicks(type, call.arguments, picks.first(picks.size()));
}

VectorPtr makeArrays(const BatchCall& call) {
  const Type& element = call.resultType.children()[0];
  const auto count = static_cast<uint32_t>(call.arguments.size());
  const uint32_t size = checkedElementCount(uint64_t{count} * call.rows);
  MutableVectorPtr arrays = Vector::flat(call.resultType, call.rows);
  auto* ranges = arrays->mutableValues<ElementRange>();
  for (uint32_t row = 0; row < call.rows; ++row) ranges[row] = {row * count, count};
  arrays->setChildren(
      {element.isNested() ? interleaveNested(call, element) : interleaveScalars(call, element, size)});
  return arrays;
}

VectorPtr makeRows(const BatchCall& call) {
  return makeRowVector(call.resultType, {call.arguments.begin(), call.arguments.end()}, call.rows);
}

ScalarFunctionPtr complete(ScalarFunction function, std::function<VectorPtr(const BatchCall&)> compute) {
  function.handlesNulls = true;
  installBatchCall(function, std::move(compute), false);
  return std::make_shared<ScalarFunction>(std::move(function));
}

}  // namespace

ScalarFunctionPtr arrayConstructor(const Type& element, size_t count) {
  return complete({.name = "ARRAY",
                   .op = Operator::kArray,
                   .parameterTypes = std::vector(count, element),
                   .resultType = Type::array(element)},
                  makeArrays);
}

ScalarFunctionPtr rowConstructor(const Type& row) {
  return complete(
      {.name = "ROW", .parameterTypes = {row.children().begin(), row.children().end()}, .resultType = row},
      makeRows);
}

ScalarFunctionPtr fieldReader(const Type& row, size_t field) {
  const std::string& name = row.fieldNames()[field];
  const bool named = !name.empty() && std::ranges::count(row.fieldNames(), name) == 1;
  return complete({.name = named ? "." + name : fmt::format("[{}]", field + 1),
                   .op = Operator::kField,
                   .parameterTypes = {row},
                   .resultType = row.children()[field]},
                  [field](const BatchCall& call) { return fieldOf(call.arguments[0], field); });
}

size_t fieldReadBy(const ScalarFunction& reader) {
  if (reader.name[0] == '[') return std::stoul(reader.name.substr(1)) - 1;
  const std::span names = reader.parameterTypes[0].fieldNames();
  return std::ranges::find(names, std::string_view(reader.name).substr(1)) - names.begin();
}

}  // namespace rubato
