#include <array>
#include <numeric>

#include "format/nullable.h"
#include "format/orc/kernels.h"
#include "format/orc/value_reader.h"

namespace rubato::orc {
namespace {

constexpr uint32_t kMaxStringSize = 0x7FFF'FFFF;

StringView viewOf(const uint8_t* bytes, uint32_t size) {
  return StringView::fromPadded(reinterpret_cast<const char*>(bytes), size);
}

// Files pad char to its length, and vectors hold it without trailing spaces.
void trimIfChar(Vector& vector, uint32_t count) {
  if (!vector.type().is(TypeKind::kChar)) return;
  for (StringView& value : std::span(vector.mutableValues<StringView>(), count)) {
    const std::string_view text = value.view();
    value = StringView(text.substr(0, text.find_last_not_of(' ') + 1));
  }
}

// A dictionary's base. In a column with NULLs, it ends with an entry for them.
MutableVectorPtr makeBase(const Type& type, PodVector<StringView> entries, bool withNull) {
  if (withNull) entries.push_back(StringView{});
  const auto size = static_cast<uint32_t>(entries.size());
  MutableVectorPtr base = Vector::flat(type, size, entries.release());
  if (withNull) base->mutableNulls()[size - 1] = 1;
  trimIfChar(*base, size);
  return base;
}

VectorPtr makeDictionary(const VectorPtr& base, BufferPtr codes, uint32_t codeCount, const OutputRows& rows) {
  if (rows.nulls) {
    spreadCodes(codes->as<uint32_t>(), codeCount, rows.nulls->as<uint8_t>(), rows.count, base->size() - 1);
  }
  return Vector::dictionary(base, std::move(codes), rows.count);
}

BufferPtr takeExactly(Stream& stream, uint64_t size) {
  PodVector<uint8_t> bytes = stream.takeUpTo(size);
  if (bytes.size() < size) damaged("a string is longer than its stream");
  return bytes.release();
}

class DictionaryReader final : public ValueReader {
 public:
  explicit DictionaryReader(const StripeColumn& column)
      : column_(column), codes_(column.integers(StreamKind::kData, Sign::kUnsigned)) {}

  void seek(SeekPositions& positions) override { codes_.seek(positions); }
  void skip(uint64_t count) override { codes_.skip(count); }

  VectorPtr read(const Selection& selection, const OutputRows& rows) override {
    BufferPtr codes = makeBuffer(rows.count * sizeof(uint32_t));
    codes_.read(selection, codes->as<uint32_t>());
    if (maxOf(codes->as<uint32_t>(), selection.count) >= column_.layout.dictionarySize) {
      damaged("a code lies outside its dictionary");
    }
    return makeDictionary(base(), std::move(codes), selection.count, rows);
  }

  VectorPtr allNull(uint32_t count) override {
    return Vector::dictionary(base(), PodVector<uint32_t>(count, base()->size() - 1).release(), count);
  }

 private:
  // Memory grows only as lengths are found, so a wrong dictionary size costs nothing.
  PodVector<uint32_t> readLengths() const {
    const uint64_t size = column_.layout.dictionarySize;
    if (size > column_.rows + 1 || size > kMaxStringSize) damaged("a dictionary is larger than its stripe");
    IntegerDecoder decoder = column_.integers(StreamKind::kLength, Sign::kUnsigned);
    PodVector<uint32_t> lengths;
    while (lengths.size() < size) {
      const size_t done = lengths.size();
      const auto piece = static_cast<uint32_t>(std::min<uint64_t>(size - done, kBatchRows));
      decoder.read(Selection::all(piece), lengths.resize(done + piece) + done);
    }
    return lengths;
  }

  const VectorPtr& base() {
    if (base_) return base_;
    const PodVector<uint32_t> lengths = readLengths();
    Stream stream = column_.open(StreamKind::kDictionaryData);
    const BufferPtr text = takeExactly(stream, std::accumulate(lengths.begin(), lengths.end(), uint64_t{0}));
    PodVector<StringView> entries(lengths.size() + 1);
    entries.resize(lengths.size());
    const uint8_t* next = text->as<uint8_t>();
    for (size_t i = 0; i < lengths.size(); next += lengths[i++]) entries[i] = viewOf(next, lengths[i]);
    const MutableVectorPtr base = makeBase(column_.type, std::move(entries), column_.mayHaveNulls());
    base->retain(text);
    return base_ = base;
  }

  StripeColumn column_;
  IntegerDecoder codes_;
  VectorPtr base_;
};

// Writers store strings of one byte directly, since a dictionary would save no space. Filters and
// grouping still run much faster on one, so this makes it, from the bytes seen so far.
class ByteDictionary {
 public:
  explicit ByteDictionary(const StripeColumn& column) : type_(column.type), withNull_(column.mayHaveNulls()) {
    codes_.fill(kUnseen);
  }

  VectorPtr encode(const uint8_t* bytes, const Selection& selection, const OutputRows& rows) {
    BufferPtr buffer = makeBuffer(rows.count * sizeof(uint32_t));
    auto* codes = buffer->as<uint32_t>();
    translate(bytes, selection, codes);
    if (maxOf(codes, selection.count) == kUnseen) {
      extend({bytes, selection.span()});
      translate(bytes, selection, codes);
    }
    return makeDictionary(base_, std::move(buffer), selection.count, rows);
  }

 private:
  static constexpr uint32_t kUnseen = 256;

