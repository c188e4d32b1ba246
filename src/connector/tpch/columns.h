#pragma once

#include <functional>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "connector/tpch/random.h"
#include "connector/tpch/words.h"
#include "vector/vector.h"

// The kinds of column that TPC-H's tables are made of.
namespace rubato::tpch {

// Some rows of a table. Rows come in units, such as the lines of one order, and each unit has the same number
// of slots in every random stream whether it fills them or not. A row is known by its slot, so these ascend.
using Slots = std::vector<int64_t>;
// One for each row.
using Numbers = std::vector<int64_t>;
using NumberSource = std::function<Numbers(const Slots&)>;

// The stream of `seed` where each row's draws begin.
std::vector<Random> streamsAt(const Slots& slots, uint32_t seed, uint32_t drawsPerSlot);

// One uniform draw for each row.
struct Uniform {
  uint32_t seed;
  int64_t low;
  int64_t high;

  Numbers operator()(const Slots& slots) const;
};

// What estimates say of a column's numbers.
struct Spread {
  int64_t min;
  int64_t max;
  int64_t distinct = max - min + 1;
};

struct GeneratedColumn {
  ColumnSchema schema;
  ColumnEstimate estimate;
  std::function<VectorPtr(const Slots&)> generate;
};

// Numbers as they are for an integer or date type; for double, they count hundredths.
GeneratedColumn numberColumn(std::string name, const Type& type, Spread spread, NumberSource source);
GeneratedColumn numberColumn(std::string name, const Type& type, Uniform source);
// The word at each position given, or a uniform choice.
GeneratedColumn wordColumn(std::string name, int32_t length, const Words& words, NumberSource positions);
GeneratedColumn wordColumn(std::string name, int32_t length, const Words& words, uint32_t seed);
// "Clerk#000000042"
GeneratedColumn labelColumn(std::string name, int32_t length, std::string_view prefix, int64_t distinct,
                            NumberSource source);

// Every row differs in these, near enough.
GeneratedColumn addressColumn(uint32_t seed);
GeneratedColumn phoneColumn(uint32_t seed, Uniform nation);
GeneratedColumn partNameColumn(const Words& colors);
GeneratedColumn commentColumn(int32_t length, uint32_t seed, int32_t averageLength);
// A comment column in which one row in a thousand has a customer's complaint or recommendation.
GeneratedColumn withCustomerReviews(GeneratedColumn comments);

}  // namespace rubato::tpch
