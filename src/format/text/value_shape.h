#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "type/type.h"

namespace rubato::text {

// What all values of a column look like, and so the type that holds each of them without loss.
class Shape {
 public:
  struct Field;

  // Text that is neither empty nor NULL. `points` are the characters that may start a fraction.
  void addAnyText(std::string_view text, std::string_view points);
  // Text that is known to be no number or boolean.
  void addString(std::string_view text);
  void addPlainText() { seen_ |= kText; }
  // These note an array or an object, and lead to what is in it. `place` orders the fields.
  Shape& addArray();
  void addObject() { seen_ |= kObject; }
  Shape& field(std::string_view key, uint64_t place);
  void merge(const Shape& other);

  bool isEmpty() const { return seen_ == 0; }
  // No further value can change the type.
  bool isText() const { return (seen_ & kText) != 0; }
  // Numbers such as 1,234 or 1.234, in all of which that character may as well separate thousands.
  bool mayGroupThousands(char point) const;
  size_t fieldCount() const { return fieldsByKey_.size(); }
  // In the order in which they first appear.
  std::vector<const Field*> fields() const;
  Type type() const;

 private:
  enum Seen : uint16_t {
    kBoolean = 1 << 0,
    kInteger = 1 << 1,
    kPointFraction = 1 << 2,
    kCommaFraction = 1 << 3,
    kExponent = 1 << 4,
    kDate = 1 << 5,
    kTimestamp = 1 << 6,
    kZonedTimestamp = 1 << 7,
    kArray = 1 << 8,
    kObject = 1 << 9,
    kText = 1 << 10,
  };

  bool addNumber(std::string_view text, std::string_view points);
  bool only(int kinds) const { return seen_ != 0 && (seen_ & ~kinds) == 0; }
  Type numberType() const;

  int seen_ = 0;
  bool beyondBigint_ = false;
  bool beyondDouble_ = false;
  bool clearFraction_ = false;
  size_t wholeDigits_ = 0;
  // Of numbers, or of seconds.
  size_t fractionDigits_ = 0;
  // An array's elements have one shape.
  std::vector<Shape> element_;
  std::vector<Field> fields_;
  std::map<std::string, size_t, std::less<>> fieldsByKey_;
  // Objects tend to list their keys in one order.
  size_t nextField_ = 0;
};

struct Shape::Field {
  std::string key;
  uint64_t place = 0;
  Shape shape;
};

// An object with more keys is kept as text.
inline constexpr size_t kMostNestedFields = 500;

}  // namespace rubato::text
