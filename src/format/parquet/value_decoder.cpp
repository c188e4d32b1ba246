#include "format/parquet/value_decoder.h"

#include "format/bit_unpack.h"
#include "format/parquet/hybrid_decoder.h"

namespace rubato::parquet {
namespace {

constexpr const char* kTooFewValues = "a page is too short for its values";

class PlainFixedDecoder final : public ValueDecoder {
 public:
  explicit PlainFixedDecoder(PageBody body) : body_(std::move(body)) {}

  void read(const Wanted& wanted, ValueSink& sink) override {
    const uint32_t width = sink.column().storedWidth;
    sink.append(body_.front(wanted.end() * width).data(), width, wanted);
  }

 private:
  PageBody body_;
};

// Each value is its length in four bytes, then its bytes.
class PlainBytesDecoder final : public ValueDecoder {
 public:
  explicit PlainBytesDecoder(PageBody body) : body_(std::move(body)) {}

  void read(const Wanted& wanted, ValueSink& sink) override {
    if (sink.column().conversion != Conversion::kString) {
      return walk(wanted, [&](const uint8_t* data, uint32_t size) { sink.append({data, size}); });
    }
    sink.retain(body_.owner());
    walk(wanted, [out = sink.extend<StringView>(wanted.count)](const uint8_t* data, uint32_t size) mutable {
      *out++ = StringView::fromPadded(reinterpret_cast<const char*>(data), size);
    });
  }

 private:
  template <typename Emit>
  void walk(Wanted wanted, Emit emit) {
    Bytes ready = body_.front(0);
    size_t offset = offset_;
    const auto step = [&] {
      // A length that is not decompressed yet may be anything, but then it ends past what is ready.
      auto size = load<uint32_t>(ready.data() + offset);
      if (offset + 4 + size > ready.size()) [[unlikely]] {
        ready = readyThroughValueAt(offset);
        size = load<uint32_t>(ready.data() + offset);
      }
      offset += size_t{4} + size;
      return size;
    };
    uint64_t next = next_;
    for (uint32_t i = 0; i < wanted.count; ++i, ++next) {
      for (const uint64_t position = wanted[i]; next < position; ++next) step();
      const uint32_t size = step();
      emit(ready.data() + offset - size, size);
    }
    next_ = next;
    offset_ = offset;
  }

  [[gnu::noinline]] Bytes readyThroughValueAt(size_t offset) {
    constexpr size_t kAhead = 8192;
    const size_t end = offset + 4 + load<uint32_t>(body_.front(offset + 4).data() + offset);
    return body_.front(std::max(end, std::min(end + kAhead, body_.size())));
  }

  PageBody body_;
  uint64_t next_ = 0;
  size_t offset_ = 0;
};

class BooleanDecoder final : public ValueDecoder {
 public:
  BooleanDecoder(PageBody body, bool inRuns) : body_(std::move(body)) {
    if (inRuns) runs_.emplace(body_.take(load<uint32_t>(body_.take(4).data())), 1);
  }

  void read(const Wanted& wanted, ValueSink& sink) override {
    const uint64_t first = wanted[0];
    const size_t span = wanted.end() - first;
    uint8_t* flags = flags_.resize(span);
    if (runs_) {
      runs_->readFlags(first, span, flags);
    } else {
      unpackFlags(BitOrder::kLittle, body_.front((wanted.end() + 7) / 8).data(), first, span, flags);
    }
    sink.append(flags, 1, wanted.relativeTo(first));
  }

 private:
  PageBody body_;
  std::optional<HybridDecoder> runs_;
  PodVector<uint8_t> flags_;
};

// The first bytes of all values, then their second bytes, and so on.
class ByteStreamSplitDecoder final : public ValueDecoder {
 public:
  explicit ByteStreamSplitDecoder(PageBody body) : body_(std::move(body)) {}

  void read(const Wanted& wanted, ValueSink& sink) override {
    const size_t width = sink.column().storedWidth;
    const size_t stride = body_.size() / width;
    require(body_.size() % width == 0 && wanted.end() <= stride, kTooFewValues);
    const uint8_t* streams = body_.all().data();
    uint8_t* joined = joined_.resize(wanted.count * width);
    if (!wanted.rows && width == 4) {
      joinWords<uint32_t>(streams + wanted.shift, stride, wanted.count, joined);
    } else if (!wanted.rows && width == 8) {
      joinWords<uint64_t>(streams + wanted.shift, stride, wanted.count, joined);
    } else {
      for (uint32_t i = 0; i < wanted.count; ++i) {
        const uint8_t* first = streams + wanted[i];
        for (size_t byte = 0; byte < width; ++byte) joined[i * width + byte] = first[byte * stride];
      }
    }
    sink.append(joined, width, {nullptr, 0, wanted.count});
  }

 private:
  // In a form that the compiler vectorizes.
  template <typename Word>
  static void joinWords(const uint8_t* streams, size_t stride, size_t count, void* joined) {
    Word* __restrict words = static_cast<Word*>(joined);
    for (size_t i = 0; i < count; ++i) {
      Word word = 0;
      for (size_t byte = 0; byte < sizeof(Word); ++byte) word |= Word{streams[byte * stride + i]} << 8 * byte;
      words[i] = word;
    }
  }

  PageBody body_;
  PodVector<uint8_t> joined_;
};

std::unique_ptr<ValueDecoder> makeIfApplicable(const FileColumn& column, ValueEncoding encoding,
                                               PageBody body) {
  if (column.stored == StoredType::kBoolean) {
    if (encoding != ValueEncoding::kPlain && encoding != ValueEncoding::kRle) return nullptr;
    return std::make_unique<BooleanDecoder>(std::move(body), encoding == ValueEncoding::kRle);
  }
  if (encoding == ValueEncoding::kPlain) {
    if (column.storedWidth == 0) return std::make_unique<PlainBytesDecoder>(std::move(body));
    return std::make_unique<PlainFixedDecoder>(std::move(body));
  }
  if (encoding == ValueEncoding::kByteStreamSplit && column.storedWidth > 0) {
    return std::make_unique<ByteStreamSplitDecoder>(std::move(body));
  }
  return makeDeltaDecoder(column, encoding, std::move(body));
}

}  // namespace

std::unique_ptr<ValueDecoder> makeValueDecoder(const FileColumn& column, ValueEncoding encoding,
                                               PageBody body) {
  std::unique_ptr<ValueDecoder> decoder = makeIfApplicable(column, encoding, std::move(body));
  if (!decoder) {
    fail(ErrorCode::kHiveBadData,
         "Parquet encoding {} is unknown or does not apply to column '{}' of type {}",
         static_cast<int>(encoding), column.name, column.type);
  }
  return decoder;
}

}  // namespace rubato::parquet
