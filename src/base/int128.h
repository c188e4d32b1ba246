#pragma once

#include <array>
#include <cstddef>

namespace rubato {

using Int128 = __int128;
using UInt128 = unsigned __int128;

inline constexpr std::array<Int128, 39> kPowersOfTen = [] {
  std::array<Int128, 39> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

}  // namespace rubato
