#pragma once

#include "advice/layout/table_layout.h"
#include "advice/layout/table_sample.h"

namespace rubato::advice {

// The sample as files of some layout would hold it: row groups or stripes, and in them zones, the least that
// a reader can skip. A zone has as many sampled rows as stand for its true size.
struct Arrangement {
  struct Bounds {
    uint32_t min = UINT32_MAX;
    uint32_t max = 0;
    bool hasNull = false;
  };
  struct Zone {
    // One of its rows, which tells its partition.
    uint32_t row = 0;
    uint32_t bucket = 0;
    uint32_t group = 0;
    uint32_t sampledRows = 0;
  };

  TableLayout layout;
  std::vector<Zone> zones;
  // For each row of the sample.
  std::vector<uint32_t> zoneOf;
  // For each ranked column, the statistics that apply to each zone. Empty if the files have none.
  std::map<size_t, std::vector<Bounds>> bounds;

  // How many rows each sampled one stands for. Of a very large table only a part is modelled.
  double rowsPerSample = 1;
  // The true sizes of a usual group and zone.
  double groupRows = 0;
  double zoneRows = 0;
  // For each visible column.
  std::vector<ColumnCost> costs;
  // Not zero if a group is read whole, whichever columns are wanted.
  double wholeBytesPerRow = 0;
};

// What a target's writer is set to.
struct Writing {
  Target target;
  StoredFormat format;
  Codec codec;
  double sortBufferBytes;
};

Arrangement arrangeAsStored(const TableSample& sample, const StoredFiles& files, TableLayout layout,
                            Target target);
// `layout` starts with the partition keys of `present`.
Arrangement arrangeAnew(const TableSample& sample, const StoredFiles& files, const Arrangement& present,
                        TableLayout layout, const Writing& writing);

// Of all columns.
double bytesPerRow(const Arrangement& arrangement);

}  // namespace rubato::advice
