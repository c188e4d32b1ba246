#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/int128.h"
#include "type/type.h"

namespace rubato {

// One boxed SQL value, for literals, bounds and statistics. Never one per row of a query.
class Value {
 public:
  Value() = default;
  static Value null(Type type);
  static Value boolean(bool value);
  static Value bigint(int64_t value) { return ofInteger(Type::bigint(), value); }
  static Value varchar(std::string value) { return ofString(Type::varchar(), std::move(value)); }
  // For every type that is physically kBool, kInt64 or kInt128.
  static Value ofInteger(Type type, Int128 value);
  static Value ofDouble(Type type, double value);
  static Value ofString(Type type, std::string value);
  // An array's elements, a row's fields, or a map's keys and values in turn.
  static Value ofChildren(Type type, std::vector<Value> children);

  const Type& type() const { return type_; }
  bool isNull() const { return null_; }
  bool asBool() const { return integer_ != 0; }
  int64_t asInt64() const { return static_cast<int64_t>(integer_); }
  Int128 asInt128() const { return integer_; }
  double asDouble() const { return double_; }
  const std::string& asString() const { return string_; }
  const std::vector<Value>& children() const { return children_; }

  // Sort order between values of one physical type: NaN after numbers, NULL last, -0.0 equal to 0.0.
  int compare(const Value& other) const;
  // The same type and the same bits; not SQL's equality.
  bool operator==(const Value& other) const;
  size_t hash() const;

 private:
  explicit Value(Type type) : type_(std::move(type)), null_(false) {}

  Type type_;
  bool null_ = true;
  double double_ = 0;
  Int128 integer_ = 0;
  std::string string_;
  std::vector<Value> children_;
};

// Sort order of doubles: NaN equals itself and follows every number; -0.0 equals 0.0.
inline int compareDoubles(double a, double b) {
  if (a < b) return -1;
  if (a > b) return 1;
  return static_cast<int>(__builtin_isnan(a) != 0) - static_cast<int>(__builtin_isnan(b) != 0);
}

}  // namespace rubato
