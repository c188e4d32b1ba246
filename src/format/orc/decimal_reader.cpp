#include "format/orc/kernels.h"
#include "format/orc/value_reader.h"
#include "type/decimal.h"

namespace rubato::orc {
namespace {

// Each value is a zigzag varint in one stream and a scale in another.
template <typename T>
class DecimalReader final : public FlatValueReader {
 public:
  explicit DecimalReader(const StripeColumn& column)
      : FlatValueReader(column.type),
        digits_(column.open(StreamKind::kData)),
        scales_(column.integers(StreamKind::kSecondary, Sign::kSigned)) {}

  void seek(SeekPositions& positions) override {
    digits_.seek(positions);
    scales_.seek(positions);
  }

  void skip(uint64_t count) override {
    skipDigits(count);
    scales_.skip(count);
  }

 private:
  void decode(const Selection& selection, Vector& out) override {
    T* values = out.mutableValues<T>();
    bits_ = 0;
    if (selection.isDense()) {
      readDense(selection.count, values);
    } else if (selection.wantsLessThanOneIn(8)) {
      readSparse(selection, values);
    } else {
      readDense(selection.span(), unselected_.resize(selection.span()));
      selection.pickFrom(unselected_.data(), values);
    }
    applyScales(selection, values);
    if (bits_ / 2 + 1 < static_cast<UInt128>(kPowersOfTen[type().precision()])) return;
    for (const T value : std::span(values, selection.count)) {
      if (!fitsPrecision(value, type().precision())) outOfRange();
    }
  }

  [[noreturn]] void outOfRange() const { damaged(fmt::format("a value is out of range for {}", type())); }

  void skipDigits(uint64_t count) {
    while (count > 0) {
      const uint8_t* bytes = digits_.require(1);
      const VarintProgress progress = skipVarints(bytes, digits_.available(), count);
      digits_.advance(progress.bytes);
      count -= progress.values;
    }
  }

  // For what the kernels leave: a long value, or one that crosses into the next chunk.
  T readOne() {
    const auto stored = digits_.takeVarint<UInt128>();
    const auto value = static_cast<Int128>(stored >> 1 ^ -(stored & 1));
    if (value != static_cast<T>(value)) outOfRange();
    bits_ |= stored;
    return static_cast<T>(value);
  }

  // Runs a kernel on the available bytes, and returns the number of values that it wrote.
  template <typename Kernel>
  uint32_t runKernel(uint32_t count, T* out, Kernel kernel) {
    constexpr size_t kMaxKernelBytes = 8;
    const uint8_t* bytes = digits_.require(1);
    if (std::all_of(bytes, bytes + kMaxKernelBytes, [](uint8_t byte) { return byte >= 0x80; })) return 0;
    VarintProgress progress;
    if constexpr (std::is_same_v<T, int64_t>) {
      progress = kernel(bytes, digits_.available(), out);
    } else {
      progress = kernel(bytes, digits_.available(), words_.resize(count));
      std::copy_n(words_.data(), progress.values, out);
    }
    digits_.advance(progress.bytes);
    bits_ |= progress.bits;
    return static_cast<uint32_t>(progress.values);
  }

  void readDense(uint32_t count, T* out) {
    for (uint32_t i = 0; i < count;) {
      i += runKernel(count - i, out + i, [&](const uint8_t* bytes, size_t size, int64_t* words) {
        return decodeVarints(bytes, size, count - i, words);
      });
      if (i < count) out[i++] = readOne();
    }
  }

  void readSparse(const Selection& selection, T* out) {
    const uint32_t* positions = selection.positions;
    const auto next = [&](uint32_t done) { return done == 0 ? selection.origin : positions[done - 1] + 1; };
    for (uint32_t i = 0; i < selection.count;) {
      i += runKernel(selection.count - i, out + i, [&](const uint8_t* bytes, size_t size, int64_t* words) {
        return pickVarints(bytes, size, positions + i, next(i), selection.count - i, words);
      });
      if (i == selection.count) break;
      skipDigits(positions[i] - next(i));
      out[i++] = readOne();
    }
  }

  // Most writers give every value the column's scale; Hive drops trailing zeros.
  void applyScales(const Selection& selection, T* values) {
    const int32_t wanted = type().scale();
    const uint32_t span = selection.span();
    const uint32_t usual = scales_.skipEqual(wanted, span);
    if (usual == span) return;
    scales_.read(Selection::all(span - usual), words_.resize(span - usual));
    bits_ = ~UInt128{0};
    for (uint32_t i = 0; i < selection.count; ++i) {
      const int64_t scale = selection[i] < usual ? wanted : words_[selection[i] - usual];
      if (scale == wanted) continue;
      const bool isScale =
          scale >= wanted - Type::kMaxDecimalPrecision && scale <= Type::kMaxDecimalPrecision;
      if (!isScale || !fitsPrecision(values[i])) outOfRange();
      const std::optional<Int128> value = rescale(values[i], static_cast<int32_t>(scale), wanted);
      if (!value || *value != static_cast<T>(*value)) outOfRange();
      values[i] = static_cast<T>(*value);
    }
  }

  Stream digits_;
  IntegerDecoder scales_;
  // The OR of this call's values in zigzag form. It bounds them, which mostly spares checking each.
  UInt128 bits_ = 0;
  PodVector<T> unselected_;
  PodVector<int64_t> words_;
};

}  // namespace

ValueReaderPtr makeDecimalReader(const StripeColumn& column) {
  if (column.type.physical() == Physical::kInt64) return std::make_unique<DecimalReader<int64_t>>(column);
  return std::make_unique<DecimalReader<Int128>>(column);
}

}  // namespace rubato::orc
