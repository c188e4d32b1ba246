#pragma once

// Every pass over a syntax tree recurses, so the parser bounds the tree's height.
namespace rubato {

// An operator, a call, a join and a pair of parentheses each take one level.
inline constexpr int kMaxNesting = 1000;
// The levels that a query inside another takes.
inline constexpr int kQueryNesting = 4;

}  // namespace rubato
