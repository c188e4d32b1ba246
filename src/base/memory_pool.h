#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>

namespace rubato {

class MemoryPool;
using MemoryPoolPtr = std::shared_ptr<MemoryPool>;

// Counts bytes in a tree: process, query, worker. A pool reserves from its parent a megabyte at a
// time, so threads with a pool each rarely touch a shared counter. Buffers keep their pool alive.
class alignas(64) MemoryPool {
 public:
  static constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

  static const MemoryPoolPtr& process();
  static MemoryPoolPtr make(std::string name, MemoryPoolPtr parent, int64_t limit = kUnlimited);
  // The pool of this thread's innermost MemoryScope, or else the process's.
  static const MemoryPoolPtr& current();

  MemoryPool(std::string name, MemoryPoolPtr parent, int64_t limit);
  ~MemoryPool();

  // Throws EXCEEDED_LOCAL_MEMORY_LIMIT, counting nothing, if this pool or one above would pass its limit.
  void charge(int64_t bytes);
  void release(int64_t bytes) noexcept;

  void setLimit(int64_t bytes) { limit_ = bytes; }
  int64_t used() const { return used_.load(std::memory_order_relaxed); }
  int64_t peak() const { return peak_.load(std::memory_order_relaxed); }

 private:
  std::atomic<int64_t> used_ = 0;
  std::atomic<int64_t> reserved_ = 0;
  std::atomic<int64_t> peak_ = 0;
  std::atomic<int64_t> limit_;
  MemoryPoolPtr parent_;
  std::string name_;
};

// While it lives, buffers that this thread allocates are charged to `pool`.
class MemoryScope {
 public:
  explicit MemoryScope(MemoryPoolPtr pool);
  ~MemoryScope();
  MemoryScope(const MemoryScope&) = delete;
  MemoryScope& operator=(const MemoryScope&) = delete;

 private:
  MemoryPoolPtr pool_;
  const MemoryPoolPtr* outer_;
};

}  // namespace rubato
