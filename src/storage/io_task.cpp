#include "storage/io_task.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <thread>

#include "base/current_query.h"
#include "base/error.h"
#include "base/memory_pool.h"
#include "base/thread_pool.h"

namespace rubato {
namespace {

// Tasks that someone waits for may exceed it, so tasks can wait for tasks.
constexpr size_t kTasksAtOnce = 32;
constexpr std::chrono::milliseconds kCancellationCheck{20};

}  // namespace

class IoTask::Pool {
 public:
  // Never destroyed, as a thread may be stuck on a silent server.
  static Pool& instance() {
    static Pool* const pool = new Pool();
    return *pool;
  }

  void add(IoTaskPtr task) {
    const std::scoped_lock lock(mutex_);
    queued_.push_back(std::move(task));
    admitQueued();
  }

  void wait(IoTask& task, bool cancellable) {
    std::unique_lock lock(mutex_);
    if (const auto place = std::ranges::find(queued_, &task, &IoTaskPtr::get); place != queued_.end()) {
      admit(*place);
      queued_.erase(place);
    }
    while (!task.finished_.wait_for(lock, kCancellationCheck, [&] { return task.done_.load(); })) {
      if (cancellable) checkCurrentQuery();
    }
  }

 private:
  Pool() { ::on_exit(&Pool::leave, this); }

  // The libraries that a task is still using must not be torn down under it.
  static void leave(int status, void* self) {
    Pool& pool = *static_cast<Pool*>(self);
    const std::scoped_lock lock(pool.mutex_);
    if (pool.running_ == 0) return;
    std::fflush(nullptr);
    ::_exit(status);
  }

  void admit(IoTaskPtr task) {
    if (running_ >= threads_) {
      std::thread([this] { serve(); }).detach();
      ++threads_;
    }
    ++running_;
    admitted_.push_back(std::move(task));
    wake_.notify_one();
  }

  void admitQueued() {
    for (; running_ < kTasksAtOnce && !queued_.empty(); queued_.pop_front()) admit(queued_.front());
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      wake_.wait(lock, [&] { return !admitted_.empty(); });
      const IoTaskPtr task = std::move(admitted_.front());
      admitted_.pop_front();
      lock.unlock();
      run(*task);
      lock.lock();
      task->done_ = true;
      task->finished_.notify_all();
      --running_;
      admitQueued();
    }
  }

  static void run(IoTask& task) {
    try {
      if (task.abandoned()) fail(ErrorCode::kUserCanceled, "Query was canceled");
      task.work_(task);
    } catch (...) {
      task.error_ = std::current_exception();
    }
    task.work_ = nullptr;
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<IoTaskPtr> queued_;
  std::deque<IoTaskPtr> admitted_;
  size_t running_ = 0;
  size_t threads_ = 0;
};

IoTaskPtr IoTask::start(Work work) {
  auto task = std::make_shared<IoTask>(std::move(work));
  Pool::instance().add(task);
  return task;
}

void IoTask::wait(bool cancellable) {
  if (!done_) {
    const ThreadPool::Waiting waiting;
    Pool::instance().wait(*this, cancellable);
  }
  if (error_) std::rethrow_exception(error_);
}

void forEachOverNetwork(size_t count, FunctionRef<void(size_t)> task) {
  std::atomic<size_t> next = 0;
  const auto work = [&, query = currentQuery(), memory = MemoryPool::current()](const IoTask&) {
    const CurrentQueryScope current(query);
    const MemoryScope scope(memory);
    try {
      for (size_t index = next++; index < count; index = next++) task(index);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<IoTaskPtr> workers(std::min(count, kTasksAtOnce / 2));
  for (IoTaskPtr& worker : workers) worker = IoTask::start(work);
  std::exception_ptr error;
  for (const IoTaskPtr& worker : workers) {
    try {
      worker->finish();
    } catch (...) {
      if (!error) error = std::current_exception();
    }
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace rubato
