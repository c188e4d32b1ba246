// Conversions between bytes and text or numbers.
#include <bit>
#include <cmath>

#include "base/radix_text.h"
#include "function/binary/bytes.h"
#include "function/binary/utf8_repair.h"
#include "function/utf8.h"

namespace rubato {
namespace {

using Text = std::string_view;

template <const auto& kRadix>
Text encode(CheckedCall& call, Text bytes) {
  const size_t size = kRadix.encodedSize(bytes.size());
  if (size > Call::kMaxStringBytes) return call.invalidArgument("Encoded string is too large");
  char* digits = call.strings().allocate(size);
  kRadix.encode(bytes, digits);
  return {digits, size};
}

template <const auto& kRadix>
Text decode(CheckedCall& call, Text digits) {
  const std::optional<size_t> size = kRadix.decodedSize(digits.size());
  if (!size) return call.invalidArgument("Invalid input length {}", digits.size());
  char* bytes = call.strings().allocate(*size);
  if (kRadix.decode(digits, bytes)) return {bytes, *size};
  const auto wrong =
      std::ranges::find_if(digits, [](char c) { return kRadix.valueOf(c) == kRadix.kNoDigit; });
  return call.invalidArgument("Invalid character in encoded data: {}",
                              utf8::at(digits, wrong - digits.begin()));
}

Text withoutEqualsSigns(Text text) { return text.substr(0, text.find_last_not_of('=') + 1); }

Text decodeBase32(CheckedCall& call, Text text) { return decode<kBase32>(call, withoutEqualsSigns(text)); }

// Padding is either whole or missing.
template <const auto& kRadix>
Text decodeBase64(CheckedCall& call, Text text) {
  const Text digits = withoutEqualsSigns(text);
  if (text.size() != digits.size() && text.size() != (digits.size() + 3) / 4 * 4) {
    return call.invalidArgument("Base64 data has wrong padding");
  }
  return decode<kRadix>(call, digits);
}

template <typename Unsigned>
Text toBigEndian(Call& call, int64_t value) {
  return bigEndianBytes(call, static_cast<Unsigned>(value));
}

template <typename Unsigned>
int64_t fromBigEndian(CheckedCall& call, Text bytes) {
  if (bytes.size() != sizeof(Unsigned)) {
    return call.invalidArgument("expected {}-byte input, but got instead: {}", sizeof(Unsigned),
                                bytes.size());
  }
  return static_cast<std::make_signed_t<Unsigned>>(readBigEndian<Unsigned>(bytes));
}

// Trino gives a double's NaN one form, but leaves a real's the sign that the processor gave it.
template <typename Floating, typename Unsigned>
Text toIeee754(Call& call, double value) {
  const bool canonical = std::isnan(value) && std::is_same_v<Floating, double>;
  const auto number = canonical ? std::numeric_limits<Floating>::quiet_NaN() : static_cast<Floating>(value);
  return bigEndianBytes(call, std::bit_cast<Unsigned>(number));
}

template <typename Floating, typename Unsigned>
double fromIeee754(CheckedCall& call, Text bytes) {
  return std::bit_cast<Floating>(static_cast<Unsigned>(fromBigEndian<Unsigned>(call, bytes)));
}

Text repaired(Call& call, Text bytes, Text replacement) {
  if (utf8::isAscii(bytes)) return bytes;
  std::string& text = call.scratch();
  utf8::appendRepaired(text, bytes, replacement, utf8::BrokenSequence::kAsAnnounced);
  return text == bytes ? bytes : call.copy(text);
}

Text fromUtf8(Call& call, Text bytes) { return repaired(call, bytes, utf8::kReplacementCharacter); }

Text fromUtf8WithText(CheckedCall& call, Text bytes, Text replacement) {
  if (utf8::length(replacement) > 1) {
    return call.invalidArgument("Replacement character string must be empty or a single character");
  }
  return repaired(call, bytes, replacement);
}

Text fromUtf8WithCodePoint(CheckedCall& call, Text bytes, int64_t codePoint) {
  if (!utf8::isValidCodePoint(codePoint)) return call.invalidArgument("Invalid replacement character");
  std::string replacement;
  utf8::append(replacement, static_cast<int32_t>(codePoint));
  return repaired(call, bytes, replacement);
}

void registerRadix(FunctionRegistry& registry, Text encoderName, const FunctionDoc& encoderDoc,
                   Implementation encoder, Text decoderName, const FunctionDoc& decoderDoc,
                   Implementation decoder) {
  registry.scalar(encoderName, encoderDoc, {{"(varbinary) -> varchar", encoder}});
  registry.scalar(decoderName, decoderDoc,
                  {{"(varchar) -> varbinary", decoder}, {"(varbinary) -> varbinary", decoder}});
}

void registerTextEncodings(FunctionRegistry& registry) {
  registerRadix(registry, "to_hex", {"Bytes as hexadecimal digits.", "to_hex(X'0aff')", "0AFF"},
                perRow<encode<kUpperHex>>, "from_hex",
                {"The bytes of hexadecimal digits.", "from_hex('0aFF')", "0a ff"}, perRow<decode<kUpperHex>>);
  registerRadix(registry, "to_base32", {"Bytes in base 32.", "to_base32(X'0aff')", "BL7Q===="},
                perRow<encode<kBase32>>, "from_base32",
                {"The bytes of text in base 32.", "from_base32('BL7Q====')", "0a ff"}, perRow<decodeBase32>);
  registerRadix(registry, "to_base64", {"Bytes in base 64.", "to_base64(X'0aff')", "Cv8="},
                perRow<encode<kBase64>>, "from_base64",
                {"The bytes of text in base 64.", "from_base64('Cv8=')", "0a ff"},
                perRow<decodeBase64<kBase64>>);
  registerRadix(registry, "to_base64url",
                {"Bytes in base 64 with the digits - and _.", "to_base64url(X'fbff')", "-_8="},
                perRow<encode<kBase64Url>>, "from_base64url",
                {"The bytes of text in base 64 with the digits - and _.", "from_base64url('-_8')", "fb ff"},
                perRow<decodeBase64<kBase64Url>>);
  registry.scalar("to_utf8", {"The bytes of a string.", "to_utf8('ù')", "c3 b9"},
                  {{"(varchar) -> varbinary", passThrough}});
  registry.scalar("from_utf8",
                  {"Bytes as a string. What is not UTF-8 becomes U+FFFD, or a given character or code point.",
                   "from_utf8(X'61ff62', '?')", "a?b"},
                  {{"(varbinary) -> varchar", perRow<fromUtf8>},
                   {"(varbinary, varchar) -> varchar", perRow<fromUtf8WithText>},
                   {"(varbinary, bigint) -> varchar", perRow<fromUtf8WithCodePoint>}});
}

void registerNumberEncodings(FunctionRegistry& registry) {
  registry.scalar(
      "to_big_endian_32",
      {"An integer as 4 bytes, the most significant first.", "to_big_endian_32(258)", "00 00 01 02"},
      {{"(integer) -> varbinary", perRow<toBigEndian<uint32_t>>}});
  registry.scalar(
      "to_big_endian_64",
      {"A bigint as 8 bytes, the most significant first.", "to_big_endian_64(-2)", "ff ff ff ff ff ff ff fe"},
      {{"(bigint) -> varbinary", perRow<toBigEndian<uint64_t>>}});
  registry.scalar("from_big_endian_32", {"The integer of 4 bytes.", "from_big_endian_32(X'00000102')", "258"},
                  {{"(varbinary) -> integer", perRow<fromBigEndian<uint32_t>>}});
  registry.scalar("from_big_endian_64",
                  {"The bigint of 8 bytes.", "from_big_endian_64(X'fffffffffffffffe')", "-2"},
                  {{"(varbinary) -> bigint", perRow<fromBigEndian<uint64_t>>}});
  registry.scalar("to_ieee754_32",
                  {"A real as 4 bytes, the sign first.", "to_ieee754_32(REAL '1.5')", "3f c0 00 00"},
                  {{"(real) -> varbinary", perRow<toIeee754<float, uint32_t>>}});
  registry.scalar("to_ieee754_64",
                  {"A double as 8 bytes, the sign first.", "to_ieee754_64(1.5e0)", "3f f8 00 00 00 00 00 00"},
                  {{"(double) -> varbinary", perRow<toIeee754<double, uint64_t>>}});
  registry.scalar("from_ieee754_32", {"The real of 4 bytes.", "from_ieee754_32(X'3fc00000')", "1.5"},
                  {{"(varbinary) -> real", perRow<fromIeee754<float, uint32_t>>}});
  registry.scalar("from_ieee754_64",
                  {"The double of 8 bytes.", "from_ieee754_64(X'3ff8000000000000')", "1.5"},
                  {{"(varbinary) -> double", perRow<fromIeee754<double, uint64_t>>}});
}

}  // namespace

void registerEncodings(FunctionRegistry& registry) {
  registerTextEncodings(registry);
  registerNumberEncodings(registry);
}

}  // namespace rubato
