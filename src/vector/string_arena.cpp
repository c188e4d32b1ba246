#include "vector/string_arena.h"

#include "base/error.h"

namespace rubato {

void StringArena::addBlock(size_t bytes) {
  constexpr size_t kSmallestBlock = 1 << 10;
  constexpr size_t kLargestBlock = 1 << 20;
  constexpr size_t kLongestString = (size_t{1} << 31) - 1;
  if (bytes > kLongestString)
    fail(ErrorCode::kNotSupported, "A string of {} bytes is over the limit of 2GB", bytes);
  const size_t doubled =
      blocks_.empty() ? kSmallestBlock : std::min(2 * blocks_.back()->size(), kLargestBlock);
  blocks_.push_back(makeBuffer(std::max(bytes, doubled)));
  next_ = blocks_.back()->as<char>();
  free_ = blocks_.back()->size();
}

}  // namespace rubato
