#include "format/orc/column_reader.h"

#include "format/nullable.h"
#include "format/orc/byte_decoder.h"

namespace rubato::orc {
namespace {

// Passes `rows` rows of a present stream and returns how many have a value.
uint64_t skipPresent(BooleanDecoder& present, uint64_t rows, PodVector<uint8_t>& flags) {
  uint64_t values = 0;
  while (rows > 0) {
    const size_t piece = std::min<uint64_t>(rows, kBatchRows);
    present.read(piece, flags.resize(piece));
    values += countPresent(flags.data(), piece);
    rows -= piece;
  }
  return values;
}

class LeafReader final : public ColumnReader {
 public:
  LeafReader(const StripeColumn& column, ValueReaderPtr values, uint64_t stride, RowIndexSource index)
      : values_(std::move(values)), stride_(stride), index_(std::move(index)) {
    if (column.mayHaveNulls()) present_.emplace(column.open(StreamKind::kPresent));
  }

  VectorPtr read(uint64_t firstRow, const uint32_t* rows, uint32_t count) override {
    const Selection wanted{rows, count, rows ? rows[0] : 0};
    moveTo(firstRow + wanted.origin);
    row_ += wanted.span();
    const Selection selection = wanted.isDense() ? Selection::all(count) : wanted;
    return present_ ? readWithNulls(selection) : readValues(selection, {count});
  }

 private:
  void moveTo(uint64_t row) {
    invariant(row >= row_, "an ORC column is read backwards");
    if (stride_ > 0 && row - row % stride_ > row_) seek(row / stride_);
    unwantedValues_ += present_ ? skipPresent(*present_, row - row_, flags_) : row - row_;
    row_ = row;
  }

  void seek(uint64_t group) {
    const RowIndex* index = index_();
    if (!index) return;
    const std::vector<uint64_t> entry = index->positions(group);
    SeekPositions positions(entry);
    if (present_) present_->seek(positions);
    values_->seek(positions);
    row_ = group * stride_;
    unwantedValues_ = 0;
  }

  VectorPtr readValues(const Selection& selection, const OutputRows& rows) {
    values_->skip(std::exchange(unwantedValues_, 0));
    return values_->read(selection, rows);
  }

  VectorPtr readWithNulls(const Selection& rows) {
    const uint32_t span = rows.span();
    present_->read(span, flags_.resize(span));
    const auto spanValues = static_cast<uint32_t>(countPresent(flags_.data(), span));
    if (spanValues == span) return readValues(rows, {rows.count});

    const uint32_t* offsets = nullptr;
    if (rows.positions) {
      offsets = offsets_.resize(rows.count);
      for (uint32_t i = 0; i < rows.count; ++i) offsets_[i] = rows[i];
    }
    BufferPtr nulls = makeBuffer(rows.count);
    const uint32_t found =
        locateValues(flags_.data(), offsets, rows.count, positions_.resize(rows.count), nulls->as<uint8_t>());
    if (found == 0) {
      unwantedValues_ += spanValues;
      return values_->allNull(rows.count);
    }
    const Selection values{offsets ? positions_.data() : nullptr, found};
    VectorPtr vector = readValues(values, {rows.count, found < rows.count ? std::move(nulls) : nullptr});
    unwantedValues_ = spanValues - values.span();
    return vector;
  }

  ValueReaderPtr values_;
  std::optional<BooleanDecoder> present_;
  uint64_t stride_;
  RowIndexSource index_;
  uint64_t row_ = 0;
  // Values before `row_` that are still to be passed. A seek may yet make that needless.
  uint64_t unwantedValues_ = 0;
  PodVector<uint8_t> flags_;
  PodVector<uint32_t> offsets_;
  PodVector<uint32_t> positions_;
};

}  // namespace

std::unique_ptr<ColumnReader> makeColumnReader(const StripeColumn& column, ValueReaderPtr values,
                                               uint64_t stride, RowIndexSource index) {
  return std::make_unique<LeafReader>(column, std::move(values), stride, std::move(index));
}

bool hasNulls(const StripeColumn& column) {
  if (!column.mayHaveNulls()) return false;
  BooleanDecoder present(column.open(StreamKind::kPresent));
  PodVector<uint8_t> flags;
  return skipPresent(present, column.rows, flags) < column.rows;
}

}  // namespace rubato::orc
