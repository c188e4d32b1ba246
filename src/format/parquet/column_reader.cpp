#include "format/parquet/column_reader.h"

#include "format/nullable.h"
#include "format/parquet/definition_levels.h"
#include "format/parquet/hybrid_decoder.h"
#include "format/parquet/value_decoder.h"
#include "vector/vector_builder.h"

namespace rubato::parquet {
namespace {

bool usesDictionary(ValueEncoding encoding) {
  return encoding == ValueEncoding::kRleDictionary || encoding == ValueEncoding::kPlainDictionary;
}

// The result of one read, which may span pages. Values gather at the front, without the NULLs: as codes
// for as long as every page uses the dictionary, and in `flat` from the first that does not.
struct Output {
  uint32_t rows;
  uint32_t values = 0;
  BufferPtr codes;
  std::optional<ValueSink> flat;
  BufferPtr nulls;
};

class FlatColumnReader final : public ColumnReader {
 public:
  FlatColumnReader(const InputFile& file, const FileColumn& column, const ColumnChunk& chunk)
      : column_(column),
        pages_(file, chunk),
        expectsNulls_(column.optional && chunk.statistics.nullCount != 0U) {}

  VectorPtr read(uint64_t firstRow, const uint32_t* rows, uint32_t count) override {
    const bool contiguous = rows && rows[count - 1] - rows[0] == count - 1;
    const Wanted wanted{contiguous ? nullptr : rows,
                        static_cast<int64_t>(firstRow + (contiguous ? rows[0] : 0)), count};
    Output output{count};
    for (uint32_t done = 0; done < count;) {
      if (wanted[done] >= pageEnd_) openPageOf(wanted[done]);
      const Wanted inPage = wanted.from(done).below(pageEnd_).relativeTo(pageBegin_);
      const Wanted values = pageHasNulls_ ? levels_.locate(inPage, nullsOf(output) + done) : inPage;
      if (values.count > 0) readValues(values, output);
      done += inPage.count;
    }
    return output.flat || !dictionary_ ? finishFlat(output) : finishCodes(output);
  }

 private:
  void openPageOf(uint64_t row) {
    // Lets the page reader use its buffers again.
    decoder_.reset();
    codes_.reset();
    body_ = {};
    while (row >= pageEnd_) {
      const PageHeader& header = pages_.next();
      if (header.kind == PageKind::kDictionary) readDictionary();
      if (header.kind != PageKind::kData && header.kind != PageKind::kDataV2) continue;
      pageBegin_ = pageEnd_;
      pageEnd_ += header.values;
    }
    Page page = pages_.load();
    pageHasNulls_ = column_.optional && levels_.open(pages_.header(), page);
    body_ = std::move(page.body);
  }

  void readDictionary() {
    const PageHeader& header = pages_.header();
    require(!dictionary_, "a column chunk has two dictionaries");
    require(header.encoding == ValueEncoding::kPlain || header.encoding == ValueEncoding::kPlainDictionary,
            "a dictionary has an unknown encoding");
    PageBody body = pages_.load().body;
    const uint64_t leastBits = column_.stored == StoredType::kBoolean ? 1
                               : column_.storedWidth == 0             ? 32
                                                                      : uint64_t{8} * column_.storedWidth;
    require(header.values <= body.size() * 8 / leastBits, "a dictionary is too short for its entries");
    dictionarySize_ = header.values;
    ValueSink sink(column_, dictionarySize_);
    if (dictionarySize_ > 0) {
      makeValueDecoder(column_, ValueEncoding::kPlain, std::move(body))
          ->read({nullptr, 0, dictionarySize_}, sink);
    }
    dictionary_ = sink.finish();
    if (expectsNulls_) addNullEntry();
  }

  void addNullEntry() {
    VectorBuilder builder(column_.type);
    builder.append(*dictionary_);
    builder.appendNulls(1);
    dictionary_ = builder.finish();
  }

  // Decoders are made late because a page of only NULLs may have no bytes for them.
  void readValues(const Wanted& values, Output& output) {
    const ValueEncoding encoding = pages_.header().encoding;
    if (usesDictionary(encoding)) {
      readCodes(values, output);
    } else {
      if (!decoder_) decoder_ = makeValueDecoder(column_, encoding, std::move(body_));
      decoder_->read(values, flatOf(output));
    }
    output.values += values.count;
  }

  void readCodes(const Wanted& values, Output& output) {
    if (!codes_) {
      require(dictionary_ != nullptr, "a page refers to a dictionary that is not there");
      const uint8_t width = body_.take(1)[0];
      codes_.emplace(body_.all(), width);
    }
    uint32_t* codes = codesOf(output) + output.values;
    require(codes_->read(values, codes) < dictionarySize_, "a code is not in its dictionary");
    if (output.flat) output.flat->appendFromDictionary(dictionary_, {codes, values.count});
  }

  static uint8_t* nullsOf(Output& output) {
    if (!output.nulls) output.nulls = PodVector<uint8_t>(output.rows, 0).release();
    return output.nulls->as<uint8_t>();
  }

  static uint32_t* codesOf(Output& output) {
    if (!output.codes) output.codes = makeBuffer(output.rows * sizeof(uint32_t));
    return output.codes->as<uint32_t>();
  }

  ValueSink& flatOf(Output& output) const {
    if (!output.flat) {
      output.flat.emplace(column_, output.rows);
      if (output.values > 0) output.flat->appendFromDictionary(dictionary_, {codesOf(output), output.values});
    }
    return *output.flat;
  }

  VectorPtr finishFlat(Output& output) const {
    MutableVectorPtr vector = flatOf(output).finish();
    if (output.values < output.rows) {
      spreadValues(vector->mutableValues<void>(), widthOf(vector->physical()), output.values, nullsOf(output),
                   output.rows);
      vector->setNulls(std::move(output.nulls));
    }
    return vector;
  }

  VectorPtr finishCodes(Output& output) {
    if (output.values < output.rows) {
      // Only if the statistics were wrong to promise no NULLs.
      if (dictionary_->size() == dictionarySize_) addNullEntry();
      spreadCodes(codesOf(output), output.values, nullsOf(output), output.rows, dictionarySize_);
    }
    return Vector::dictionary(dictionary_, std::move(output.codes), output.rows);
  }

  const FileColumn& column_;
  PageReader pages_;
  bool expectsNulls_;
  VectorPtr dictionary_;
  // Without the NULL entry, which comes last.
  uint32_t dictionarySize_ = 0;

  // The open page.
  uint64_t pageBegin_ = 0;
  uint64_t pageEnd_ = 0;
  bool pageHasNulls_ = false;
  DefinitionLevels levels_;
  PageBody body_;
  std::optional<HybridDecoder> codes_;
  std::unique_ptr<ValueDecoder> decoder_;
};

}  // namespace

std::unique_ptr<ColumnReader> makeColumnReader(const InputFile& file, const FileColumn& column,
                                               const ColumnChunk& chunk) {
  return std::make_unique<FlatColumnReader>(file, column, chunk);
}

}  // namespace rubato::parquet
