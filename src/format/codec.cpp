#include "format/codec.h"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <new>
#include <optional>

#include "base/error.h"
#include "format/inflate/inflate.h"
#include "format/lzo.h"
#include "format/snappy.h"

namespace rubato {
namespace {

using Input = std::span<const uint8_t>;
using Output = std::span<uint8_t>;
// The bytes written, or nothing if the input is damaged or the output too small.
using Written = std::optional<size_t>;

template <auto Make, auto Free>
auto* contextOfThread() {
  using Context = std::remove_pointer_t<decltype(Make())>;
  thread_local std::unique_ptr<Context, decltype(Free)> context(nullptr, Free);
  if (!context) context.reset(Make());
  if (!context) throw std::bad_alloc();
  return context.get();
}

libdeflate_decompressor* deflateContext() {
  return contextOfThread<libdeflate_alloc_decompressor, libdeflate_free_decompressor>();
}

const char* asChars(Input bytes) { return reinterpret_cast<const char*>(bytes.data()); }
char* asChars(Output bytes) { return reinterpret_cast<char*>(bytes.data()); }

Written copy(Input input, Output output) {
  if (input.size() > output.size()) return {};
  std::ranges::copy(input, output.begin());
  return input.size();
}

Written decompressSnappy(Input input, Output output) {
  SnappyDecoder decoder(input, output);
  return decoder.decodeAtLeast(decoder.size());
}

// Some writers put several gzip members in a page, and some a zlib stream.
Written decompressGzip(Input input, Output output) {
  constexpr uint8_t kGzipMagic = 0x1F;
  size_t size = 0;
  while (!input.empty()) {
    const auto member =
        input[0] == kGzipMagic ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex;
    size_t read = 0;
    size_t written = 0;
    if (member(deflateContext(), input.data(), input.size(), output.data() + size, output.size() - size,
               &read, &written) != LIBDEFLATE_SUCCESS) {
      return {};
    }
    input = input.subspan(read);
    size += written;
  }
  return size;
}

Written decompressZstd(Input input, Output output) {
  const size_t size = ZSTD_decompressDCtx(contextOfThread<ZSTD_createDCtx, ZSTD_freeDCtx>(), output.data(),
                                          output.size(), input.data(), input.size());
  return ZSTD_isError(size) ? std::nullopt : Written(size);
}

Written decompressLz4Block(Input input, Output output) {
  constexpr size_t kMaxSize = std::numeric_limits<int>::max();
  if (input.size() > kMaxSize) return {};
  const int size = LZ4_decompress_safe(asChars(input), asChars(output), static_cast<int>(input.size()),
                                       static_cast<int>(std::min(output.size(), kMaxSize)));
  return size < 0 ? std::nullopt : Written(size);
}

uint32_t takeBigEndian32(Input& input) {
  const uint32_t value = uint32_t{input[0]} << 24 | input[1] << 16 | input[2] << 8 | input[3];
  input = input.subspan(4);
  return value;
}

// Each frame is its plain size, then blocks, each behind its compressed size, until that is reached.
Written decompressFrames(Input input, Output output, Written (*decompressBlock)(Input, Output)) {
  size_t size = 0;
  while (!input.empty()) {
    if (input.size() < 4) return {};
    const size_t frameEnd = size + takeBigEndian32(input);
    if (frameEnd > output.size()) return {};
    while (size < frameEnd) {
      if (input.size() < 4) return {};
      const size_t blockSize = takeBigEndian32(input);
      if (blockSize > input.size()) return {};
      const Written written = decompressBlock(input.first(blockSize), output.first(frameEnd).subspan(size));
      if (!written) return {};
      input = input.subspan(blockSize);
      size += *written;
    }
  }
  return size;
}

// Writers outside Java put a bare block under the name of Hadoop's framing.
template <Written (*DecompressBlock)(Input, Output)>
Written decompressHadoop(Input input, Output output) {
  const Written written = decompressFrames(input, output, DecompressBlock);
  return written ? written : DecompressBlock(input, output);
}

Written decompressBrotli(Input input, Output output) {
  size_t size = output.size();
  const auto result = BrotliDecoderDecompress(input.size(), input.data(), &size, output.data());
  return result == BROTLI_DECODER_RESULT_SUCCESS ? Written(size) : std::nullopt;
}

struct Decompressor {
  const char* name;
  Written (*run)(Input, Output);
};

// In the order of Codec.
constexpr Decompressor kDecompressors[] = {
    {"uncompressed", copy},
    {"Snappy", decompressSnappy},
    {"zlib", inflateRaw},
    {"gzip", decompressGzip},
    {"Zstd", decompressZstd},
    {"LZ4", decompressLz4Block},
    {"LZ4", decompressHadoop<decompressLz4Block>},
    {"Brotli", decompressBrotli},
    {"LZO", decompressLzo},
    {"LZO", decompressHadoop<decompressLzo>},
};

}  // namespace

size_t decompress(Codec codec, std::span<const uint8_t> input, std::span<uint8_t> output) {
  const Decompressor& decompressor = kDecompressors[static_cast<size_t>(codec)];
  const Written written = decompressor.run(input, output);
  if (!written) {
    fail(ErrorCode::kHiveBadData, "A block of {} data is damaged, or holds more than the {} bytes expected",
         decompressor.name, output.size());
  }
  return *written;
}

}  // namespace rubato
