#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "base/query_context.h"

namespace rubato {

struct SpillSettings {
  // Used in turn. With none, nothing spills.
  std::vector<std::string> folders;
  // The most that may lie on disk at one time, and the most that one statement may write.
  int64_t diskBytes = int64_t{100} << 30;
  int64_t queryDiskBytes = int64_t{100} << 30;
  // An operator that holds more spills, even with memory to spare.
  int64_t operatorBytes = MemoryPool::kUnlimited;
};

// The disk that all statements spill to.
class SpillSpace {
 public:
  explicit SpillSpace(SpillSettings settings) : settings_(std::move(settings)) {}

  const SpillSettings& settings() const { return settings_; }
  int64_t usedBytes() const { return used_; }

 private:
  friend class SpillFile;

  const SpillSettings settings_;
  std::atomic<int64_t> used_ = 0;
  std::atomic<size_t> files_ = 0;
};

// A file without a name, so the system frees it however the process ends. Any thread may call it.
class SpillFile {
 public:
  // The statement must have a spill space.
  explicit SpillFile(QueryContext& query);
  ~SpillFile();
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;

  // Returns where the bytes start.
  int64_t append(std::string_view bytes);
  void read(int64_t offset, std::span<char> bytes) const;

 private:
  [[noreturn]] void failTo(std::string_view action, int error) const;

  QueryContext& query_;
  SpillSpace& space_;
  const std::string& folder_;
  Descriptor descriptor_;
  std::atomic<int64_t> size_ = 0;
};

}  // namespace rubato
