#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "function/aggregate_function.h"
#include "function/scalar_function.h"
#include "function/window_function.h"

namespace rubato {

// What users are told about a function. A test runs every example and expects `result`.
struct FunctionDoc {
  std::string_view summary;
  // An expression; for an aggregate it may go on with a FROM clause.
  std::string_view example;
  // As a client shows it.
  std::string_view result;
};

// Completes a function whose name and types are set: gives it its kernel and its properties.
using Implementation = void (*)(ScalarFunction& function);

struct ScalarOverload {
  // "(varchar(x), bigint) -> varchar(x)"; signature.h has the grammar.
  std::string_view signature;
  Implementation implement;
};

// As ScalarOverload. An aggregate takes the first of its overloads that fits.
struct AggregateOverload {
  std::string_view signature;
  void (*implement)(AggregateFunction& function);
};

// Returns null if the argument types do not fit.
using AggregateBinder = std::function<AggregateFunctionPtr(std::span<const Type> arguments)>;

// Every built-in function. It only stores what it is given, which must be string literals: a signature
// is first read when a query calls its function, so hundreds of functions add nothing to start-up.
class FunctionRegistry {
 public:
  struct Entry {
    // A name and then its aliases, separated by spaces: "ceiling ceil". An operator's name is its symbol.
    std::string_view names;
    FunctionDoc doc;
    // Either of these two is set.
    std::vector<ScalarOverload> overloads;
    AggregateBinder bindAggregate;
    // What bindAggregate accepts, for users.
    std::vector<std::string_view> aggregateSignatures;
    // Set if it exists only with OVER. Its overloads then have no implementation.
    std::optional<WindowKind> window;

    std::vector<std::string_view> allNames() const;
  };

  // Made on first use.
  static const FunctionRegistry& builtIn();

  // Both may be called again with the same name, to add overloads that deserve their own description.
  // Among overloads that fit a call equally well, the first wins.
  void scalar(std::string_view names, const FunctionDoc& doc,
              std::initializer_list<ScalarOverload> overloads);
  void aggregate(std::string_view names, const FunctionDoc& doc, AggregateBinder binder);
  void aggregate(std::string_view names, const FunctionDoc& doc,
                 std::initializer_list<AggregateOverload> overloads);
  void window(std::string_view name, const FunctionDoc& doc, WindowKind kind,
              std::initializer_list<std::string_view> signatures);

  std::span<const Entry> entries() const { return entries_; }
  std::vector<const Entry*> find(std::string_view name) const;

 private:
  std::vector<Entry> entries_;
};

// The families, each defined in the file of its name.
void registerAggregates(FunctionRegistry& registry);
void registerArithmetic(FunctionRegistry& registry);
void registerDateTimeArithmetic(FunctionRegistry& registry);
void registerDateTimeFields(FunctionRegistry& registry);
void registerDecimalArithmetic(FunctionRegistry& registry);
void registerGenericFunctions(FunctionRegistry& registry);
void registerLike(FunctionRegistry& registry);
void registerMathFunctions(FunctionRegistry& registry);
void registerRounding(FunctionRegistry& registry);
void registerStringFunctions(FunctionRegistry& registry);
void registerStringSearch(FunctionRegistry& registry);

}  // namespace rubato
