#pragma once

#include <vector>

#include "vector/vector.h"

namespace rubato::write_module {

// Parquet stores each scalar part of a nested value as a column of its own, with an entry for each value,
// NULL and empty collection on the way down. These are the entries at one node of the type.
struct Levels {
  // For each entry: how many of the optional and repeated nodes so far are there.
  std::vector<uint16_t> definitions;
  // For each entry: the depth of the collection in which it is a further element, or 0 for a row's first.
  // Empty outside collections.
  std::vector<uint16_t> repetitions;
  // For each entry that reaches the node: its row in the node's vector.
  std::vector<uint32_t> rows;
  // The definition of such an entry, and how many collections lie around it.
  uint16_t definition = 0;
  uint16_t depth = 0;

  void start(Rows all) {
    definitions.assign(all.size(), 0);
    repetitions.clear();
    rows.assign(all.begin(), all.end());
    definition = depth = 0;
  }

  // Goes on to the rows of the vector's leaf.
  void enterRequired(const Vector& vector) {
    if (vector.isConstant()) std::ranges::fill(rows, 0);
    if (!vector.isDictionary()) return;
    const uint32_t* indices = vector.indices();
    for (uint32_t& row : rows) row = indices[row];
  }

  // The same, and entries that are NULL stay behind.
  void enterOptional(const Vector& vector) {
    enterRequired(vector);
    const uint16_t above = definition++;
    const uint8_t* nulls = vector.leaf().nulls();
    if (!nulls) {
      for (uint16_t& level : definitions) level += level == above;
      return;
    }
    size_t next = 0;
    size_t kept = 0;
    for (uint16_t& level : definitions) {
      if (level != above) continue;
      const uint32_t row = rows[next++];
      const bool present = nulls[row] == 0;
      rows[kept] = row;
      kept += present;
      level += present;
    }
    rows.resize(kept);
  }

  // The entries of the elements of a flat array or map.
  Levels elementsOf(const Vector& leaf) const {
    const auto* ranges = leaf.values<ElementRange>();
    size_t elementCount = 0;
    size_t entryCount = definitions.size();
    for (const uint32_t row : rows) {
      elementCount += ranges[row].size;
      entryCount += std::max(ranges[row].size, 1U) - 1;
    }
    Levels inner{.definition = static_cast<uint16_t>(definition + 1),
                 .depth = static_cast<uint16_t>(depth + 1)};
    inner.definitions.assign(entryCount, inner.definition);
    inner.repetitions.assign(entryCount, inner.depth);
    inner.rows.resize(elementCount);
    const uint32_t* row = rows.data();
    uint32_t* element = inner.rows.data();
    for (size_t i = 0, entry = 0; i < definitions.size(); ++i) {
      const ElementRange range = definitions[i] == definition ? ranges[*row++] : ElementRange{};
      inner.repetitions[entry] = repetitions.empty() ? 0 : repetitions[i];
      if (range.size == 0) inner.definitions[entry] = definitions[i];
      for (uint32_t k = 0; k < range.size; ++k) *element++ = range.offset + k;
      entry += std::max(range.size, 1U);
    }
    return inner;
  }
};

}  // namespace rubato::write_module
