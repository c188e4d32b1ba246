#include <charconv>

#include "connector/batch_scan.h"
#include "connector/connectors.h"
#include "connector/tpch/tables.h"

namespace rubato {
namespace {

// Row counts and keys of larger scales would not fit 64 bits.
constexpr double kMaxNamedScale = 1e9;

std::optional<double> scaleOf(std::string_view schema) {
  if (schema == "tiny") return 0.01;
  if (!schema.starts_with("sf")) return std::nullopt;
  double scale = 0;
  const char* const end = schema.data() + schema.size();
  if (std::from_chars(schema.data() + 2, end, scale).ptr == end && scale > 0 && scale <= kMaxNamedScale) {
    return scale;
  }
  return std::nullopt;
}

class TpchTable final : public ConnectorTable {
 public:
  TpchTable(TableName name, double scale, tpch::GeneratedTable table)
      : name_(std::move(name)), scale_(scale), table_(std::move(table)) {
    for (const tpch::GeneratedColumn& column : table_.columns) {
      columns_.push_back(column.schema);
      columns_.back().nullable = false;
    }
  }

  const TableName& name() const override { return name_; }
  const std::vector<ColumnSchema>& columns() const override { return columns_; }
  std::string version() const override { return "generated"; }
  double estimateRows() const override { return static_cast<double>(table_.units) * table_.rowsPerUnit; }

  ColumnEstimate estimateColumn(size_t index) const override {
    ColumnEstimate estimate = table_.columns[index].estimate;
    estimate.distinctValues = std::min(estimate.distinctValues.value_or(estimateRows()), estimateRows());
    return estimate;
  }

  std::unique_ptr<TableScan> scan(ScanSpec spec, QueryContext&) const override {
    if (table_.growsWithScale && (scale_ < tpch::kMinScale || scale_ > tpch::kMaxScale)) {
      fail(ErrorCode::kNotSupported, "Cannot generate {}: the scale must be from {} to {}", name_.toString(),
           tpch::kMinScale, tpch::kMaxScale);
    }
    const int64_t batchUnits = kBatchRows / table_.rowsPerUnit;
    return makeBatchScan((table_.units + batchUnits - 1) / batchUnits,
                         [this, batchUnits, fields = std::move(spec.fields)](size_t batch) {
                           const int64_t begin = static_cast<int64_t>(batch) * batchUnits;
                           return generate(fields, begin, std::min(begin + batchUnits, table_.units));
                         });
  }

 private:
  Batch generate(const std::vector<FieldSpec>& fields, int64_t begin, int64_t end) const {
    const tpch::Slots slots = table_.rowsOf(begin, end);
    Batch batch({}, slots.size());
    for (const FieldSpec& field : fields) batch.addColumn(table_.columns[field.index].generate(slots));
    return batch;
  }

  TableName name_;
  double scale_;
  tpch::GeneratedTable table_;
  std::vector<ColumnSchema> columns_;
};

class TpchConnector final : public Connector {
 public:
  std::vector<std::string> schemas() override {
    return {"sf1", "sf100", "sf1000", "sf10000", "sf100000", "sf300", "sf3000", "sf30000", "tiny"};
  }
  bool hasSchema(const std::string& schema) override { return scaleOf(schema).has_value(); }

  std::vector<std::string> tables(const std::string& schema) override {
    return hasSchema(schema) ? tpch::tableNames() : std::vector<std::string>();
  }

  std::shared_ptr<const ConnectorTable> findTable(const TableName& name) override {
    const std::optional<double> scale = scaleOf(name.schema);
    auto table = scale ? tpch::defineTable(name.table, *scale) : std::nullopt;
    return table ? std::make_shared<TpchTable>(name, *scale, std::move(*table)) : nullptr;
  }
};

}  // namespace

std::unique_ptr<Connector> makeTpchConnector() { return std::make_unique<TpchConnector>(); }

}  // namespace rubato
