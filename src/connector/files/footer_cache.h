#pragma once

#include <mutex>

#include "connector/files/column_summary.h"
#include "connector/files/listing.h"
#include "format/data_file.h"

namespace rubato {

// One version of a file, with its footer and what has been worked out from that.
class KnownFile {
 public:
  explicit KnownFile(DataFile data);

  const DataFile& data() const { return data_; }
  // The file's columns, with names in lower case.
  const std::vector<ColumnSchema>& columns() const { return columns_; }
  double rows() const { return rows_; }
  // Computed on first use.
  const ColumnSummary& summary(size_t column) const;

 private:
  ColumnSummary summarize(size_t column) const;

  DataFile data_;
  std::vector<ColumnSchema> columns_;
  double rows_ = 0;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<ColumnSummary>> summaries_;
};

using KnownFilePtr = std::shared_ptr<const KnownFile>;

// Reads the footer, unless the process's bounded cache has it for this very version of the file.
KnownFilePtr loadFooter(const ListedFile& file);

}  // namespace rubato
