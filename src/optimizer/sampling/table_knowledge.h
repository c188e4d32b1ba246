#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "vector/row_order.h"

namespace rubato {

// Names a fact by a hash of what it was computed from.
template <typename... Parts>
uint64_t factKey(Parts... parts) {
  uint64_t key = 0;
  ((key = hashInt64(key + 0x9E3779B97F4A7C15ULL + hashInt64(static_cast<uint64_t>(parts)))), ...);
  return key;
}

// Samples, sketches and what has been computed from them, within a bounded size. Any thread may use it.
class TableKnowledge {
 public:
  static constexpr size_t kDefaultBytes = size_t{64} << 20;

  explicit TableKnowledge(size_t maxBytes = kDefaultBytes) : maxBytes_(maxBytes) {}

  // Null if it is not there.
  template <typename T>
  std::shared_ptr<const T> find(uint64_t key) {
    return std::static_pointer_cast<const T>(findAny(key, &typeTag<T>));
  }
  // `bytes` is what the fact holds outside itself.
  template <typename T>
  std::shared_ptr<const T> keep(uint64_t key, T fact, size_t bytes = 0) {
    auto kept = std::make_shared<const T>(std::move(fact));
    keepAny(key, {kept, &typeTag<T>, bytes + sizeof(T)});
    return kept;
  }
  // For a small fact.
  template <typename Compute>
  auto remember(uint64_t key, Compute compute) {
    const auto known = find<decltype(compute())>(key);
    return known ? *known : *keep(key, compute());
  }

  size_t bytes() const;

 private:
  struct Entry {
    std::shared_ptr<const void> fact;
    const void* tag = nullptr;
    size_t bytes = 0;
  };
  struct Generation {
    std::unordered_map<uint64_t, Entry> entries;
    size_t bytes = 0;
  };

  // Its address stands for the type, so that a collision of keys costs no more than a bad estimate.
  template <typename T>
  static inline char typeTag = 0;

  std::shared_ptr<const void> findAny(uint64_t key, const void* tag);
  void keepAny(uint64_t key, Entry entry);
  void addYoung(uint64_t key, Entry entry);

  size_t maxBytes_;
  mutable std::mutex mutex_;
  // When the young fill half of the room, the old go. A fact that is used is young again.
  Generation young_;
  Generation old_;
};

}  // namespace rubato
