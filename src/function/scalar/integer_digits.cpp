// Functions of an integer's bits, and of its digits in other bases.
#include <bit>
#include <charconv>

#include "function/row_function.h"

namespace rubato {
namespace {

// As in Java, a negative distance counts by its low six bits.
template <typename T>
int64_t shiftLeft(int64_t value, int64_t distance) {
  return distance >= 64 ? 0 : static_cast<T>(static_cast<uint64_t>(value) << (distance & 63));
}

template <typename T>
int64_t shiftRight(int64_t value, int64_t distance) {
  const uint64_t bits = static_cast<std::make_unsigned_t<T>>(value);
  return distance >= 64 ? 0 : static_cast<T>(bits >> (distance & 63));
}

int64_t shiftRightArithmetic(int64_t value, int64_t distance) {
  return value >> (std::min<int64_t>(distance, 63) & 63);
}

int64_t bitCount(CheckedCall& call, int64_t value, int64_t bits) {
  if (bits < 2 || bits > 64) {
    return call.invalidArgument("Bits specified in bit_count must be between 2 and 64, got {}", bits);
  }
  const uint64_t kept = static_cast<uint64_t>(value) << (64 - bits);
  if (static_cast<int64_t>(kept) >> (64 - bits) != value) {
    return call.invalidArgument(
        "Number must be representable with the bits specified. {} cannot be represented with {} bits", value,
        bits);
  }
  return std::popcount(kept);
}

bool isRadix(int64_t radix) { return radix >= 2 && radix <= 36; }
NoValue failRadix(CheckedCall& call) { return call.invalidArgument("Radix must be between 2 and 36"); }

std::string_view toBase(CheckedCall& call, int64_t value, int64_t radix) {
  if (!isRadix(radix)) return failRadix(call);
  char text[65];
  return call.copy({text, std::to_chars(text, std::end(text), value, static_cast<int>(radix)).ptr});
}

int64_t fromBase(CheckedCall& call, std::string_view text, int64_t radix) {
  if (!isRadix(radix)) return failRadix(call);
  const char* digits = text.data() + (text.starts_with('+') && !text.starts_with("+-"));
  int64_t value = 0;
  const auto parsed = std::from_chars(digits, text.end(), value, static_cast<int>(radix));
  if (parsed.ec == std::errc() && parsed.ptr == text.end()) return value;
  return call.invalidArgument("Not a valid base-{} number: {}", radix, text);
}

}  // namespace

void registerIntegerDigits(FunctionRegistry& registry) {
  constexpr std::string_view kTinyint = "(tinyint, integer) -> tinyint";
  constexpr std::string_view kSmallint = "(smallint, integer) -> smallint";
  constexpr std::string_view kInteger = "(integer, integer) -> integer";
  constexpr std::string_view kBigint = "(bigint, integer) -> bigint";
  registry.scalar("bitwise_left_shift", {"The bits moved left.", "bitwise_left_shift(3, 2)", "12"},
                  {{kTinyint, perRow<shiftLeft<int8_t>>},
                   {kSmallint, perRow<shiftLeft<int16_t>>},
                   {kInteger, perRow<shiftLeft<int32_t>>},
                   {kBigint, perRow<shiftLeft<int64_t>>}});
  registry.scalar(
      "bitwise_right_shift",
      {"The bits moved right, with zeros coming in.", "bitwise_right_shift(TINYINT '-8', 1)", "124"},
      {{kTinyint, perRow<shiftRight<int8_t>>},
       {kSmallint, perRow<shiftRight<int16_t>>},
       {kInteger, perRow<shiftRight<int32_t>>},
       {kBigint, perRow<shiftRight<int64_t>>}});
  registry.scalar("bitwise_right_shift_arithmetic",
                  {"The bits moved right, keeping the sign.", "bitwise_right_shift_arithmetic(-8, 1)", "-4"},
                  {{"(I, integer) -> I", perRow<shiftRightArithmetic>}});
  registry.scalar("bit_count",
                  {"The bits that are set in a signed integer of a given width.", "bit_count(-2, 8)", "7"},
                  {{"(bigint, bigint) -> bigint", perRow<bitCount>}});
  registry.scalar("to_base", {"An integer's digits in a base from 2 to 36.", "to_base(255, 16)", "ff"},
                  {{"(bigint, bigint) -> varchar(64)", perRow<toBase>}});
  registry.scalar("from_base", {"The integer with these digits in a base.", "from_base('ff', 16)", "255"},
                  {{"(varchar, bigint) -> bigint", perRow<fromBase>}});
}

}  // namespace rubato
