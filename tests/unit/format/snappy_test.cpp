#include "format/snappy.h"

#include <snappy.h>

#include <optional>
#include <random>

#include "base/buffer.h"
#include "base/error.h"
#include "every_target.h"

namespace rubato {
namespace {

using Random = std::mt19937_64;

void appendInteger(std::string& out, uint64_t value, size_t bytes) {
  out.append(reinterpret_cast<const char*>(&value), bytes);
}

// Columns of the kinds that each of the decoder's writers is for, changing kind now and then.
std::string compressedColumns(Random& random) {
  std::string text;
  for (uint64_t parts = 1 + random() % 3, key = random() % 1'000'000; parts > 0; --parts) {
    const uint64_t kind = random() % 6;
    for (const size_t end = text.size() + random() % (random() % 4 ? 9000 : 90'000); text.size() < end;) {
      if (kind == 0) appendInteger(text, random() % 10'000'000, 8);
      if (kind == 1) appendInteger(text, ++key, 8);
      if (kind == 2) appendInteger(text, key += random() % 4 == 0, 8);
      if (kind == 3) appendInteger(text, random() % 50 * 0x9E3779B97F4A7C15, 3 + random() % 6);
      if (kind == 4) text += fmt::format("a long common prefix {:06}", ++key);
      if (kind == 5) appendInteger(text, random(), 8);
    }
  }
  std::string compressed;
  snappy::Compress(text.data(), text.size(), &compressed);
  return compressed;
}

// Every form of element that the format allows, also those that the library never writes.
std::string arbitraryElements(Random& random) {
  const uint64_t maxLength = uint64_t{4} << random() % 5;
  const uint64_t maxOffset = uint64_t{4} << random() % 15;
  const uint64_t offsetUnit = random() % 2 ? 1 : 8;
  std::string elements;
  uint64_t size = 0;
  for (uint64_t left = random() % 3000; left > 0; --left) {
    const uint64_t length = 1 + random() % maxLength;
    const uint64_t offset = std::min(size, (1 + random() % maxOffset / offsetUnit) * offsetUnit);
    const bool unusual = random() % 30 == 0;
    if (size == 0 || random() % 3 == 0) {
      const uint64_t lengthBytes = unusual || length > 60 ? 1 + random() % 4 : 0;
      appendInteger(elements, (length - 1) << 8 | (lengthBytes ? 59 + lengthBytes : length - 1) << 2,
                    1 + lengthBytes);
      for (uint64_t i = 0; i < length; ++i) appendInteger(elements, random(), 1);
    } else if (length >= 4 && length < 12 && offset < 2048 && random() % 2) {
      appendInteger(elements, offset << 8 | offset >> 8 << 5 | (length - 4) << 2 | 1, 2);
    } else {
      const bool wide = unusual || offset > UINT16_MAX;
      appendInteger(elements, offset << 8 | (length - 1) << 2 | (wide ? 3 : 2), wide ? 5 : 3);
    }
    size += length;
  }
  std::string header;
  for (; size >= 0x80; size >>= 7) appendInteger(header, size | 0x80, 1);
  appendInteger(header, size, 1);
  return header + elements;
}

constexpr size_t kMaxOutput = 300'000;

std::optional<std::string> byLibrary(const std::string& stream) {
  size_t size = 0;
  std::string text;
  if (!snappy::GetUncompressedLength(stream.data(), stream.size(), &size) || size > kMaxOutput) return {};
  return snappy::Uncompress(stream.data(), stream.size(), &text) ? std::optional(text) : std::nullopt;
}

// Takes the bytes in pieces, each as soon as the decoder calls it final.
std::optional<std::string> inPieces(const std::string& stream, Random& random) {
  constexpr uint8_t kUntouched = 0xA5;
  PodVector<uint8_t> input(stream.size());
  std::memcpy(input.data(), stream.data(), stream.size());
  std::vector<uint8_t> output(kMaxOutput + 2 * kBufferPadding, kUntouched);
  std::optional<std::string> text = "";
  size_t size = 0;
  try {
    SnappyDecoder decoder(input, {output.data(), kMaxOutput});
    size = decoder.size();
    do {
      const size_t wanted = std::min<size_t>(size, text->size() + 1 + random() % 20'000);
      const size_t ready = decoder.decodeAtLeast(wanted);
      EXPECT_TRUE(ready >= wanted && ready <= size);
      text->append(reinterpret_cast<const char*>(output.data()) + text->size(), ready - text->size());
    } while (text->size() < size);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::kHiveBadData);
    text.reset();
  }
  EXPECT_EQ(std::count(&output[size + kBufferPadding], output.data() + size + 2 * kBufferPadding, kUntouched),
            kBufferPadding);
  return text;
}

TEST(Snappy, AgreesWithTheLibrary) {
  onEveryTarget([] {
    Random random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
    for (int round = 0; round < 300; ++round) {
      const std::string stream = round % 2 ? compressedColumns(random) : arbitraryElements(random);
      const std::optional<std::string> expected = byLibrary(stream);
      ASSERT_TRUE(expected && inPieces(stream, random) == expected) << round;
    }
  });
}

TEST(Snappy, RefusesWhatTheLibraryRefuses) {
  onEveryTarget([] {
    Random random(2);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
    for (int round = 0; round < 100; ++round) {
      const std::string intact = round % 2 ? compressedColumns(random) : arbitraryElements(random);
      for (int damage = 0; damage < 8; ++damage) {
        std::string stream = intact;
        if (damage == 0) stream.resize(random() % stream.size());
        if (damage == 1) stream += intact.substr(intact.size() / 2);
        if (damage > 1) stream[random() % (damage == 2 ? 1 : stream.size())] = static_cast<char>(random());
        ASSERT_TRUE(inPieces(stream, random) == byLibrary(stream)) << round << " " << damage;
      }
    }
  });
}

}  // namespace
}  // namespace rubato
