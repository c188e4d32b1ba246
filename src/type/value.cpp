#include "type/value.h"

#include <bit>
#include <functional>

namespace rubato {

Value Value::null(Type type) {
  Value value(std::move(type));
  value.null_ = true;
  return value;
}

Value Value::boolean(bool value) { return ofInteger(Type::boolean(), value); }

Value Value::ofInteger(Type type, Int128 value) {
  Value result(std::move(type));
  result.integer_ = value;
  return result;
}

Value Value::ofDouble(Type type, double value) {
  Value result(std::move(type));
  result.double_ = value;
  return result;
}

Value Value::ofString(Type type, std::string value) {
  Value result(std::move(type));
  result.string_ = std::move(value);
  return result;
}

Value Value::ofChildren(Type type, std::vector<Value> children) {
  Value result(std::move(type));
  result.children_ = std::move(children);
  return result;
}

int Value::compare(const Value& other) const {
  if (null_ || other.null_) return static_cast<int>(null_) - static_cast<int>(other.null_);
  // The members that a type does not use are equal on both sides.
  const int ignored = type_.isZoned() ? kZoneBits : 0;
  if (integer_ >> ignored != other.integer_ >> ignored) return integer_ < other.integer_ ? -1 : 1;
  if (const int order = compareDoubles(double_, other.double_)) return order;
  if (const int order = string_.compare(other.string_)) return order < 0 ? -1 : 1;
  for (size_t i = 0; i < children_.size(); ++i) {
    if (i == other.children_.size()) return 1;
    if (const int order = children_[i].compare(other.children_[i])) return order;
  }
  return children_.size() < other.children_.size() ? -1 : 0;
}

bool Value::operator==(const Value& other) const {
  return null_ == other.null_ && integer_ == other.integer_ &&
         std::bit_cast<uint64_t>(double_) == std::bit_cast<uint64_t>(other.double_) &&
         string_ == other.string_ && type_ == other.type_ && children_ == other.children_;
}

size_t Value::hash() const {
  size_t hash = std::hash<std::string>()(string_) ^ std::bit_cast<uint64_t>(double_) ^
                static_cast<uint64_t>(integer_ ^ (integer_ >> 64)) ^ static_cast<size_t>(null_);
  for (const Value& child : children_) hash = hash * 31 + child.hash();
  return hash;
}

}  // namespace rubato
