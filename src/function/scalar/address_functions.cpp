// The functions of the types uuid and ipaddress.
#include <sys/random.h>

#include <charconv>

#include "function/row_function.h"
#include "type/address_text.h"

namespace rubato {
namespace {

using Text = std::string_view;

// From the kernel, so that no UUID tells the next.
UInt128 randomBits() {
  thread_local std::array<UInt128, 256> pool;
  thread_local size_t left = 0;
  while (left == 0) {
    const ssize_t got = getrandom(pool.data(), sizeof pool, 0);
    invariant(got >= 0 || errno == EINTR, "the system gives no random bytes");
    left = std::max<ssize_t>(got, 0) / sizeof(UInt128);
  }
  return pool[--left];
}

// Version 4, of the variant in RFC 4122.
Int128 randomUuid() {
  constexpr UInt128 kFixedBits = UInt128{0xF} << 76 | UInt128{3} << 62;
  return storedAddress((randomBits() & ~kFixedBits) | UInt128{4} << 76 | UInt128{2} << 62);
}

void uuid(ScalarFunction& function) {
  perRow<randomUuid>(function);
  function.deterministic = false;
}

struct Network {
  // Empty if the text was a network.
  Text fault;
  UInt128 base = 0;
  UInt128 mask = 0;
};

Network parseNetwork(Text text) {
  const size_t slash = text.find('/');
  if (slash == Text::npos) return {"Invalid CIDR"};
  const std::optional<Int128> base = parseIpAddress(text.substr(0, slash));
  if (!base) return {"Invalid network IP address"};
  const bool dotted = text.find(':') == Text::npos;
  int32_t prefix = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data() + slash + 1, last, prefix);
  if (error != std::errc() || end != last || prefix < 0) return {"Invalid prefix length"};
  const int32_t hostBits = (dotted ? 32 : 128) - prefix;
  if (hostBits < 0) return {"Prefix length exceeds address length"};
  const UInt128 mask = hostBits == 128 ? 0 : ~UInt128{0} << hostBits;
  // Trino checks only in IPv4 that no bit is set after the prefix.
  if (dotted && (addressBits(*base) & ~mask) != 0) return {"Invalid CIDR"};
  return {.base = addressBits(*base) & mask, .mask = mask};
}

bool networkContains(CheckedCall& call, Text cidr, Int128 address) {
  const Network& network = call.prepared(cidr, parseNetwork);
  if (!network.fault.empty()) return call.invalidArgument("{}: '{}'", network.fault, cidr);
  return (addressBits(address) & network.mask) == network.base;
}

}  // namespace

void registerAddressFunctions(FunctionRegistry& registry) {
  registry.scalar("uuid", {"A random UUID of version 4.", "uuid() = uuid()", "false"},
                  {{"() -> uuid", uuid}});
  registry.scalar("contains",
                  {"Whether a network, in CIDR notation, holds an address.",
                   "contains('192.0.2.0/24', IPADDRESS '192.0.2.7')", "true"},
                  {{"(varchar, ipaddress) -> boolean", perRow<networkContains>}});
}

}  // namespace rubato
