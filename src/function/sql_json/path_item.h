#pragma once

#include <compare>
#include <optional>

#include "function/json/json_tree.h"
#include "function/sql_json/path.h"

namespace rubato::json {

// What a path yields: a JSON value, or a SQL number, date or time.
struct Item {
  // A SQL number has a number's token and no text; dates and times have kInvalid.
  Node node;
  // Null for a JSON value. It belongs to the path, the call or the Calculator.
  const Type* type = nullptr;
  double floating = 0;
  Int128 integer = 0;

  bool is(Token token) const { return node.token == token; }
  bool isNumber() const { return is(Token::kInteger) || is(Token::kFloat); }
};

Item integerItem(int64_t value);
Item doubleItem(double value);
inline Item stringItem(std::string_view text) { return {{.token = Token::kString, .text = text}}; }
// NULL is JSON's null. The item refers to the value, or to the vector.
Item itemOf(const Value& value);
Item itemOf(const Vector& vector, uint32_t row);

// A number with its SQL type: integer, bigint or double if it comes from JSON. Nothing for other items, and
// for integers beyond bigint.
std::optional<Item> asNumber(const Item& item);
// Of a result of asNumber.
double toDouble(const Item& number);
// "number", "array", "date", ...
std::string_view typeNameOf(const Item& item);
// False for dates and times.
bool appendItem(std::string& out, const Tree& tree, const Item& item, Astral astral);

// Of two scalars that are not null; nothing if their types do not compare.
std::optional<std::partial_ordering> compareItems(const Item& a, const Item& b);

// SQL's arithmetic on results of asNumber. Nothing stands for an overflow or a division by zero.
class Calculator {
 public:
  std::optional<Item> apply(Operator op, const Item& a, const Item& b);
  // For kAbs to kMinus.
  std::optional<Item> apply(PathKind kind, Item number);

 private:
  struct Operation {
    Operator op;
    Type left;
    Type right;
    // Unknown if there is no such operator.
    Type result;
  };

  const Type& resultType(Operator op, const Type& left, const Type& right);
  const Type& wholeDecimal(const Type& decimal);

  std::deque<Operation> operations_;
  std::deque<Type> wholeDecimals_;
};

}  // namespace rubato::json
