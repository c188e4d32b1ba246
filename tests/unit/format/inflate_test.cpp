#include "format/inflate/inflate.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <zlib.h>

#include <algorithm>
#include <random>

#include "base/buffer.h"

namespace rubato {
namespace {

using Bytes = std::vector<uint8_t>;

// Stretches that differ in alphabet, skew and share of matches, so that blocks take every path.
Bytes randomText(std::mt19937_64& random, size_t size) {
  constexpr uint64_t kMatchesPerMille[] = {0, 0, 10, 100, 300, 900};
  Bytes text;
  while (text.size() < size) {
    const uint64_t alphabet = 1 + random() % (random() % 2 ? 256 : 12);
    const bool skewed = random() % 2;
    const uint64_t matches = kMatchesPerMille[random() % 6];
    const uint64_t longest = random() % 3 ? 8 : 300;
    const uint64_t farthest = random() % 3 ? 32768 : 20;
    for (const size_t end = std::min(size, text.size() + random() % 90'000); text.size() < end;) {
      const uint64_t draw = random();
      if (text.empty() || draw % 1000 >= matches) {
        text.push_back(static_cast<uint8_t>((draw >> 16) % alphabet >> (skewed ? draw >> 61 : 0)));
        continue;
      }
      const size_t distance = 1 + random() % std::min<uint64_t>(farthest, text.size());
      for (uint64_t i = 3 + random() % longest; i > 0; --i) text.push_back(text[text.size() - distance]);
    }
  }
  return text;
}

Bytes deflated(Bytes text, std::mt19937_64& random) {
  constexpr int kStrategies[] = {
      Z_DEFAULT_STRATEGY, Z_DEFAULT_STRATEGY, Z_FILTERED, Z_HUFFMAN_ONLY, Z_RLE, Z_FIXED};
  z_stream stream{};
  const int level = static_cast<int>(random() % 6);
  const int memory = random() % 2 ? 8 : 1 + static_cast<int>(random() % 9);
  deflateInit2(&stream, level, Z_DEFLATED, -15, memory, kStrategies[random() % 6]);
  Bytes packed(2 * text.size() + 1000);
  stream.next_out = packed.data();
  stream.avail_out = packed.size();
  stream.next_in = text.data();
  stream.avail_in = text.size() / 3;
  deflate(&stream, random() % 4 ? Z_NO_FLUSH : Z_SYNC_FLUSH);
  stream.avail_in = text.size() - text.size() / 3;
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::optional<Bytes> inflatedByZlib(Bytes packed, size_t room) {
  z_stream stream{};
  inflateInit2(&stream, -15);
  Bytes text(room + 1);
  stream.next_in = packed.data();
  stream.avail_in = packed.size();
  stream.next_out = text.data();
  stream.avail_out = room;
  const bool ended = inflate(&stream, Z_FINISH) == Z_STREAM_END;
  text.resize(stream.total_out);
  inflateEnd(&stream);
  return ended ? std::optional(text) : std::nullopt;
}

std::optional<Bytes> inflated(Bytes packed, size_t room) {
  constexpr size_t kGuard = 512;
  const size_t size = packed.size();
  packed.resize(size + kBufferPadding, 0xA5);
  Bytes text(room + kBufferPadding + kGuard, 0xEE);
  const std::optional<size_t> written = inflateRaw({packed.data(), size}, {text.data(), room});
  EXPECT_EQ(std::count(text.end() - kGuard, text.end(), 0xEE), kGuard);
  if (!written) return {};
  text.resize(*written);
  return text;
}

TEST(Inflate, RestoresWhatZlibWrote) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): tests repeat
  for (int trial = 0; trial < 90; ++trial) {
    SCOPED_TRACE(trial);
    const Bytes text = randomText(random, trial % 3 ? random() % 150'000 : trial * trial / 9);
    const Bytes packed = deflated(text, random);
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_TRUE(inflated(packed, text.size()) == text);
      EXPECT_TRUE(text.empty() || !inflated(packed, text.size() - 1));
      EXPECT_TRUE(text.empty() || !inflated(packed, random() % text.size()));
      EXPECT_FALSE(inflated({packed.begin(), packed.end() - 1}, text.size()));
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST(Inflate, AgreesWithZlibOnDamagedInput) {
  std::mt19937_64 random(2);  // NOLINT(bugprone-random-generator-seed): tests repeat
  for (int trial = 0; trial < 40; ++trial) {
    const Bytes text = randomText(random, 1 + random() % 40'000);
    const Bytes good = deflated(text, random);
    for (int change = 0; change < 30; ++change) {
      Bytes packed = good;
      packed[random() % std::min<size_t>(packed.size(), change % 2 ? 80 : ~size_t{0})] ^= 1 << random() % 8;
      EXPECT_TRUE(inflated(packed, text.size() + 300) == inflatedByZlib(packed, text.size() + 300))
          << trial << " " << change;
    }
  }
}

}  // namespace
}  // namespace rubato
