#include "format/orc/nested_readers.h"

#include <numeric>

#include "format/nullable.h"
#include "format/orc/byte_decoder.h"

namespace rubato::orc {
namespace {

// Says for each value of a union whether it is of one branch, as a present stream would.
class TagDecoder {
 public:
  TagDecoder(Stream stream, uint8_t tag) : tags_(std::move(stream)), tag_(tag) {}

  void seek(SeekPositions& positions) { tags_.seek(positions); }
  void read(size_t count, uint8_t* out) {
    tags_.read(count, out);
    std::transform(out, out + count, out, [wanted = tag_](uint8_t tag) { return tag == wanted; });
  }

 private:
  ByteDecoder tags_;
  uint8_t tag_;
};

// Its values are slots: those that a flag marks have one of the inner reader's values, and the others are
// NULL.
template <typename Flags>
class NullableReader final : public ValueReader {
 public:
  NullableReader(Flags present, ValueReaderPtr values)
      : present_(std::move(present)), values_(std::move(values)) {}

  void seek(SeekPositions& positions) override {
    present_.seek(positions);
    values_->seek(positions);
    unwantedValues_ = 0;
  }

  void skip(uint64_t count) override {
    while (count > 0) {
      const auto piece = static_cast<uint32_t>(std::min<uint64_t>(count, kBatchRows));
      unwantedValues_ += readFlags(piece);
      count -= piece;
    }
  }

  VectorPtr read(const Selection& slots, const OutputRows& rows) override {
    const uint32_t spanValues = readFlags(slots.span());
    if (spanValues == slots.span()) return readValues(slots, rows);

    const uint32_t* offsets = nullptr;
    if (slots.positions) {
      offsets = offsets_.resize(slots.count);
      for (uint32_t i = 0; i < slots.count; ++i) offsets_[i] = slots[i];
    }
    BufferPtr nulls = makeBuffer(rows.count);
    const uint32_t found = locateValues(flags_.data(), offsets, slots.count, positions_.resize(slots.count),
                                        nulls->as<uint8_t>());
    if (found == 0) {
      unwantedValues_ += spanValues;
      return allNull(rows.count);
    }
    if (rows.nulls) addOuterNulls(nulls->as<uint8_t>(), slots.count, rows);
    const Selection values{offsets ? positions_.data() : nullptr, found};
    VectorPtr vector = readValues(values, {rows.count, found < rows.count ? std::move(nulls) : nullptr});
    unwantedValues_ = spanValues - values.span();
    return vector;
  }

  VectorPtr allNull(uint32_t count) override { return values_->allNull(count); }

 private:
  // Returns how many are set.
  uint32_t readFlags(uint32_t count) {
    flags_.clear();
    present_.read(count, flags_.resize(count));
    return static_cast<uint32_t>(countPresent(flags_.data(), count));
  }

  VectorPtr readValues(const Selection& selection, const OutputRows& rows) {
    values_->skip(std::exchange(unwantedValues_, 0));
    return values_->read(selection, rows);
  }

  static void addOuterNulls(uint8_t* nulls, uint32_t slots, const OutputRows& rows) {
    const uint8_t* outer = rows.nulls->as<uint8_t>();
    spreadValues(nulls, 1, slots, outer, rows.count);
    std::transform(nulls, nulls + rows.count, outer, nulls, std::bit_or<>());
  }

  Flags present_;
  ValueReaderPtr values_;
  // Values that are still to be passed. A seek may yet make that needless.
  uint64_t unwantedValues_ = 0;
  PodVector<uint8_t> flags_;
  PodVector<uint32_t> offsets_;
  PodVector<uint32_t> positions_;
};

// Each field has a slot for each row that is not NULL, and decodes straight into the rows of the output.
class RowReader final : public ValueReader {
 public:
  RowReader(Type type, std::vector<ValueReaderPtr> fields)
      : type_(std::move(type)), fields_(std::move(fields)) {
    for (const Type& field : type_.children()) fillers_.emplace_back(field);
  }

  void seek(SeekPositions& positions) override {
    for (const ValueReaderPtr& field : fields_) {
      // The fields of a union all read its one stream of tags.
      SeekPositions own = positions;
      if (field) field->seek(own);
    }
  }

  void skip(uint64_t count) override {
    for (const ValueReaderPtr& field : fields_) {
      if (field) field->skip(count);
    }
  }

  VectorPtr read(const Selection& selection, const OutputRows& rows) override {
    return assemble(rows, [&](ValueReader& field) { return field.read(selection, rows); });
  }

