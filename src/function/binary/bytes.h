#pragma once

#include "base/big_endian.h"
#include "function/row_function.h"

namespace rubato {

// A varbinary result of an integer's bytes, the most significant first.
template <typename Unsigned>
std::string_view bigEndianBytes(Call& call, Unsigned value) {
  char* bytes = call.strings().allocate(sizeof value);
  writeBigEndian(value, bytes);
  return {bytes, sizeof value};
}

}  // namespace rubato
