#pragma once

#include <string>
#include <vector>

#include "type/value.h"

namespace rubato {

// The parts of a value that a query looks at. A reader may leave anything in the others: it fills unused
// fields with NULLs, cuts arrays short and leaves entries out of maps.
struct Subfields {
  enum class Extent : uint8_t {
    kNone,
    kSome,  // whether it is NULL, and what the members below name; all of a value that is not nested
    kAll,
  };

  Extent extent = Extent::kNone;
  // By position among the type's children; those past the end are unused.
  std::vector<Subfields> children;
  // Arrays and maps: every element counts, if only for their number.
  bool everyElement = false;
  // Otherwise this many from the front of an array, or a map's entries with these keys.
  uint32_t firstElements = 0;
  std::vector<Value> keys;

  static const Subfields& none();
  static const Subfields& nullness();
  static const Subfields& all();
  // Those parts of one child, and nothing else.
  static Subfields ofChild(size_t index, Subfields parts);

  bool isUsed() const { return extent != Extent::kNone; }
  bool isAll() const { return extent == Extent::kAll; }
  bool hasEveryElement() const { return isAll() || everyElement; }
  const Subfields& child(size_t index) const;

  void add(const Subfields& other);
  // Whether nothing of a value of that type is left out.
  bool covers(const Type& type) const;
  // The same only for the same parts.
  std::string signature() const;
  // As in "r.a, r.list[..2].b, r.map['k']" for the name "r".
  std::string describe(const std::string& name, const Type& type) const;
};

// ".name", or "[2]" for the second field if it has no name.
std::string fieldSuffix(const Type& row, size_t field);

}  // namespace rubato
