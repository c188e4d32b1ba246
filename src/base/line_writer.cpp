#include "base/line_writer.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "base/descriptor.h"

namespace rubato {

struct LineWriter::State {
  using Clock = std::chrono::steady_clock;

  void run() {
    std::unique_lock lock(mutex);
    while (true) {
      arrived.wait(lock, [&] { return closing || !waiting.empty(); });
      if (waiting.empty()) return;
      const std::string lines = std::exchange(waiting, {});
      writingSince = Clock::now();
      lock.unlock();
      options.write(lines);
      lock.lock();
      writingSince.reset();
      writtenBytes += lines.size();
      written.notify_all();
      closed.wait_for(lock, options.pause, [&] { return closing; });
    }
  }

  Options options;
  std::mutex mutex;
  std::condition_variable arrived;
  std::condition_variable written;
  std::condition_variable closed;
  std::thread thread;
  std::string waiting;
  uint64_t addedBytes = 0;
  uint64_t writtenBytes = 0;
  std::optional<Clock::time_point> writingSince;
  bool closing = false;
};

LineWriter::LineWriter(Options options) : state_(std::make_shared<State>()) {
  state_->options = std::move(options);
}

LineWriter::~LineWriter() {
  start();
  std::unique_lock lock(state_->mutex);
  state_->closing = true;
  lock.unlock();
  state_->arrived.notify_one();
  state_->closed.notify_one();
  flush(state_->options.patience);
  lock.lock();
  const bool hangs = state_->writtenBytes < state_->addedBytes;
  lock.unlock();
  hangs ? state_->thread.detach() : state_->thread.join();
}

void LineWriter::start() {
  const std::scoped_lock lock(state_->mutex);
  if (!state_->thread.joinable()) state_->thread = std::thread([state = state_] { state->run(); });
}

bool LineWriter::add(std::string_view line) {
  std::unique_lock lock(state_->mutex);
  if (state_->waiting.size() >= state_->options.capacity) return false;
  state_->waiting.append(line) += '\n';
  state_->addedBytes += line.size() + 1;
  lock.unlock();
  state_->arrived.notify_one();
  return true;
}

void LineWriter::flush(std::chrono::milliseconds patience) {
  std::unique_lock lock(state_->mutex);
  const uint64_t wanted = state_->addedBytes;
  state_->written.wait_until(lock, state_->writingSince.value_or(State::Clock::now()) + patience,
                             [&] { return state_->writtenBytes >= wanted; });
}

int writeAll(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = descriptor, .events = POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

int appendToFile(const std::string& path, std::string_view text) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  return file.isOpen() ? writeAll(file.number(), text) : errno;
}

}  // namespace rubato
