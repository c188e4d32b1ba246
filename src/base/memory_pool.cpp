#include "base/memory_pool.h"

#include <utility>

#include "base/error.h"

namespace rubato {
namespace {

constexpr int64_t kQuantum = 1 << 20;
constexpr auto kRelaxed = std::memory_order_relaxed;

thread_local const MemoryPoolPtr* scopedPool = nullptr;

int64_t wholeQuanta(int64_t bytes) { return (bytes + kQuantum - 1) / kQuantum * kQuantum; }

}  // namespace

const MemoryPoolPtr& MemoryPool::process() {
  static const MemoryPoolPtr pool = make("Rubato", nullptr);
  return pool;
}

MemoryPoolPtr MemoryPool::make(std::string name, MemoryPoolPtr parent, int64_t limit) {
  return std::make_shared<MemoryPool>(std::move(name), std::move(parent), limit);
}

const MemoryPoolPtr& MemoryPool::current() { return scopedPool ? *scopedPool : process(); }

MemoryPool::MemoryPool(std::string name, MemoryPoolPtr parent, int64_t limit)
    : limit_(limit), parent_(std::move(parent)), name_(std::move(name)) {}

MemoryPool::~MemoryPool() {
  if (parent_) parent_->release(reserved_);
}

void MemoryPool::charge(int64_t bytes) {
  const int64_t used = used_.fetch_add(bytes, kRelaxed) + bytes;
  try {
    if (used > limit_.load(kRelaxed)) {
      fail(ErrorCode::kExceededLocalMemoryLimit, "{} exceeded its memory limit of {}MB", name_, limit_ >> 20);
    }
    // Threads that race here each reserve, which only overstates the total for a while.
    if (const int64_t missing = wholeQuanta(used) - reserved_.load(kRelaxed); parent_ && missing > 0) {
      parent_->charge(missing);
      reserved_.fetch_add(missing, kRelaxed);
    }
  } catch (...) {
    used_.fetch_sub(bytes, kRelaxed);
    throw;
  }
  int64_t peak = peak_.load(kRelaxed);
  while (used > peak && !peak_.compare_exchange_weak(peak, used, kRelaxed)) {
  }
}

void MemoryPool::release(int64_t bytes) noexcept {
  const int64_t kept = wholeQuanta(used_.fetch_sub(bytes, kRelaxed) - bytes) + kQuantum;
  int64_t reserved = reserved_.load(kRelaxed);
  if (parent_ && reserved > kept && reserved_.compare_exchange_strong(reserved, kept, kRelaxed)) {
    parent_->release(reserved - kept);
  }
}

MemoryScope::MemoryScope(MemoryPoolPtr pool)
    : pool_(std::move(pool)), outer_(std::exchange(scopedPool, &pool_)) {}

MemoryScope::~MemoryScope() { scopedPool = outer_; }

}  // namespace rubato
