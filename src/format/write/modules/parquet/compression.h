#pragma once

#include <isa-l/igzip_lib.h>
#include <snappy.h>
#include <zstd.h>

#include <stdexcept>

#include "format/codec.h"
#include "format/write/modules/parquet/byte_sink.h"

namespace rubato::write_module {

// Parquet's number for it.
inline int codecNumber(Codec codec) {
  return codec == Codec::kSnappy ? 1 : codec == Codec::kGzip ? 2 : codec == Codec::kZstd ? 6 : 0;
}

inline size_t compressGzip(std::string_view input, std::span<char> output) {
  struct State {
    isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
  };
  thread_local const auto state = std::make_unique<State>();
  isal_zstream& stream = state->stream;
  isal_deflate_stateless_init(&stream);
  stream.level = 1;
  stream.level_buf = state->tables;
  stream.level_buf_size = sizeof state->tables;
  stream.gzip_flag = IGZIP_GZIP;
  stream.end_of_stream = 1;
  stream.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(input.data()));
  stream.avail_in = input.size();
  stream.next_out = reinterpret_cast<uint8_t*>(output.data());
  stream.avail_out = output.size();
  if (isal_deflate_stateless(&stream) != COMP_OK) throw std::runtime_error("gzip failed");
  return stream.total_out;
}

inline size_t compressZstd(std::string_view input, std::span<char> output) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  const size_t size =
      ZSTD_compressCCtx(context.get(), output.data(), output.size(), input.data(), input.size(), 1);
  if (ZSTD_isError(size)) throw std::runtime_error(ZSTD_getErrorName(size));
  return size;
}

// The result is the input, or lies in `scratch`.
inline std::string_view compress(Codec codec, std::string_view input, ByteSink& scratch) {
  if (codec == Codec::kNone) return input;
  // More than any of the codecs adds.
  size_t size = input.size() + input.size() / 6 + 512;
  const std::span output(scratch.room(size), size);
  if (codec == Codec::kSnappy) {
    snappy::RawCompress(input.data(), input.size(), output.data(), &size);
  } else {
    size = codec == Codec::kGzip ? compressGzip(input, output) : compressZstd(input, output);
  }
  return {output.data(), size};
}

}  // namespace rubato::write_module
