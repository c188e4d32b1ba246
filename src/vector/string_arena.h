#pragma once

#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "vector/string_view.h"

namespace rubato {

// Holds the bytes of strings too long to be inline. They never move.
class StringArena {
 public:
  StringView add(std::string_view text) {
    if (text.size() <= StringView::kInlineSize) return StringView(text);
    char* copy = allocate(text.size());
    std::memcpy(copy, text.data(), text.size());
    return StringView::fromPadded(copy, static_cast<uint32_t>(text.size()));
  }
  StringView add(const StringView& text) { return text.isInline() ? text : add(text.view()); }

  // Room to write a string in place; make its view with StringView::fromPadded.
  char* allocate(size_t bytes) {
    if (bytes >= free_) addBlock(bytes);
    free_ -= bytes;
    return std::exchange(next_, next_ + bytes);
  }

  // What a vector of these strings has to keep alive.
  const std::vector<BufferPtr>& blocks() const { return blocks_; }

 private:
  void addBlock(size_t bytes);

  std::vector<BufferPtr> blocks_;
  char* next_ = nullptr;
  size_t free_ = 0;
};

}  // namespace rubato