  VectorPtr allNull(uint32_t count) override {
    return assemble({count, PodVector<uint8_t>(count, 1).release()},
                    [&](ValueReader& field) { return field.allNull(count); });
  }

 private:
  VectorPtr assemble(const OutputRows& rows, FunctionRef<VectorPtr(ValueReader&)> readField) {
    std::vector<VectorPtr> fields(fields_.size());
    for (size_t i = 0; i < fields.size(); ++i) {
      fields[i] = fields_[i] ? readField(*fields_[i]) : fillers_[i].rows(rows.count);
    }
    MutableVectorPtr vector = Vector::flat(type_, rows.count);
    vector->setChildren(std::move(fields));
    vector->setNulls(rows.nulls);
    return vector;
  }

  Type type_;
  std::vector<ValueReaderPtr> fields_;
  std::vector<NullFiller> fillers_;
};

// A stream of lengths says how many of the children's slots each array or map has.
class ListReader final : public FlatValueReader {
 public:
  ListReader(const StripeColumn& column, ElementPicker picker, std::vector<ValueReaderPtr> children)
      : FlatValueReader(column.type),
        lengthDecoder_(column.integers(StreamKind::kLength, Sign::kUnsigned)),
        picker_(std::move(picker)),
        children_(std::move(children)) {}

  void seek(SeekPositions& positions) override {
    lengthDecoder_.seek(positions);
    for (const ValueReaderPtr& child : children_) {
      if (child) child->seek(positions);
    }
  }

  void skip(uint64_t count) override {
    uint64_t elements = 0;
    while (count > 0) {
      const auto piece = static_cast<uint32_t>(std::min<uint64_t>(count, kBatchRows));
      elements += readLengths(piece);
      count -= piece;
    }
    for (const ValueReaderPtr& child : children_) {
      if (child) child->skip(elements);
    }
  }

 private:
  // Returns their sum.
  uint64_t readLengths(uint32_t count) {
    lengths_.clear();
    lengthDecoder_.read(Selection::all(count), lengths_.resize(count));
    return std::accumulate(lengths_.begin(), lengths_.end(), uint64_t{0});
  }

  void decode(const Selection& selection, Vector& out) override {
    spanElements_ = readLengths(selection.span());
    if (spanElements_ > kMaxSpanElements) failTooManyElements();
    std::exclusive_scan(lengths_.begin(), lengths_.end(), starts_.resize(lengths_.size()), uint32_t{0});
    selection.pick([starts = starts_.data(),
                    lengths = lengths_.data()](uint32_t i) { return ElementRange{starts[i], lengths[i]}; },
                   out.mutableValues<ElementRange>());
  }

  void complete(Vector& lists) override {
    uint32_t passed[ElementPicker::kGuessedKeys + 1] = {};
    picker_.fill(lists, [&](size_t child, uint32_t first, const uint32_t* positions, uint32_t count) {
      const Selection elements{positions, count, positions ? positions[0] : 0};
      children_[child]->skip(first + elements.origin);
      passed[child] = first + elements.origin + elements.span();
      return children_[child]->read(elements, {count});
    });
    for (size_t child = 0; child < children_.size(); ++child) {
      if (children_[child]) children_[child]->skip(spanElements_ - passed[child]);
    }
    spanElements_ = 0;
  }

  IntegerDecoder lengthDecoder_;
  ElementPicker picker_;
  std::vector<ValueReaderPtr> children_;
  // Of the lists just decoded, wanted or not.
  uint64_t spanElements_ = 0;
  PodVector<uint32_t> lengths_;
  PodVector<uint32_t> starts_;
};

}  // namespace

ValueReaderPtr withNulls(const StripeColumn& column, ValueReaderPtr values) {
  return std::make_unique<NullableReader<BooleanDecoder>>(BooleanDecoder(column.open(StreamKind::kPresent)),
                                                          std::move(values));
}

ValueReaderPtr makeBranchReader(const StripeColumn& column, uint8_t tag, ValueReaderPtr values) {
  return std::make_unique<NullableReader<TagDecoder>>(TagDecoder(column.open(StreamKind::kData), tag),
                                                      std::move(values));
}

ValueReaderPtr makeRowReader(const Type& type, std::vector<ValueReaderPtr> fields) {
  return std::make_unique<RowReader>(type, std::move(fields));
}

ValueReaderPtr makeListReader(const StripeColumn& column, ElementPicker picker,
                              std::vector<ValueReaderPtr> children) {
  return std::make_unique<ListReader>(column, std::move(picker), std::move(children));
}

}  // namespace rubato::orc
