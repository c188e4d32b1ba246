#include "format/bit_unpack.h"

#include <random>

#include "base/buffer.h"
#include "base/int128.h"
#include "every_target.h"
#include "format/nullable.h"

namespace rubato {
namespace {

constexpr size_t kValues = 300;

uint64_t bitByBit(BitOrder order, const uint8_t* packed, uint32_t width, size_t index) {
  uint64_t value = 0;
  for (uint32_t i = 0; i < width; ++i) {
    const size_t bit = index * width + i;
    if (order == BitOrder::kLittle) {
      value |= uint64_t{packed[bit / 8] >> bit % 8 & 1U} << i;
    } else {
      value = value << 1 | (packed[bit / 8] >> (7 - bit % 8) & 1);
    }
  }
  return value;
}

std::vector<uint32_t> ascending(std::mt19937& random, size_t end, uint32_t maxGap) {
  std::vector<uint32_t> positions;
  for (uint32_t at = random() % maxGap; at < end; at += 1 + random() % maxGap) positions.push_back(at);
  return positions;
}

template <typename T>
void checkUnpacking(BitOrder order, const uint8_t* packed, std::mt19937& random) {
  PodVector<T> out(kValues);
  for (uint32_t width = 0; width <= 8 * sizeof(T); ++width) {
    const size_t first = random() % 20;
    const size_t count = random() % (kValues - first);
    unpackBits(order, packed, width, first, count, out.data());
    for (size_t i = 0; i < count; ++i) ASSERT_EQ(out[i], bitByBit(order, packed, width, first + i)) << width;
    for (const uint32_t maxGap : {1, 2, 4, 7, 40}) {
      const std::vector<uint32_t> positions = ascending(random, kValues - first, maxGap);
      unpackBitsAt(order, packed, width, positions.data(), first, positions.size(), out.data());
      for (size_t i = 0; i < positions.size(); ++i) {
        ASSERT_EQ(out[i], bitByBit(order, packed, width, first + positions[i])) << width;
      }
    }
  }
}

TEST(BitUnpack, AgreesWithReadingBitByBit) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  PodVector<uint8_t> packed(8 * kValues);
  for (uint8_t& byte : packed) byte = random();
  onEveryTarget([&] {
    for (const BitOrder order : {BitOrder::kLittle, BitOrder::kBig}) {
      checkUnpacking<uint32_t>(order, packed.data(), random);
      checkUnpacking<uint64_t>(order, packed.data(), random);
      PodVector<uint8_t> flags(kValues);
      for (size_t first = 0; first < 10; ++first) {
        unpackFlags(order, packed.data(), first, kValues, flags.data());
        for (size_t i = 0; i < kValues; ++i)
          ASSERT_EQ(flags[i], bitByBit(order, packed.data(), 1, first + i));
      }
    }
  });
}

template <typename T, typename Spread>
void checkSpreading(const PodVector<uint32_t>& positions, uint32_t found, const PodVector<uint8_t>& nulls,
                    T filler, Spread spread) {
  PodVector<T> values(nulls.size());
  std::copy_n(positions.data(), found, values.data());
  spread(values.data());
  for (size_t i = 0, next = 0; i < nulls.size(); ++i) {
    ASSERT_TRUE(values[i] == (nulls[i] ? filler : static_cast<T>(positions[next++])));
  }
}

void checkNullMapping(std::mt19937& random) {
  PodVector<uint8_t> present(kValues);
  const uint32_t tenths = random() % 11;
  for (uint8_t& flag : present) flag = random() % 10 < tenths;
  const std::vector<uint32_t> rows = ascending(random, kValues, 1 + random() % 9);
  const auto count = static_cast<uint32_t>(rows.size());
  PodVector<uint32_t> positions(count);
  PodVector<uint8_t> nulls(count);
  const uint32_t found = locateValues(present.data(), rows.data(), count, positions.data(), nulls.data());
  uint32_t next = 0;
  for (uint32_t i = 0; i < count; ++i) {
    const auto before = static_cast<size_t>(std::count(present.data(), present.data() + rows[i], 1));
    ASSERT_EQ(countPresent(present.data(), rows[i]), before);
    ASSERT_EQ(nulls[i], !present[rows[i]]);
    if (!nulls[i]) ASSERT_EQ(positions[next++], before);
  }
  ASSERT_EQ(found, next);
  const auto spread = [&](auto* values) { spreadValues(values, sizeof *values, found, nulls.data(), count); };
  checkSpreading<uint8_t>(positions, found, nulls, 0, spread);
  checkSpreading<uint64_t>(positions, found, nulls, 0, spread);
  checkSpreading<Int128>(positions, found, nulls, 0, spread);
  checkSpreading<uint32_t>(positions, found, nulls, 999,
                           [&](uint32_t* codes) { spreadCodes(codes, found, nulls.data(), count, 999); });
}

TEST(Nullable, MapsRowsToValuesAndBack) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  onEveryTarget([&] {
    for (int round = 0; round < 40; ++round) checkNullMapping(random);
  });
}

}  // namespace
}  // namespace rubato
