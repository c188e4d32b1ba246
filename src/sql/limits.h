#pragma once

#include <cstddef>

namespace rubato {

inline constexpr size_t kMaxStatementBytes = 8 << 20;

// Every pass over a syntax tree recurses, so the parser bounds the tree's height.
// An operator, a call, a join and a pair of parentheses each take one level.
inline constexpr int kMaxNesting = 1000;
// The levels that a query inside another takes.
inline constexpr int kQueryNesting = 4;

}  // namespace rubato
