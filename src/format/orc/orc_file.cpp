#include "format/file_format.h"
#include "format/orc/column_reader.h"
#include "format/orc/metadata.h"
#include "format/orc/statistics.h"

namespace rubato::orc {
namespace {

class StripeReader final : public GroupReader {
 public:
  StripeReader(const FileTail& tail, const StripeLocation& stripe, const InputFile& file)
      : tail_(tail),
        rows_(stripe.rows),
        source_{file, tail.compression},
        footer_(readStripeFooter(source_, stripe, tail.typeCount)),
        indexes_(tail.columns.size()) {
    const bool rootIsStruct = tail.columnIds.empty() || tail.columnIds[0] != 0;
    if (rootIsStruct && hasNulls({source_, footer_.columns[0], Type::unknown(), rows_})) {
      fail(ErrorCode::kNotSupported, "ORC files in which whole rows are NULL are not supported");
    }
  }

  std::vector<Zone> zones(size_t column) override {
    const RowIndex* index = rowIndex(column);
    if (!index) return {};
    const bool inUtc = !footer_.timeZone.empty() && isUtc(footer_.timeZone);
    std::vector<Zone> zones;
    zones.reserve(index->size());
    for (uint64_t first = 0; first < rows_; first += tail_.rowIndexStride) {
      const uint64_t rows = std::min(tail_.rowIndexStride, rows_ - first);
      const Bytes statistics = index->statistics(zones.size());
      zones.push_back(
          {first, rows, summarize(statistics, tail_.columns[column].type, rows, tail_.writer, inUtc)});
    }
    return zones;
  }

  std::unique_ptr<ColumnReader> column(const FieldSpec& field) override {
    const size_t index = field.index;
    const ColumnSchema& schema = tail_.columns[index];
    if (schema.type.is(TypeKind::kUnknown)) {
      fail(ErrorCode::kNotSupported, "The type of ORC column '{}' is not supported", schema.name);
    }
    const StripeColumn column{source_, layout(index), schema.type, rows_};
    return makeColumnReader(column, makeValueReader(column), tail_.rowIndexStride,
                            [this, index] { return rowIndex(index); });
  }

 private:
  const ColumnLayout& layout(size_t column) const { return footer_.columns[tail_.columnIds[column]]; }

  ValueReaderPtr makeValueReader(const StripeColumn& column) const {
    if (column.type.physical() == Physical::kString) return makeStringReader(column);
    if (column.layout.hasDictionary)
      damaged(fmt::format("a column of type {} has a dictionary", column.type));
    if (column.type.is(TypeKind::kDecimal)) return makeDecimalReader(column);
    if (column.type.is(TypeKind::kTimestamp)) return makeTimestampReader(column, footer_.timeZone);
    return makeNumberReader(column);
  }

  // Null unless the column has an entry for each row group.
  const RowIndex* rowIndex(size_t column) {
    const uint64_t stride = tail_.rowIndexStride;
    if (stride == 0) return nullptr;
    std::unique_ptr<RowIndex>& index = indexes_[column];
    if (!index) index = std::make_unique<RowIndex>(source_, layout(column).stream(StreamKind::kRowIndex));
    return index->size() == (rows_ + stride - 1) / stride ? index.get() : nullptr;
  }

  const FileTail& tail_;
  uint64_t rows_;
  StreamSource source_;
  StripeFooter footer_;
  std::vector<std::unique_ptr<RowIndex>> indexes_;
};

class OrcFooter final : public FileFooter {
 public:
  explicit OrcFooter(const InputFile& file) : tail_(readFileTail(file)) {}

  const std::vector<ColumnSchema>& columns() const override { return tail_.columns; }
  size_t groupCount() const override { return tail_.stripes.size(); }
  uint64_t groupRows(size_t group) const override { return tail_.stripes[group].rows; }
  uint64_t seekStride(size_t /*group*/) const override { return tail_.rowIndexStride; }

  ValueSummary groupSummary(size_t group, size_t column) const override {
    if (tail_.stripeStatistics.empty()) return {};
    const FileRange range = tail_.stripeStatistics[group][tail_.columnIds[column]];
    return summarize(Bytes(tail_.statistics).substr(range.offset, range.size), tail_.columns[column].type,
                     groupRows(group), tail_.writer, /*inUtc=*/false);
  }

  std::unique_ptr<GroupReader> openGroup(size_t group, const InputFile& file) const override {
    return std::make_unique<StripeReader>(tail_, tail_.stripes[group], file);
  }

 private:
  FileTail tail_;
};

}  // namespace
}  // namespace rubato::orc

namespace rubato {

FileFooterPtr readOrcFooter(const InputFile& file) { return std::make_shared<orc::OrcFooter>(file); }

}  // namespace rubato
