#include "format/orc/byte_decoder.h"

#include "format/bit_unpack.h"

namespace rubato::orc {

size_t ByteDecoder::claim(uint64_t count) {
  if (remaining_ == 0) {
    const uint8_t header = stream_.takeByte();
    repeats_ = header < 0x80;
    remaining_ = repeats_ ? header + 3 : 0x100 - header;
    if (repeats_) repeated_ = stream_.takeByte();
  }
  const size_t claimed = std::min<uint64_t>(count, remaining_);
  remaining_ -= claimed;
  return claimed;
}

void ByteDecoder::seek(SeekPositions& positions) {
  stream_.seek(positions);
  remaining_ = 0;
  skip(positions.take());
}

void ByteDecoder::skip(uint64_t count) {
  while (count > 0) {
    const size_t claimed = claim(count);
    if (!repeats_) stream_.skip(claimed);
    count -= claimed;
  }
}

void ByteDecoder::read(size_t count, uint8_t* out) {
  while (count > 0) {
    const size_t claimed = claim(count);
    if (repeats_) {
      std::memset(out, repeated_, claimed);
    } else {
      std::memcpy(out, stream_.take(claimed), claimed);
    }
    out += claimed;
    count -= claimed;
  }
}

void BooleanDecoder::seek(SeekPositions& positions) {
  bytes_.seek(positions);
  unreadBits_ = 0;
  skip(positions.take());
}

void BooleanDecoder::skip(uint64_t count) {
  if (count > unreadBits_) {
    count -= unreadBits_ + 1;
    bytes_.skip(count / 8);
    bytes_.read(1, &lastByte_);
    unreadBits_ = 7 - count % 8;
  } else {
    unreadBits_ -= count;
  }
}

void BooleanDecoder::read(size_t count, uint8_t* out) {
  const size_t newBytes = (count + 7 - unreadBits_) / 8;
  uint8_t* packed = packed_.resize(1 + newBytes);
  packed[0] = lastByte_;
  bytes_.read(newBytes, packed + 1);
  unpackFlags(BitOrder::kBig, packed, 8 - unreadBits_, count, out);
  lastByte_ = packed[newBytes];
  unreadBits_ = static_cast<uint32_t>(unreadBits_ + 8 * newBytes - count);
}

}  // namespace rubato::orc
