#include "type/address_text.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include "base/big_endian.h"
#include "base/radix_text.h"

namespace rubato {
namespace {

// The bytes of each part of a UUID.
constexpr size_t kUuidParts[] = {4, 2, 2, 2, 6};
constexpr size_t kUuidTextSize = 36;
constexpr size_t kGroups = 8;
constexpr UInt128 kIpv4Prefix = 0xFFFF;

uint16_t groupOf(UInt128 bits, size_t index) {
  return static_cast<uint16_t>(bits >> 16 * (kGroups - 1 - index));
}

// Where the first of the longest runs of two or more zero groups starts and ends.
std::pair<size_t, size_t> longestZeroRun(UInt128 bits) {
  size_t start = kGroups;
  size_t longest = 1;
  for (size_t i = 0, run = 0; i < kGroups; ++i) {
    run = groupOf(bits, i) == 0 ? run + 1 : 0;
    if (run <= longest) continue;
    longest = run;
    start = i + 1 - run;
  }
  return {start, start + longest};
}

}  // namespace

Int128 addressOfBytes(std::string_view bytes) {
  return storedAddress(bytes.size() == sizeof(UInt128) ? readBigEndian<UInt128>(bytes)
                                                       : kIpv4Prefix << 32 | readBigEndian<uint32_t>(bytes));
}

std::optional<Int128> parseUuid(std::string_view text) {
  if (text.size() != kUuidTextSize) return std::nullopt;
  char bytes[sizeof(UInt128)];
  char* next = bytes;
  size_t offset = 0;
  for (const size_t size : kUuidParts) {
    if (offset > 0 && text[offset - 1] != '-') return std::nullopt;
    if (!kLowerHex.decode(text.substr(offset, 2 * size), next)) return std::nullopt;
    offset += 2 * size + 1;
    next += size;
  }
  return addressOfBytes({bytes, sizeof bytes});
}

std::optional<Int128> parseIpAddress(std::string_view text) {
  const bool isIpv6 = text.find(':') != std::string_view::npos;
  // The scope of fe80::1%eth0 is dropped.
  if (isIpv6) text = text.substr(0, text.find('%'));
  char terminated[INET6_ADDRSTRLEN] = {};
  if (text.size() >= sizeof terminated || text.find('\0') != std::string_view::npos) return std::nullopt;
  text.copy(terminated, text.size());
  char bytes[sizeof(UInt128)];
  if (inet_pton(isIpv6 ? AF_INET6 : AF_INET, terminated, bytes) != 1) return std::nullopt;
  return addressOfBytes({bytes, isIpv6 ? sizeof bytes : sizeof(uint32_t)});
}

void appendUuidText(std::string& out, Int128 stored) {
  char bytes[sizeof(UInt128)];
  writeBigEndian(addressBits(stored), bytes);
  size_t offset = out.size();
  out.append(kUuidTextSize, '-');
  const char* next = bytes;
  for (const size_t size : kUuidParts) {
    kLowerHex.encode({next, size}, out.data() + offset);
    offset += 2 * size + 1;
    next += size;
  }
}

// Not inet_ntop, which also writes ::102:304 with dots.
void appendIpAddressText(std::string& out, Int128 stored) {
  const UInt128 bits = addressBits(stored);
  if (bits >> 32 == kIpv4Prefix) {
    for (int shift = 24; shift >= 0; shift -= 8) {
      const fmt::format_int digits(static_cast<int>(bits >> shift & 0xFF));
      out.append(digits.data(), digits.size());
      if (shift > 0) out += '.';
    }
    return;
  }
  const auto [runStart, runEnd] = longestZeroRun(bits);
  for (size_t i = 0; i < kGroups; ++i) {
    if (i == runStart) out += "::";
    if (i >= runStart && i < runEnd) continue;
    fmt::format_to(std::back_inserter(out), "{}{:x}", i > 0 && i != runEnd ? ":" : "", groupOf(bits, i));
  }
}

}  // namespace rubato
