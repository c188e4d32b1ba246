#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/int128.h"

// The text of UUIDs and IP addresses. Both are 128 bits; an IPv4 address is its IPv4-mapped IPv6 form.
namespace rubato {

// Between the 128 bits and the signed number that a vector holds.
inline Int128 storedAddress(UInt128 bits) { return static_cast<Int128>(bits ^ UInt128{1} << 127); }
inline UInt128 addressBits(Int128 stored) {
  return static_cast<UInt128>(stored) ^ UInt128 { 1 } << 127;
}

// From 16 bytes in network order, or from the 4 of an IPv4 address.
Int128 addressOfBytes(std::string_view bytes);

std::optional<Int128> parseUuid(std::string_view text);
std::optional<Int128> parseIpAddress(std::string_view text);
void appendUuidText(std::string& out, Int128 stored);
void appendIpAddressText(std::string& out, Int128 stored);

}  // namespace rubato
