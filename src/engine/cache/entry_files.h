#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "plan/canonical/plan_hash.h"

namespace rubato::cache {

using EntryPtr = std::shared_ptr<const std::string>;

// Entries on disk: a file each, in a folder that other processes may use at the same time. No failure shows:
// what cannot be read is absent, and what cannot be written is dropped. Any thread may call it.
class EntryFiles {
 public:
  EntryFiles(std::string folder, int64_t capacity, int64_t largestEntry);
  // Writes what is pending.
  ~EntryFiles();

  // Null if there is none.
  EntryPtr read(PlanHash key) const;
  // Returns at once; a thread of its own does the work.
  void write(PlanHash key, EntryPtr entry);

 private:
  void writePending();
  bool writeFile(PlanHash key, const std::string& entry) const;
  int64_t sweep(int64_t room) const;

  std::string folder_;
  int64_t capacity_;
  int64_t largestEntry_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<PlanHash, EntryPtr>> pending_;
  int64_t pendingBytes_ = 0;
  bool closing_ = false;
  std::thread writer_;
};

}  // namespace rubato::cache