  void translate(const uint8_t* bytes, Selection selection, uint32_t* out) const {
    selection.pick([bytes, codes = codes_.data()](uint32_t i) { return codes[bytes[i]]; }, out);
  }

  // Codes follow the order of the bytes, so that the stripes of a column mostly agree on them.
  void extend(std::span<const uint8_t> bytes) {
    for (const uint8_t byte : bytes) codes_[byte] = 0;
    PodVector<StringView> entries;
    for (size_t byte = 0; byte < codes_.size(); ++byte) {
      if (codes_[byte] == kUnseen) continue;
      codes_[byte] = static_cast<uint32_t>(entries.size());
      const auto text = static_cast<char>(byte);
      entries.push_back(StringView(&text, 1));
    }
    base_ = makeBase(type_, std::move(entries), withNull_);
  }

  Type type_;
  bool withNull_;
  std::array<uint32_t, 256> codes_{};
  VectorPtr base_;
};

class DirectReader final : public FlatValueReader {
 public:
  explicit DirectReader(const StripeColumn& column)
      : FlatValueReader(column.type),
        text_(column.open(StreamKind::kData)),
        lengthDecoder_(column.integers(StreamKind::kLength, Sign::kUnsigned)),
        byteDictionary_(column) {}

  void seek(SeekPositions& positions) override {
    text_.seek(positions);
    lengthDecoder_.seek(positions);
  }

  void skip(uint64_t count) override {
    while (count > 0) {
      const auto piece = static_cast<uint32_t>(std::min<uint64_t>(count, kBatchRows));
      text_.skip(readLengths(piece) ? piece : std::accumulate(lengths_.begin(), lengths_.end(), uint64_t{0}));
      count -= piece;
    }
  }

  VectorPtr read(const Selection& selection, const OutputRows& rows) override {
    const uint32_t span = selection.span();
    if (!readLengths(span)) return FlatValueReader::read(selection, rows);
    if (text_.available() >= span) return byteDictionary_.encode(text_.take(span), selection, rows);
    return byteDictionary_.encode(takeExactly(text_, span)->as<uint8_t>(), selection, rows);
  }

 private:
  // Returns true if all are 1; otherwise they are in `lengths_`.
  bool readLengths(uint32_t count) {
    const uint32_t ones = lengthDecoder_.skipEqual(1, count);
    if (ones == count) return true;
    std::fill_n(lengths_.resize(count), ones, 1);
    lengthDecoder_.read(Selection::all(count - ones), lengths_.data() + ones);
    return false;
  }

  void decode(const Selection& selection, Vector& out) override {
    // Where each string starts, counted from the first.
    uint64_t* starts = starts_.resize(lengths_.size() + 1);
    starts[0] = 0;
    std::inclusive_scan(lengths_.begin(), lengths_.end(), starts + 1, std::plus(), uint64_t{0});
    uint64_t passed = 0;
    for (uint32_t i = 0; i < selection.count; passed = starts[selection[i - 1] + 1]) {
      text_.skip(starts[selection[i]] - passed);
      i = takeFromChunk(selection, i, out);
    }
    trimIfChar(out, selection.count);
  }

  // Takes the wanted strings from `first` on that lie in one chunk, at least one, and returns the next.
  uint32_t takeFromChunk(Selection selection, uint32_t first, Vector& out) {
    auto* views = out.mutableValues<StringView>();
    const uint32_t firstLength = lengths_[selection[first]];
    if (firstLength > kMaxStringSize) damaged("a string is longer than 2 GB");
    if (firstLength == 0) {
      views[first] = StringView{};
      return first + 1;
    }
    const uint8_t* bytes = text_.require(1);
    if (firstLength > text_.available()) {
      const BufferPtr joined = takeExactly(text_, firstLength);
      views[first] = viewOf(joined->as<uint8_t>(), firstLength);
      out.retain(joined);
      return first + 1;
    }

    const uint64_t* starts = starts_.data();
    const uint32_t* lengths = lengths_.data();
    const uint64_t begin = starts[selection[first]];
    const uint64_t limit = begin + text_.available();
    uint32_t i = first;
    for (; i < selection.count && starts[selection[i] + 1] <= limit; ++i) {
      views[i] = viewOf(bytes + (starts[selection[i]] - begin), lengths[selection[i]]);
    }
    text_.advance(starts[selection[i - 1] + 1] - begin);
    keepAlive({views + first, views + i}, selection, out);
    return i;
  }

  // A few strings are copied, so that they do not hold a whole chunk in memory.
  void keepAlive(std::span<StringView> views, const Selection& selection, Vector& out) const {
    if (!selection.wantsLessThanOneIn(8) && selection.count >= 64) return out.retain(text_.buffer());
    size_t size = 0;
    for (const StringView& view : views) size += view.isInline() ? 0 : view.size();
    if (size == 0) return;
    const BufferPtr copies = makeBuffer(size);
    auto* next = copies->as<uint8_t>();
    for (StringView& view : views) {
      if (view.isInline()) continue;
      std::memcpy(next, view.data(), view.size());
      view = viewOf(next, view.size());
      next += view.size();
    }
    out.retain(copies);
  }

  Stream text_;
  IntegerDecoder lengthDecoder_;
  ByteDictionary byteDictionary_;
  PodVector<uint32_t> lengths_;
  PodVector<uint64_t> starts_;
};

}  // namespace

ValueReaderPtr makeStringReader(const StripeColumn& column) {
  if (column.layout.hasDictionary) return std::make_unique<DictionaryReader>(column);
  return std::make_unique<DirectReader>(column);
}

}  // namespace rubato::orc
