#pragma once

#include "format/file_format.h"
#include "format/orc/metadata.h"

namespace rubato::orc {

// One stripe, as one thread reads it. The tail and the file outlive it, and it outlives its column readers.
class OpenStripe {
 public:
  OpenStripe(const FileTail& tail, const StripeLocation& stripe, const InputFile& file);

  const FileTail& tail() const { return tail_; }
  uint64_t rows() const { return rows_; }
  StreamSource& source() { return source_; }
  const StripeFooter& footer() const { return footer_; }
  // Null unless the column has an entry for each row group.
  const RowIndex* rowIndex(uint32_t id);

 private:
  const FileTail& tail_;
  uint64_t rows_;
  StreamSource source_;
  StripeFooter footer_;
  std::vector<std::unique_ptr<RowIndex>> indexes_;
};

// For a node with only structs above it. `defaultZone` is the writer's if the stripe names none.
std::unique_ptr<ColumnReader> makeColumnReader(OpenStripe& stripe, uint32_t id, const Subfields& used,
                                               ZoneId defaultZone);

}  // namespace rubato::orc
