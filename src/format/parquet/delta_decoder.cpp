#include <algorithm>

#include "format/bit_unpack.h"
#include "format/parquet/value_decoder.h"

namespace rubato::parquet {
namespace {

// DELTA_BINARY_PACKED: a first value, then blocks of differences. A block has its least difference and
// the bit width of each of its miniblocks, which hold the rest.
class DeltaStream {
 public:
  explicit DeltaStream(Bytes bytes) : rest_(bytes) {
    const uint64_t blockSize = takeVarint(rest_);
    miniblocks_ = takeVarint(rest_);
    require(blockSize <= INT32_MAX && miniblocks_ > 0 && blockSize >= miniblocks_ &&
                blockSize % miniblocks_ == 0 && blockSize / miniblocks_ % 8 == 0,
            "delta-encoded values have an impossible block size");
    miniblockSize_ = blockSize / miniblocks_;
    unopened_ = takeVarint(rest_);
    last_ = takeZigzag(rest_);
    // The first value acts as a miniblock of one difference, 0.
    if (unopened_ > 0) size_ = 1;
    unopened_ -= size_;
  }

  // The next values, good until the next call. Those of 32 bits have anything in their upper half.
  const uint64_t* read(size_t count) {
    uint64_t* values = values_.resize(count);
    for (size_t done = 0; done < count;) {
      if (used_ == size_) nextMiniblock();
      const size_t end = std::min(count, done + size_ - used_);
      unpackBits(BitOrder::kLittle, packed_, width_, used_, end - done, values + done);
      used_ += end - done;
      uint64_t value = last_;
      for (const uint64_t least = least_; done < end; ++done) values[done] = value += values[done] + least;
      last_ = value;
    }
    return values;
  }

  // What follows the stream that starts `bytes`.
  static Bytes after(Bytes bytes) {
    DeltaStream stream(bytes);
    while (stream.unopened_ > 0) stream.nextMiniblock();
    return stream.rest_;
  }

 private:
  void nextMiniblock() {
    require(unopened_ > 0, "a page has too few delta-encoded values");
    if (widths_.empty()) {
      least_ = takeZigzag(rest_);
      widths_ = takeBytes(rest_, miniblocks_);
    }
    width_ = takeByte(widths_);
    require(width_ <= 64, "delta-encoded values are wider than 64 bits");
    used_ = 0;
    size_ = std::min(miniblockSize_, unopened_);
    unopened_ -= size_;
    // The last miniblock should be padded to full size, but need not be.
    const uint64_t padded = std::min<uint64_t>(miniblockSize_ / 8 * width_, rest_.size());
    packed_ = takeBytes(rest_, std::max(padded, (size_ * width_ + 7) / 8)).data();
  }

  Bytes rest_;
  uint64_t miniblocks_;
  uint64_t miniblockSize_;
  uint64_t unopened_;  // values in later miniblocks
  uint64_t last_;
  uint64_t least_ = 0;
  Bytes widths_;
  const uint8_t* packed_ = rest_.data();
  uint32_t width_ = 0;
  uint64_t size_ = 0;
  uint64_t used_ = 0;
  PodVector<uint64_t> values_;
};

// Each value depends on the one before, so all up to the last wanted are decoded, a window at a time.
class WindowedDecoder : public ValueDecoder {
 public:
  explicit WindowedDecoder(PageBody body) : body_(std::move(body)) {}

  void read(const Wanted& wanted, ValueSink& sink) final {
    constexpr uint64_t kWindow = 1024;
    for (uint32_t done = 0; done < wanted.count;) {
      const uint64_t size = std::min(kWindow, wanted.end() - next_);
      const Wanted inWindow = wanted.from(done).below(next_ + size);
      readWindow(size, inWindow.relativeTo(next_), sink);
      done += inWindow.count;
      next_ += size;
    }
  }

 protected:
  // Decodes the next `size` values, of which perhaps none is wanted.
  virtual void readWindow(size_t size, const Wanted& wanted, ValueSink& sink) = 0;

  PageBody& body() { return body_; }

 private:
  PageBody body_;
  uint64_t next_ = 0;
};

class DeltaIntegerDecoder final : public WindowedDecoder {
 public:
  explicit DeltaIntegerDecoder(PageBody page) : WindowedDecoder(std::move(page)), values_(body().all()) {}

