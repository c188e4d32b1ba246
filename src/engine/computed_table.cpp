#include "engine/computed_table.h"

#include <atomic>

#include "connector/batch_scan.h"

namespace rubato {
namespace {

class ComputedTable final : public ConnectorTable {
 public:
  ComputedTable(TableName name, std::vector<ColumnSchema> columns, std::vector<Batch> batches)
      : name_(std::move(name)), columns_(std::move(columns)), batches_(std::move(batches)) {
    for (const Batch& batch : batches_) rows_ += batch.rows();
  }

  const TableName& name() const override { return name_; }
  const std::vector<ColumnSchema>& columns() const override { return columns_; }
  std::string version() const override { return fmt::to_string(number_); }
  bool isTemporary() const override { return true; }
  bool allowsSampling() const override { return false; }
  double estimateRows() const override { return static_cast<double>(rows_); }
  ColumnEstimate estimateColumn(size_t /*index*/) const override { return {}; }

  std::unique_ptr<TableScan> scan(ScanSpec spec, QueryContext& /*query*/) const override {
    std::vector<size_t> columns;
    columns.reserve(spec.fields.size());
    for (const FieldSpec& field : spec.fields) columns.push_back(field.index);
    return makeBatchScan(batches_.size(),
                         [this, columns](size_t index) { return batches_[index].select(columns); });
  }

 private:
  static inline std::atomic<uint64_t> made_ = 0;

  uint64_t number_ = made_++;
  TableName name_;
  std::vector<ColumnSchema> columns_;
  std::vector<Batch> batches_;
  uint64_t rows_ = 0;
};

}  // namespace

TablePtr makeComputedTable(TableName name, std::vector<ColumnSchema> columns, std::vector<Batch> batches) {
  return std::make_shared<ComputedTable>(std::move(name), std::move(columns), std::move(batches));
}

}  // namespace rubato
