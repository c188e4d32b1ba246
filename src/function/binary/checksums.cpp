// Hashes that are quick, and not meant to resist an attacker.
#define XXH_INLINE_ALL
#define XXH_NO_XXH3

#include <libdeflate.h>
#include <xxhash.h>

#include <bit>

#include "function/binary/bytes.h"
#include "function/binary/spooky_hash.h"
#include "function/utf8.h"

namespace rubato {
namespace {

using Text = std::string_view;

int64_t crc32(Text bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }

Text xxHash64(Call& call, Text bytes) {
  return bigEndianBytes<uint64_t>(call, XXH64(bytes.data(), bytes.size(), 0));
}

template <typename Unsigned>
Text spookyHash(Call& call, Text bytes) {
  return bigEndianBytes(call, static_cast<Unsigned>(spookyHash64(bytes)));
}

uint64_t murmurAvalanche(uint64_t h) {
  h = (h ^ h >> 33) * 0xFF51AFD7ED558CCD;
  h = (h ^ h >> 33) * 0xC4CEB9FE1A85EC53;
  return h ^ h >> 33;
}

// Austin Appleby's MurmurHash3, in its x64 128-bit form with the seed 0.
Text murmur3(Call& call, Text bytes) {
  constexpr uint64_t kFirst = 0x87C37B91114253D5;
  constexpr uint64_t kSecond = 0x4CF5AD432745937F;
  const auto word = [&](size_t offset) { return utf8::wordAt(bytes, std::min(offset, bytes.size())); };
  const auto low = [&](size_t offset) { return std::rotl(word(offset) * kFirst, 31) * kSecond; };
  const auto high = [&](size_t offset) { return std::rotl(word(offset + 8) * kSecond, 33) * kFirst; };
  uint64_t a = 0;
  uint64_t b = 0;
  size_t offset = 0;
  for (; offset + 16 <= bytes.size(); offset += 16) {
    a = (std::rotl(a ^ low(offset), 27) + b) * 5 + 0x52DCE729;
    b = (std::rotl(b ^ high(offset), 31) + a) * 5 + 0x38495AB5;
  }
  a ^= low(offset) ^ bytes.size();
  b ^= high(offset) ^ bytes.size();
  a += b;
  b = murmurAvalanche(a + b);
  a = murmurAvalanche(a) + b;
  const uint64_t halves[] = {a, a + b};
  return call.copy({reinterpret_cast<const char*>(halves), sizeof halves});
}

}  // namespace

void registerChecksums(FunctionRegistry& registry) {
  registry.scalar("crc32", {"The CRC-32 checksum.", "crc32(to_utf8('abc'))", "891568578"},
                  {{"(varbinary) -> bigint", perRow<crc32>}});
  registry.scalar("xxhash64", {"The 64-bit xxHash.", "to_hex(xxhash64(X''))", "EF46DB3751D8E999"},
                  {{"(varbinary) -> varbinary", perRow<xxHash64>}});
  registry.scalar("murmur3",
                  {"The 128-bit MurmurHash3.", "to_base64(murmur3(X'ff'))", "7JDipHg32kcuzoA4FBcv+g=="},
                  {{"(varbinary) -> varbinary", perRow<murmur3>}});
  registry.scalar("spooky_hash_v2_32",
                  {"The 32-bit SpookyHash V2.", "to_hex(spooky_hash_v2_32(X'00'))", "04291280"},
                  {{"(varbinary) -> varbinary", perRow<spookyHash<uint32_t>>}});
  registry.scalar("spooky_hash_v2_64",
                  {"The 64-bit SpookyHash V2.", "to_hex(spooky_hash_v2_64(X'00'))", "8AE2F41804291280"},
                  {{"(varbinary) -> varbinary", perRow<spookyHash<uint64_t>>}});
}

}  // namespace rubato
