#include "format/codec.h"

#include <gtest/gtest.h>

#include <string_view>
#include <vector>

#include "base/buffer.h"

#include "base/error.h"

namespace rubato {
namespace {

std::string decoded(Codec codec, std::vector<uint8_t> input, size_t room) {
  const size_t size = input.size();
  input.resize(size + kBufferPadding);
  std::vector<uint8_t> output(room + kBufferPadding);
  const size_t written = decompress(codec, {input.data(), size}, {output.data(), room});
  return {output.data(), output.data() + written};
}

TEST(Codec, HadoopLz4TakesFramesAndBareBlocks) {
  EXPECT_EQ(decoded(Codec::kLz4Hadoop, {0, 0, 0, 3, 0, 0, 0, 3, 0x20, 'a', 'b', 0, 0, 0, 2, 0x10, 'c'}, 3),
            "abc");
  EXPECT_EQ(decoded(Codec::kLz4Hadoop, {0x20, 'a', 'b'}, 2), "ab");
}

TEST(Codec, RefusesOutputThatDoesNotFit) {
  EXPECT_THROW(decoded(Codec::kNone, {1, 2, 3}, 2), Error);
  EXPECT_THROW(decoded(Codec::kLz4Block, {0x20, 'a', 'b'}, 1), Error);
  EXPECT_THROW(decoded(Codec::kSnappy, {2, 4, 'a', 'b'}, 1), Error);
}

}  // namespace
}  // namespace rubato
