#include "function/registry.h"

#include <unordered_map>

#include "function/signature.h"

namespace rubato {

void registerDistributions(FunctionRegistry& registry);
void registerFormatFunctions(FunctionRegistry& registry);
void registerIntegerDigits(FunctionRegistry& registry);
void registerMeasures(FunctionRegistry& registry);
void registerWordFunctions(FunctionRegistry& registry);
void registerJsonFunctions(FunctionRegistry& registry);
void registerRegexpFunctions(FunctionRegistry& registry);
void registerComparatorSort(FunctionRegistry& registry);
void registerElementLambdas(FunctionRegistry& registry);
void registerMapFunctions(FunctionRegistry& registry);
void registerReduce(FunctionRegistry& registry);
void registerRegexpLambda(FunctionRegistry& registry);
void registerArrayOrder(FunctionRegistry& registry);
void registerArraySearch(FunctionRegistry& registry);
void registerArraySets(FunctionRegistry& registry);
void registerArrayShapes(FunctionRegistry& registry);
void registerSequence(FunctionRegistry& registry);
void registerSplitAndJoin(FunctionRegistry& registry);
void registerAddressFunctions(FunctionRegistry& registry);
void registerChecksums(FunctionRegistry& registry);
void registerDigests(FunctionRegistry& registry);
void registerEncodings(FunctionRegistry& registry);
void registerMiscFunctions(FunctionRegistry& registry);
void registerColorFunctions(FunctionRegistry& registry);
void registerUrlFunctions(FunctionRegistry& registry);
void registerDateTimeFunctions(FunctionRegistry& registry);
void registerWindowFunctions(FunctionRegistry& registry);

std::vector<std::string_view> FunctionRegistry::Entry::allNames() const {
  std::vector<std::string_view> all;
  for (size_t begin = 0; begin < names.size(); begin += all.back().size() + 1) {
    all.push_back(names.substr(begin, names.find(' ', begin) - begin));
  }
  return all;
}

const FunctionRegistry& FunctionRegistry::builtIn() {
  static const FunctionRegistry registry = [] {
    FunctionRegistry all;
    // Arrays come before strings as in Trino 'a' || NULL is an array.
    for (const auto registerFamily :
         {registerArithmetic,     registerDecimalArithmetic, registerDateTimeArithmetic,
          registerLike,           registerGenericFunctions,  registerMathFunctions,
          registerRounding,       registerDistributions,     registerFormatFunctions,
          registerIntegerDigits,  registerMeasures,          registerWordFunctions,
          registerArrayShapes,    registerStringFunctions,   registerArraySearch,
          registerArraySets,      registerArrayOrder,        registerSequence,
          registerSplitAndJoin,   registerStringSearch,      registerRegexpFunctions,
          registerJsonFunctions,  registerDateTimeFunctions, registerElementLambdas,
          registerReduce,         registerMapFunctions,      registerComparatorSort,
          registerRegexpLambda,   registerAddressFunctions,  registerChecksums,
          registerDigests,        registerEncodings,         registerMiscFunctions,
          registerColorFunctions, registerUrlFunctions,      registerAggregates,
          registerWindowFunctions}) {
      registerFamily(all);
    }
    return all;
  }();
  return registry;
}

void FunctionRegistry::scalar(std::string_view names, const FunctionDoc& doc,
                              std::initializer_list<ScalarOverload> overloads) {
  entries_.push_back({.names = names, .doc = doc, .overloads = overloads});
}

void FunctionRegistry::aggregate(std::string_view names, const FunctionDoc& doc, AggregateBinder binder) {
  entries_.push_back({.names = names, .doc = doc, .bindAggregate = std::move(binder)});
}

void FunctionRegistry::window(std::string_view name, const FunctionDoc& doc, WindowKind kind,
                              std::initializer_list<std::string_view> signatures) {
  entries_.push_back({.names = name, .doc = doc, .window = kind});
  for (const std::string_view signature : signatures) entries_.back().overloads.push_back({signature});
}

void FunctionRegistry::aggregate(std::string_view names, const FunctionDoc& doc,
                                 std::initializer_list<AggregateOverload> overloads) {
  aggregate(names, doc, [names, all = std::vector(overloads)](std::span<const Type> arguments) {
    for (const AggregateOverload& overload : all) {
      std::optional<BoundSignature> types = bindSignature(overload.signature, arguments);
      if (!types) continue;
      auto function = std::make_shared<AggregateFunction>();
      function->name = names.substr(0, names.find(' '));
      function->parameterTypes = std::move(types->parameters);
      function->resultType = types->result;
      overload.implement(*function);
      return AggregateFunctionPtr(std::move(function));
    }
    return AggregateFunctionPtr();
  });
  for (const auto& overload : overloads) entries_.back().aggregateSignatures.push_back(overload.signature);
}

std::vector<const FunctionRegistry::Entry*> FunctionRegistry::find(std::string_view name) const {
  // A registry is searched only once it is complete, and builtIn() is the only one.
  static const auto byName = [this] {
    std::unordered_map<std::string_view, std::vector<const Entry*>> index;
    for (const Entry& entry : entries_) {
      for (const std::string_view known : entry.allNames()) index[known].push_back(&entry);
    }
    return index;
  }();
  const auto found = byName.find(name);
  return found == byName.end() ? std::vector<const Entry*>() : found->second;
}

}  // namespace rubato
