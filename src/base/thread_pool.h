#pragma once

#include <cstddef>
#include <memory>

#include "base/function_ref.h"

namespace rubato {

// The threads that all queries share. They take one item at a time from each running job in turn,
// so a short query is not stuck behind a long one.
class ThreadPool {
 public:
  // `threads` counts the caller of parallelFor, which works too.
  explicit ThreadPool(size_t threads);
  ~ThreadPool();

  size_t size() const;

  // Calls task(worker, index) for each index below `count`, starting them in order, and waits.
  // `worker` is below size() and no two calls at a time share one, so it can index private state.
  // The first exception stops further items and is thrown here.
  void parallelFor(size_t count, FunctionRef<void(size_t worker, size_t index)> task);

  // Wrap a long wait inside a task in one of these, and another thread takes this one's place.
  class Waiting {
   public:
    Waiting();
    ~Waiting();
    Waiting(const Waiting&) = delete;
    Waiting& operator=(const Waiting&) = delete;
  };

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rubato
