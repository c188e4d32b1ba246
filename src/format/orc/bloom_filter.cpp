#include "format/orc/bloom_filter.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

namespace rubato::orc {
namespace {

// Thomas Wang's mix, with the signed shifts of Java.
uint64_t hashInteger(uint64_t key) {
  const auto fold = [&](int bits) { key ^= static_cast<uint64_t>(static_cast<int64_t>(key) >> bits); };
  key = ~key + (key << 21);
  fold(24);
  key *= 265;
  fold(14);
  key *= 21;
  fold(28);
  return key + (key << 31);
}

// One lane of Murmur3, which is how Hive cut it down to 64 bits.
uint64_t hashBytes(Bytes bytes) {
  constexpr uint64_t kSeed = 104729;
  uint64_t hash = kSeed;
  for (size_t at = 0; at < bytes.size(); at += 8) {
    const size_t size = std::min<size_t>(bytes.size() - at, 8);
    uint64_t word = 0;
    std::memcpy(&word, bytes.data() + at, size);
    hash ^= std::rotl(word * 0x87C3'7B91'1142'53D5, 31) * 0x4CF5'AD43'2745'937F;
    if (size == 8) hash = std::rotl(hash, 27) * 5 + 0x52DC'E729;
  }
  hash ^= bytes.size();
  hash = (hash ^ hash >> 33) * 0xFF51'AFD7'ED55'8CCD;
  hash = (hash ^ hash >> 33) * 0xC4CE'B9FE'1A85'EC53;
  return hash ^ hash >> 33;
}

// The C++ writer shifted without the sign until 1.6.12 and 1.7.1; the oldest do not name their version.
bool hashesNumbersWrongly(const Writer& writer) {
  if (writer.id != Writer::kCpp) return false;
  std::array<int, 3> version{};
  const char* const end = writer.software.data() + writer.software.size();
  const char* next = writer.software.data();
  for (int& part : version) {
    next = std::from_chars(next, end, part).ptr;
    next += next != end;
  }
  return version < std::array{1, 6, 12} || version == std::array{1, 7, 0};
}

// Nothing where writers disagree on what they hash.
std::optional<uint64_t> hashOf(const Value& value, const Writer& writer, StreamKind kind) {
  const Type& type = value.type();
  if (type.is(TypeKind::kVarbinary)) return hashBytes(value.asString());
  if (type.is(TypeKind::kVarchar)) {
    // The older stream has text in whatever character set the writer's machine used.
    const bool isAscii = std::ranges::all_of(value.asString(), [](char c) { return (c & 0x80) == 0; });
    return isAscii || kind == StreamKind::kBloomFilter ? std::optional(hashBytes(value.asString()))
                                                       : std::nullopt;
  }
  if (hashesNumbersWrongly(writer)) return std::nullopt;
  if (type.is(TypeKind::kDouble) && value.asDouble() != 0 && !std::isnan(value.asDouble())) {
    return hashInteger(std::bit_cast<uint64_t>(value.asDouble()));
  }
  // The C++ writer overwrites a batch of tinyints before it hashes them.
  if (type.is(TypeKind::kTinyint) && writer.id == Writer::kCpp) return std::nullopt;
  if (type.isInteger() || type.is(TypeKind::kDate)) return hashInteger(value.asInt64());
  return std::nullopt;
}

class BloomFilter {
 public:
  explicit BloomFilter(Bytes message) {
    for (ProtoReader reader(message); reader.next();) {
      if (reader.field() == 1) hashCount_ = reader.integer();
      if (reader.field() != 2 && reader.field() != 3) continue;
      // Words one by one or packed, or else bytes: all are little-endian.
      bits_ += reader.payload();
      // Hive's first draft of the message had varints here, and other meanings for the rest.
      isDraft_ |= reader.payload().empty();
    }
  }

  bool mayHold(uint64_t hash) const {
    constexpr uint64_t kMaxHashes = 64;
    if (isDraft_ || bits_.empty() || bits_.size() % 8 != 0) return true;
    auto combined = static_cast<uint32_t>(hash);
    for (uint64_t i = 0; i < std::min(hashCount_, kMaxHashes); ++i) {
      combined += static_cast<uint32_t>(hash >> 32);
      const uint64_t bit = (combined >> 31 ? ~combined : combined) % (8 * bits_.size());
      if ((bits_[bit / 8] >> bit % 8 & 1) == 0) return false;
    }
    return true;
  }

 private:
  uint64_t hashCount_ = 0;
  std::string bits_;
  bool isDraft_ = false;
};

}  // namespace

std::vector<RowRange> rowGroupsWithout(OpenStripe& stripe, uint32_t id, std::span<const Value> values) {
  constexpr uint64_t kLastKnownEncoding = 1;
  const ColumnLayout& layout = stripe.footer().columns[id];
  const uint64_t stride = stripe.tail().rowIndexStride;
  const StreamKind kind =
      layout.has(StreamKind::kBloomFilter) ? StreamKind::kBloomFilter : StreamKind::kOldBloomFilter;
  if (stride == 0 || !layout.has(kind) || layout.bloomEncoding > kLastKnownEncoding) return {};
  std::vector<uint64_t> hashes;
  for (const Value& value : values) {
    const std::optional<uint64_t> hash = hashOf(value, stripe.tail().writer, kind);
    if (!hash) return {};
    hashes.push_back(*hash);
  }
  const PodVector<uint8_t> message = readMessage(stripe.source(), layout.stream(kind));
  std::vector<RowRange> without;
  uint64_t first = 0;
  for (ProtoReader reader(bytesOf(message)); reader.next();) {
    if (reader.field() != 1) continue;
    if (first >= stripe.rows()) return {};
    const BloomFilter filter(reader.bytes());
    if (std::ranges::none_of(hashes, [&](uint64_t hash) { return filter.mayHold(hash); })) {
      without.push_back({first, std::min(first + stride, stripe.rows())});
    }
    first += stride;
  }
  // Filters that do not match the row groups are not believed.
  return first >= stripe.rows() ? without : std::vector<RowRange>();
}

}  // namespace rubato::orc
