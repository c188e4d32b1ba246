#include "format/snappy.h"

#include <cstring>

#include "base/error.h"

namespace rubato {
namespace {

void require(bool holds) {
  if (!holds) [[unlikely]] {
    fail(ErrorCode::kHiveBadData, "Damaged Snappy data");
  }
}

void decodeElement(SnappyDecoder::Cursor& at) {
  require(at.input < at.inputEnd);
  const uint8_t tag = *at.input++;
  uint32_t word = 0;
  std::memcpy(&word, at.input, 4);
  const auto takeInteger = [&](size_t bytes) {
    at.input += bytes;
    return word & ((uint64_t{1} << 8 * bytes) - 1);
  };
  ptrdiff_t length = (tag >> 2) + 1;
  if ((tag & 3) == 0) {
    if (length > 60) length = takeInteger(length - 60) + 1;
    require(length <= at.inputEnd - at.input && length <= at.outputEnd - at.output);
    std::memcpy(at.output, at.input, length);
    at.input += length;
  } else {
    ptrdiff_t offset = takeInteger(size_t{1} << ((tag & 3) - 1));
    if ((tag & 3) == 1) {
      length = (tag >> 2 & 7) + 4;
      offset |= (tag >> 5) << 8;
    }
    require(at.input <= at.inputEnd && offset > 0 && offset <= at.output - at.outputBegin &&
            length <= at.outputEnd - at.output);
    for (ptrdiff_t i = 0; i < length; ++i) at.output[i] = at.output[i - offset];
  }
  at.output += length;
}

}  // namespace

SnappyDecoder::SnappyDecoder(std::span<const uint8_t> input, std::span<uint8_t> output) {
  uint64_t size = 0;
  size_t used = 0;
  do {
    require(used < input.size() && used < 5);
    size |= uint64_t{input[used] & 0x7FU} << 7 * used;
  } while (input[used++] >= 0x80);
  require(size <= output.size());
  cursor_ = {input.data() + used, input.data() + input.size(), output.data(), output.data(),
             output.data() + size};
}

size_t SnappyDecoder::decodeAtLeast(size_t bytes) {
  while (cursor_.output < cursor_.outputBegin + bytes) decodeElement(cursor_);
  return cursor_.output - cursor_.outputBegin;
}

}  // namespace rubato
