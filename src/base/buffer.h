#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

#include "base/memory_pool.h"

namespace rubato {

// Every buffer is followed by this many bytes that vector instructions may read or overwrite.
inline constexpr size_t kBufferPadding = 128;

// Uninitialized bytes, aligned to a cache line and charged to the thread's current memory pool.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t bytes);
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer();

  size_t size() const { return size_; }
  template <typename T>
  T* as() {
    return static_cast<T*>(data_);
  }
  template <typename T>
  const T* as() const {
    return static_cast<const T*>(data_);
  }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    pool_.swap(other.pool_);
  }

  void* data_ = nullptr;
  size_t size_ = 0;
  MemoryPoolPtr pool_;
};

using BufferPtr = std::shared_ptr<Buffer>;

BufferPtr makeBuffer(size_t bytes);

// A growable array of plain values in a Buffer: tracked, padded, and not cleared when it grows.
template <typename T>
class PodVector {
 public:
  PodVector() = default;
  explicit PodVector(size_t size) : buffer_(size * sizeof(T)), size_(size) {}
  PodVector(size_t size, T value) : PodVector(size) { std::fill_n(data(), size, value); }
  PodVector(PodVector&& other) noexcept { *this = std::move(other); }
  PodVector& operator=(PodVector&& other) noexcept {
    buffer_ = std::move(other.buffer_);
    std::swap(size_, other.size_);
    return *this;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return buffer_.as<T>(); }
  const T* data() const { return buffer_.as<T>(); }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](size_t index) { return data()[index]; }
  const T& operator[](size_t index) const { return data()[index]; }
  std::span<const T> first(size_t count) const { return {data(), count}; }

  void reserve(size_t size) {
    if (size * sizeof(T) <= buffer_.size() && data()) return;
    Buffer grown(std::max(size * sizeof(T), 2 * buffer_.size()));
    if (size_ > 0) std::memcpy(grown.as<void>(), data(), size_ * sizeof(T));
    buffer_ = std::move(grown);
  }
  // New elements are uninitialized. Returns the data, so that scratch space takes one line.
  T* resize(size_t size) {
    reserve(size);
    size_ = size;
    return data();
  }
  void resize(size_t size, T value) {
    const size_t old = size_;
    resize(size);
    if (size > old) std::fill_n(data() + old, size - old, value);
  }
  void push_back(T value) {
    reserve(size_ + 1);
    data()[size_++] = value;
  }
  void clear() { size_ = 0; }

  // Gives the storage away and leaves this empty.
  BufferPtr release() {
    reserve(size_);
    size_ = 0;
    return std::make_shared<Buffer>(std::move(buffer_));
  }

 private:
  Buffer buffer_;
  size_t size_ = 0;
};

}  // namespace rubato
