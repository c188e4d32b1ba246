#include "engine/time_limit.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace rubato {

TimeLimit::TimeLimit(QueryContext& query, std::optional<double> milliseconds) {
  if (!milliseconds) return;
  // Some decades: the clock counts nanoseconds in 64 bits.
  constexpr double kLongest = 1e12;
  const std::chrono::duration<double, std::milli> limit(std::min(*milliseconds, kLongest));
  watcher_ = std::jthread([this, &query, limit](const std::stop_token& finished) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    if (std::condition_variable_any().wait_for(lock, finished, limit,
                                               [&] { return finished.stop_requested(); }))
      return;
    exceeded_ = true;
    query.cancel();
  });
}

}  // namespace rubato
