#include "format/orc/byte_decoder.h"
#include "format/orc/value_reader.h"
#include "vector/vector_ops.h"

namespace rubato::orc {
namespace {

// Booleans and tinyints: a byte each once decoded, so cheap to decode whether wanted or not.
template <typename Decoder, typename Out>
class ByteReader final : public FlatValueReader {
 public:
  explicit ByteReader(const StripeColumn& column)
      : FlatValueReader(column.type), decoder_(column.open(StreamKind::kData)) {}

  void seek(SeekPositions& positions) override { decoder_.seek(positions); }
  void skip(uint64_t count) override { decoder_.skip(count); }

 private:
  void decode(const Selection& selection, Vector& out) override {
    decoder_.read(selection.span(), bytes_.resize(selection.span()));
    const auto valueAt = [bytes = bytes_.data()](uint32_t i) {
      return static_cast<Out>(static_cast<int8_t>(bytes[i]));
    };
    selection.pick(valueAt, out.mutableValues<Out>());
  }

  Decoder decoder_;
  PodVector<uint8_t> bytes_;
};

class IntegerReader final : public FlatValueReader {
 public:
  explicit IntegerReader(const StripeColumn& column)
      : FlatValueReader(column.type), decoder_(column.integers(StreamKind::kData, Sign::kSigned)) {}

  void seek(SeekPositions& positions) override { decoder_.seek(positions); }
  void skip(uint64_t count) override { decoder_.skip(count); }

 private:
  void decode(const Selection& selection, Vector& out) override {
    decoder_.read(selection, out.mutableValues<int64_t>());
    const uint32_t bits = bitsOf(type());
    if (decoder_.widest() <= bits) return;
    const IntegerRange range = rangeOf(out.values<int64_t>(), selection.count);
    if (!fitsBits(range.min, bits) || !fitsBits(range.max, bits)) {
      damaged(fmt::format("a value is out of range for {}", type()));
    }
  }

  IntegerDecoder decoder_;
};

template <typename Stored>
class FloatingReader final : public FlatValueReader {
 public:
  explicit FloatingReader(const StripeColumn& column)
      : FlatValueReader(column.type), stream_(column.open(StreamKind::kData)) {}

  void seek(SeekPositions& positions) override { stream_.seek(positions); }
  void skip(uint64_t count) override { stream_.skip(count * sizeof(Stored)); }

 private:
  using Unaligned [[gnu::aligned(1), gnu::may_alias]] = Stored;

  // Each turn takes the wanted values of one chunk.
  void decode(const Selection& selection, Vector& out) override {
    auto* values = out.mutableValues<double>();
    uint32_t passed = 0;
    for (uint32_t i = 0; i < selection.count;) {
      const uint32_t first = selection[i];
      skip(first - passed);
      const auto* stored = reinterpret_cast<const Unaligned*>(stream_.require(sizeof(Stored)));
      const size_t available = stream_.available() / sizeof(Stored);
      if (selection.positions) {
        for (; i < selection.count && selection[i] - first < available; ++i) {
          values[i] = stored[selection[i] - first];
        }
      } else {
        const auto piece = static_cast<uint32_t>(std::min<size_t>(selection.count - i, available));
        for (size_t j = 0; j < piece; ++j) values[i + j] = stored[j];
        i += piece;
      }
      passed = selection[i - 1] + 1;
      skip(passed - first);
    }
  }

  Stream stream_;
};

}  // namespace

ValueReaderPtr makeNumberReader(const StripeColumn& column) {
  switch (column.type.kind()) {
    case TypeKind::kBoolean:
      return std::make_unique<ByteReader<BooleanDecoder, uint8_t>>(column);
    case TypeKind::kTinyint:
      return std::make_unique<ByteReader<ByteDecoder, int64_t>>(column);
    case TypeKind::kReal:
      return std::make_unique<FloatingReader<float>>(column);
    case TypeKind::kDouble:
      return std::make_unique<FloatingReader<double>>(column);
    default:
      return std::make_unique<IntegerReader>(column);
  }
}

}  // namespace rubato::orc
