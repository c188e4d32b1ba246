#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "function/scalar_function.h"
#include "type/value.h"

namespace rubato {

// Names one column of a plan. Unique within a statement; never a position.
using ColumnId = uint32_t;

struct Column {
  ColumnId id = 0;
  Type type;

  bool operator==(const Column& other) const { return id == other.id; }
};

class Expr;
class KeySet;
using ExprPtr = std::shared_ptr<const Expr>;

enum class ExprKind : uint8_t {
  kColumn,
  kLiteral,
  kCall,     // functions, arithmetic, casts and LIKE
  kCompare,  // two arguments of one type (varchar lengths may differ)
  kAnd,      // two or more arguments; an error counts only on a row that no other argument makes false
  kOr,       // likewise, true
  kNot,
  kIsNull,
  kIn,    // the value, then the list, all of one type
  kCase,  // condition, result, condition, result, ..., and always an ELSE; results of the CASE's type
  kCoalesce,
  kTry,
  kInKeySet,  // a runtime filter: true for at least the keys in the set. Dropping it changes no answer.
};

enum class Comparison : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kDistinct
};

// a OP b is b mirrored(OP) a.
Comparison mirrored(Comparison comparison);
// <, <=, > or >=.
inline bool isOrdering(Comparison comparison) { return mirrored(comparison) != comparison; }

// A lambda that a call takes. It is closed: in its body, columns 0 to arity - 1 are its parameters, and the
// following ones are what the call's lambdas capture, which are the call's last arguments. So nothing that
// walks or rewrites expressions has to look inside. expr/lambda.h makes such calls.
struct Lambda {
  uint32_t arity = 0;
  // The parameters, then the captures.
  std::vector<Column> layout;
  ExprPtr body;
};

// A typed scalar expression. Immutable, and made by the functions below.
class Expr {
 public:
  ExprKind kind = ExprKind::kLiteral;
  Type type;
  std::vector<ExprPtr> arguments;

  ColumnId column = 0;                         // kColumn
  Value value;                                 // kLiteral
  ScalarFunctionPtr function;                  // kCall
  Comparison comparison = Comparison::kEqual;  // kCompare
  std::shared_ptr<const KeySet> keys;          // kInKeySet; null in a plan that is only explained
  std::vector<Lambda> lambdas;                 // kCall

  // These cover the whole tree.
  size_t hash = 0;
  bool deterministic = true;
  bool canFail = false;

  bool is(ExprKind other) const { return kind == other; }
  bool isOperator(Operator op) const { return function && function->op == op; }
  bool isTrue() const { return is(ExprKind::kLiteral) && !value.isNull() && value.asBool(); }
};

// These check no types, and simplify only as stated.
ExprPtr makeColumn(const Column& column);
ExprPtr makeLiteral(Value value);
// Casts the arguments to the function's parameter types.
ExprPtr makeCall(ScalarFunctionPtr function, std::vector<ExprPtr> arguments,
                 std::vector<Lambda> lambdas = {});
// The argument itself if it has that type. Throws TYPE_MISMATCH if there is no such cast.
ExprPtr makeCast(ExprPtr argument, const Type& type);
ExprPtr makeCompare(Comparison comparison, ExprPtr left, ExprPtr right);
// Nested ones are flattened; one argument is itself, and none is TRUE (FALSE for OR).
ExprPtr makeAnd(std::vector<ExprPtr> arguments);
ExprPtr makeOr(std::vector<ExprPtr> arguments);
ExprPtr makeNot(ExprPtr argument);
ExprPtr makeIsNull(ExprPtr argument);
ExprPtr makeIn(std::vector<ExprPtr> valueThenList);
ExprPtr makeCase(std::vector<ExprPtr> arguments);
ExprPtr makeCoalesce(std::vector<ExprPtr> arguments);
ExprPtr makeTry(ExprPtr argument);
ExprPtr makeInKeySet(ExprPtr argument, std::shared_ptr<const KeySet> keys);
// The same node over other arguments of the same types; `expr` itself if they are the same ones.
ExprPtr withArguments(const ExprPtr& expr, std::vector<ExprPtr> arguments);

// Equal but perhaps for their arguments.
bool sameNode(const Expr& a, const Expr& b);
// Equal trees.
bool sameExpr(const Expr& a, const Expr& b);
// The arguments of an AND, nothing for TRUE or null, or else the predicate alone.
std::vector<ExprPtr> conjunctsOf(const ExprPtr& predicate);
// Once for each mention.
void forEachColumn(const Expr& expr, FunctionRef<void(const Column&)> visit);
// The column has to be there.
size_t positionOf(ColumnId column, std::span<const Column> layout);
// `replacement` returns null to keep a column.
ExprPtr replaceColumns(const ExprPtr& expr, FunctionRef<ExprPtr(ColumnId)> replacement);
// SQL-like text, for EXPLAIN.
std::string toString(const Expr& expr, FunctionRef<std::string(ColumnId)> nameOf);

}  // namespace rubato
