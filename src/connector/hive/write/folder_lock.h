#pragma once

#include <cstdint>
#include <string>

#include "base/descriptor.h"

namespace rubato::hive {

// An exclusive lock on a local folder, among threads and processes. It ends with its process.
class FolderLock {
 public:
  enum class Wait : uint8_t { kNo, kYes };

  FolderLock() = default;
  // Waiting ends when the current query is cancelled.
  explicit FolderLock(const std::string& folder, Wait wait = Wait::kYes);

  // A lock is neither held nor busy if the folder is missing, or on storage that has no locks.
  bool held() const { return descriptor_.isOpen(); }
  bool busy() const { return busy_; }

 private:
  Descriptor descriptor_;
  bool busy_ = false;
};

}  // namespace rubato::hive
