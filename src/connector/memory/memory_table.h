#pragma once

#include "catalog/owned_view.h"
#include "spi/column_sketch.h"
#include "spi/table_scan.h"
#include "vector/vector_builder.h"

namespace rubato {

// Rows in flat vectors that own their memory, which is charged to the process and not to a statement.
struct StoredRows {
  std::vector<std::shared_ptr<const Batch>> batches;
  std::vector<ColumnSketch> sketches;
  uint64_t count = 0;
};

// Copies rows into batches of the usual size.
class MemoryTableWriter {
 public:
  explicit MemoryTableWriter(const std::vector<ColumnSchema>& columns);

  void append(const Batch& batch);
  StoredRows finish();

 private:
  void flush();

  std::vector<VectorBuilder> builders_;
  uint32_t pending_ = 0;
  StoredRows rows_;
};

// One state of a table. It never changes: an insert makes a new state that shares the old one's batches.
class MemoryTable final : public ConnectorTable, public OwnedView {
 public:
  MemoryTable(TableName name, std::vector<ColumnSchema> columns, std::optional<ViewDefinition> view = {},
              std::string owner = {});

  std::shared_ptr<const MemoryTable> withRows(const StoredRows& added) const;
  std::shared_ptr<const MemoryTable> withName(TableName name) const;
  std::shared_ptr<const MemoryTable> withComment(const std::optional<std::string>& column,
                                                 const std::optional<std::string>& comment) const;
  // The same in all states of a table, and different for another table that takes its name.
  uint64_t identity() const { return identity_; }

  const TableName& name() const override { return name_; }
  const std::vector<ColumnSchema>& columns() const override { return columns_; }
  std::optional<std::string> comment() const override { return comment_; }
  const ViewDefinition* view() const override { return view_ ? &*view_ : nullptr; }
  std::string owner() const override { return owner_; }
  std::string version() const override;
  double estimateRows() const override { return static_cast<double>(rows_.count); }
  ColumnEstimate estimateColumn(size_t index) const override { return rows_.sketches[index].estimate(); }
  std::unique_ptr<TableScan> scan(ScanSpec spec, QueryContext& query) const override;

 private:
  void add(const std::shared_ptr<const Batch>& batch);

  TableName name_;
  std::vector<ColumnSchema> columns_;
  std::optional<std::string> comment_;
  std::optional<ViewDefinition> view_;
  std::string owner_;
  uint64_t identity_;
  StoredRows rows_;
};

}  // namespace rubato
