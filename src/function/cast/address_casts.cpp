#include "function/binary/bytes.h"
#include "function/cast/casts.h"
#include "type/address_text.h"

namespace rubato {
namespace {

using Text = std::string_view;

bool isAddress(const Type& type) { return type.is(TypeKind::kUuid) || type.is(TypeKind::kIpAddress); }

template <std::optional<Int128> (*kParse)(Text)>
Int128 textToAddress(CheckedCall& call, Text text) {
  if (const std::optional<Int128> address = kParse(text)) return *address;
  return call.fail(ErrorCode::kInvalidCastArgument, "Cannot cast value to {}: {}",
                   castTypeName(call.resultType()), text);
}

Int128 bytesToAddress(CheckedCall& call, Text bytes) {
  const bool isIpv4 = bytes.size() == sizeof(uint32_t) && call.resultType().is(TypeKind::kIpAddress);
  if (isIpv4 || bytes.size() == sizeof(UInt128)) return addressOfBytes(bytes);
  return call.fail(ErrorCode::kInvalidCastArgument, "Invalid {} binary length: {}",
                   castTypeName(call.resultType()), bytes.size());
}

Text addressToBytes(Call& call, Int128 address) { return bigEndianBytes(call, addressBits(address)); }

}  // namespace

Implementation findAddressCast(const Type& from, const Type& to) {
  if (isAddress(from) && to.is(TypeKind::kVarbinary)) return perRow<addressToBytes>;
  if (isAddress(from) && to.is(TypeKind::kVarchar) && to != Type::varchar()) {
    fail(ErrorCode::kTypeMismatch, "Cannot cast {} to {}", from, to);
  }
  if (!isAddress(to)) return nullptr;
  if (from.is(TypeKind::kVarbinary)) return perRow<bytesToAddress>;
  if (!from.is(TypeKind::kVarchar)) return nullptr;
  return to.is(TypeKind::kUuid) ? perRow<textToAddress<parseUuid>> : perRow<textToAddress<parseIpAddress>>;
}

}  // namespace rubato
