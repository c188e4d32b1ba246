#include "format/evolution.h"

#include <gtest/gtest.h>

#include "vector/vector_ops.h"

namespace rubato {
namespace {

// The fields of the file's row (b => 1, a => 2) under a table's row of a, b and c.
std::vector<Value> adaptedFields(bool fieldsByName) {
  const Type stored = Type::row({Type::integer(), Type::integer()}, {"b", "a"});
  const Type wanted = Type::row({Type::bigint(), Type::bigint(), Type::bigint()}, {"a", "b", "c"});
  const Value row =
      Value::ofChildren(stored, {Value::ofInteger(Type::integer(), 1), Value::ofInteger(Type::integer(), 2)});
  TypeAdapter adapter(stored, wanted, Subfields::all(), {"r", fieldsByName});
  return adapter.apply(flatten(Vector::constant(row, 1)))->valueAt(0).children();
}

TEST(Evolution, MatchesFieldsByNameOrByPosition) {
  const Value missing = Value::null(Type::bigint());
  EXPECT_EQ(adaptedFields(true), (std::vector{Value::bigint(2), Value::bigint(1), missing}));
  EXPECT_EQ(adaptedFields(false), (std::vector{Value::bigint(1), Value::bigint(2), missing}));
}

TEST(Evolution, RefusesAMismatchOnlyInAPartThatIsUsed) {
  const Type stored = Type::row({Type::integer(), Type::array(Type::date())}, {"a", "b"});
  const Type wanted = Type::row({Type::bigint(), Type::boolean()}, {"a", "b"});
  const TypeAdapter ofFirst(stored, wanted, Subfields::ofChild(0, Subfields::all()), {"r", true});
  EXPECT_FALSE(ofFirst.storedParts().child(1).isUsed());
  EXPECT_THROW(TypeAdapter(stored, wanted, Subfields::all(), {"r", true}), Error);
}

}  // namespace
}  // namespace rubato
