#pragma once

#include <chrono>
#include <mutex>

#include "connector/files/column_summary.h"
#include "format/data_file.h"

namespace rubato {

struct HiveTextLayout;

// One version of a file, with its footer and what has been worked out from that.
class KnownFile {
 public:
  explicit KnownFile(DataFile data);

  const DataFile& data() const { return data_; }
  // The file's columns, with names in lower case.
  const std::vector<ColumnSchema>& columns() const { return columns_; }
  // Whether they are _col0, _col1 and so on, as in ORC files from before Hive 2.
  bool lacksColumnNames() const;
  double rows() const { return rows_; }
  // Computed on first use.
  const ColumnSummary& summary(size_t column) const;
  // About how much of the file a scan of the column reads, from 0 to 1; 0 if the format has no columns apart.
  // Computed on first use.
  double shareOfBytes(size_t column) const;

 private:
  ColumnSummary summarize(size_t column) const;

  DataFile data_;
  std::vector<ColumnSchema> columns_;
  double rows_ = 0;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<ColumnSummary>> summaries_;
  mutable std::vector<std::optional<double>> shares_;
};

using KnownFilePtr = std::shared_ptr<const KnownFile>;

// File times advance in ticks, so what was very fresh when it was seen could change again and keep its times.
bool mayChangeUnseen(const FileEntry& entry, std::chrono::system_clock::time_point seen);

// Reads the footer, unless the process's bounded cache has it for this very version of the file.
// `layout` is for a text file of a metastore's table.
KnownFilePtr loadFooter(const FileSystemPtr& fileSystem, const FileEntry& file,
                        const HiveTextLayout* layout = nullptr);

}  // namespace rubato
