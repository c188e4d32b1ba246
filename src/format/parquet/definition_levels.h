#pragma once

#include "base/buffer.h"
#include "format/parquet/hybrid_decoder.h"
#include "format/parquet/page_reader.h"

namespace rubato::parquet {

// Says which rows of a flat column's page are NULL, and which values the others have.
class DefinitionLevels {
 public:
  // Takes the levels off the page. Returns whether it may have NULLs; if not, rows and values are the same.
  bool open(const PageHeader& header, Page& page);

  // Sets nulls[i] for each wanted row, and returns the values of the others: perhaps none, and good until
  // the next call. Rows lie past those of earlier calls.
  Wanted locate(const Wanted& rows, uint8_t* nulls);

 private:
  const uint8_t* readPresent(size_t rows);

  HybridDecoder runs_;
  // In place of runs, for the deprecated BIT_PACKED encoding.
  const uint8_t* bits_ = nullptr;
  uint64_t nextRow_ = 0;
  uint64_t nextValue_ = 0;
  PodVector<uint8_t> present_;
  PodVector<uint32_t> positions_;
};

}  // namespace rubato::parquet
