#include "format/parquet/definition_levels.h"

#include "format/bit_unpack.h"
#include "format/nullable.h"

namespace rubato::parquet {

bool DefinitionLevels::open(const PageHeader& header, Page& page) {
  nextRow_ = nextValue_ = 0;
  bits_ = nullptr;
  if (header.kind == PageKind::kDataV2) {
    runs_ = HybridDecoder(page.definitionLevels, 1);
  } else if (header.definitionEncoding == ValueEncoding::kBitPacked) {
    bits_ = page.body.take((header.values + 7) / 8).data();
    return true;
  } else {
    require(header.definitionEncoding == ValueEncoding::kRle, "definition levels have an unknown encoding");
    runs_ = HybridDecoder(page.body.take(load<uint32_t>(page.body.take(4).data())), 1);
  }
  return !runs_.startsWithOnes(header.values);
}

Wanted DefinitionLevels::locate(const Wanted& rows, uint8_t* nulls) {
  constexpr uint64_t kSkipStep = 16384;
  while (nextRow_ < rows[0]) readPresent(std::min(kSkipStep, rows[0] - nextRow_));
  const auto firstValue = static_cast<int64_t>(nextValue_);
  const uint8_t* present = readPresent(rows.end() - rows[0]);
  if (!rows.rows) return {nullptr, firstValue, locateValues(present, nullptr, rows.count, nullptr, nulls)};
  // The first half holds the rows as places in `present`.
  uint32_t* places = positions_.resize(size_t{2} * rows.count);
  uint32_t* positions = places + rows.count;
  std::transform(rows.rows, rows.rows + rows.count, places,
                 [first = rows.rows[0]](uint32_t row) { return row - first; });
  return {positions, firstValue, locateValues(present, places, rows.count, positions, nulls)};
}

const uint8_t* DefinitionLevels::readPresent(size_t rows) {
  present_.clear();
  uint8_t* present = present_.resize(rows);
  if (bits_) {
    unpackFlags(BitOrder::kBig, bits_, nextRow_, rows, present);
  } else {
    runs_.readFlags(nextRow_, rows, present);
  }
  nextRow_ += rows;
  nextValue_ += countPresent(present, rows);
  return present;
}

}  // namespace rubato::parquet
