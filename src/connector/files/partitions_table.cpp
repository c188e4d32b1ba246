#include "connector/batch_scan.h"
#include "connector/files/file_table.h"
#include "vector/row_order.h"
#include "vector/value_rows.h"

namespace rubato {
namespace {

class PartitionsTable final : public ConnectorTable {
 public:
  PartitionsTable(TableName name, const FileTable& table) : name_(std::move(name)) {
    for (const ColumnSchema& key : table.keyColumns()) {
      columns_.push_back({key.name, key.type, key.comment});
      hash_ = hashInt64(hash_ ^ std::hash<std::string>()(key.type.toString()));
    }
    for (Partition& partition : table.confirmedPartitions()) {
      hash_ = hashInt64(hash_ ^ std::hash<std::string>()(partition.name));
      rows_.push_back(std::move(partition.keys));
    }
  }

  const TableName& name() const override { return name_; }
  const std::vector<ColumnSchema>& columns() const override { return columns_; }
  std::string version() const override { return fmt::format("{:016x}", hash_); }
  double estimateRows() const override { return static_cast<double>(rows_.size()); }
  ColumnEstimate estimateColumn(size_t /*index*/) const override { return {}; }

  std::unique_ptr<TableScan> scan(ScanSpec spec, QueryContext& /*query*/) const override {
    std::vector<Type> types;
    std::ranges::transform(columns_, std::back_inserter(types), &ColumnSchema::type);
    std::vector<size_t> fields;
    std::ranges::transform(spec.fields, std::back_inserter(fields), &FieldSpec::index);
    const std::vector<Batch> batches = batchesOf(types, rows_);
    return makeBatchScan(batches.size(), [=](size_t index) { return batches[index].select(fields); });
  }

 private:
  TableName name_;
  std::vector<ColumnSchema> columns_;
  ValueRows rows_;
  uint64_t hash_ = 0;
};

}  // namespace

std::optional<TableName> partitionedTableOf(const TableName& name) {
  constexpr std::string_view kSuffix = "$partitions";
  if (!name.table.ends_with(kSuffix) || name.table == kSuffix) return std::nullopt;
  return TableName{name.catalog, name.schema, name.table.substr(0, name.table.size() - kSuffix.size())};
}

std::shared_ptr<const ConnectorTable> makePartitionsTable(TableName name, const FileTable& table) {
  return table.keyColumns().empty() ? nullptr : std::make_shared<PartitionsTable>(std::move(name), table);
}

}  // namespace rubato