 private:
  void readWindow(size_t size, const Wanted& wanted, ValueSink& sink) override {
    const uint64_t* values = values_.read(size);
    if (wanted.count == 0) return;
    if (sink.column().storedWidth == 8)
      return sink.append(reinterpret_cast<const uint8_t*>(values), 8, wanted);
    std::copy_n(values, size, narrow_.resize(size));
    sink.append(reinterpret_cast<const uint8_t*>(narrow_.data()), 4, wanted);
  }

  DeltaStream values_;
  PodVector<uint32_t> narrow_;
};

// DELTA_LENGTH_BYTE_ARRAY: all lengths, then all bytes.
class LengthsThenBytes {
 public:
  explicit LengthsThenBytes(Bytes bytes) : lengths_(bytes), rest_(DeltaStream::after(bytes)) {}

  const Bytes* read(size_t count) {
    const uint64_t* lengths = lengths_.read(count);
    Bytes* values = values_.resize(count);
    for (size_t i = 0; i < count; ++i) values[i] = takeBytes(rest_, static_cast<uint32_t>(lengths[i]));
    return values;
  }

 private:
  DeltaStream lengths_;
  Bytes rest_;
  PodVector<Bytes> values_;
};

class DeltaLengthDecoder final : public WindowedDecoder {
 public:
  explicit DeltaLengthDecoder(PageBody page) : WindowedDecoder(std::move(page)), values_(body().all()) {}

 private:
  void readWindow(size_t size, const Wanted& wanted, ValueSink& sink) override {
    const Bytes* values = values_.read(size);
    if (sink.column().conversion != Conversion::kString) {
      for (uint32_t i = 0; i < wanted.count; ++i) sink.append(values[wanted[i]]);
    } else if (wanted.count > 0) {
      sink.retain(body().owner());
      auto* out = sink.extend<StringView>(wanted.count);
      for (uint32_t i = 0; i < wanted.count; ++i) {
        const Bytes value = values[wanted[i]];
        out[i] = StringView::fromPadded(reinterpret_cast<const char*>(value.data()), value.size());
      }
    }
  }

  LengthsThenBytes values_;
};

// DELTA_BYTE_ARRAY: how much each value shares with the one before, then what follows that.
class DeltaPrefixDecoder final : public WindowedDecoder {
 public:
  explicit DeltaPrefixDecoder(PageBody page)
      : WindowedDecoder(std::move(page)),
        prefixes_(body().all()),
        suffixes_(DeltaStream::after(body().all())) {}

 private:
  void readWindow(size_t size, const Wanted& wanted, ValueSink& sink) override {
    const uint64_t* prefixes = prefixes_.read(size);
    const Bytes* suffixes = suffixes_.read(size);
    const uint32_t width = sink.column().storedWidth;
    uint32_t done = 0;
    for (size_t i = 0; i < size; ++i) {
      const auto prefix = static_cast<uint32_t>(prefixes[i]);
      require(prefix <= value_.size(), "a value shares more than all of the one before");
      std::memcpy(value_.resize(prefix + suffixes[i].size()) + prefix, suffixes[i].data(),
                  suffixes[i].size());
      if (done == wanted.count || wanted[done] != i) continue;
      require(width == 0 || value_.size() == width, "a value of fixed length has another length");
      sink.append(value_);
      ++done;
    }
  }

  DeltaStream prefixes_;
  LengthsThenBytes suffixes_;
  PodVector<uint8_t> value_;
};

}  // namespace

std::unique_ptr<ValueDecoder> makeDeltaDecoder(const FileColumn& column, ValueEncoding encoding,
                                               PageBody body) {
  const bool isInteger = column.stored == StoredType::kInt32 || column.stored == StoredType::kInt64;
  const bool isByteArray = column.stored == StoredType::kByteArray;
  if (encoding == ValueEncoding::kDeltaBinaryPacked && isInteger) {
    return std::make_unique<DeltaIntegerDecoder>(std::move(body));
  }
  if (encoding == ValueEncoding::kDeltaLengthByteArray && isByteArray) {
    return std::make_unique<DeltaLengthDecoder>(std::move(body));
  }
  if (encoding == ValueEncoding::kDeltaByteArray &&
      (isByteArray || column.stored == StoredType::kFixedBytes)) {
    return std::make_unique<DeltaPrefixDecoder>(std::move(body));
  }
  return nullptr;
}

}  // namespace rubato::parquet
