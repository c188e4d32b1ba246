#pragma once

#include <cstdint>

namespace rubato::tpch {

// Every comment is a stretch of one text of this size, written by TPC-H's grammar.
inline constexpr int64_t kTextPoolBytes = 300 << 20;
inline constexpr int64_t kMaxCommentBytes = 200;

// The text from `offset` on, for at least kMaxCommentBytes and a Buffer's padding. The megabyte around it
// is written on first use and stays until the process ends. Any thread may call this.
const char* poolText(int64_t offset);

}  // namespace rubato::tpch
