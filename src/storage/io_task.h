#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>

#include "base/function_ref.h"

namespace rubato {

// Work that mostly waits for a network, so it runs on threads of its own and leaves the cores to queries.
// It may outlive whoever started it, so it has to own what it uses.
class IoTask {
 public:
  using Work = std::function<void(const IoTask&)>;

  static std::shared_ptr<IoTask> start(Work work);
  explicit IoTask(Work work) : work_(std::move(work)) {}

  // Both move the task ahead of those that no one waits for, and throw what it threw.
  // This one gives up when the current query is cancelled,
  void await() { wait(true); }
  // and this one never does.
  void finish() { wait(false); }

  // It will not start, and may stop early.
  void abandon() { abandoned_ = true; }
  bool abandoned() const { return abandoned_; }

 private:
  class Pool;

  void wait(bool cancellable);

  Work work_;
  std::atomic<bool> abandoned_ = false;
  std::atomic<bool> done_ = false;
  std::exception_ptr error_;
  std::condition_variable finished_;
};

using IoTaskPtr = std::shared_ptr<IoTask>;

// Calls task(index) for each index below `count`, many at a time, for the current query. The first
// exception stops further calls and is thrown here, once those under way have ended.
void forEachOverNetwork(size_t count, FunctionRef<void(size_t index)> task);

}  // namespace rubato
