#include "base/buffer.h"

#include <mimalloc.h>

#include <new>

namespace rubato {

Buffer::Buffer(size_t bytes) : size_(bytes), pool_(MemoryPool::current()) {
  constexpr size_t kCacheLine = 64;
  constexpr size_t kAddressSpace = size_t{1} << 47;
  if (bytes >= kAddressSpace) throw std::bad_alloc();
  pool_->charge(static_cast<int64_t>(bytes));
  data_ = mi_malloc_aligned(bytes + kBufferPadding, kCacheLine);
  if (!data_) {
    pool_->release(static_cast<int64_t>(bytes));
    throw std::bad_alloc();
  }
}

Buffer::~Buffer() {
  if (!data_) return;
  mi_free(data_);
  pool_->release(static_cast<int64_t>(size_));
}

BufferPtr makeBuffer(size_t bytes) { return std::make_shared<Buffer>(bytes); }

}  // namespace rubato
