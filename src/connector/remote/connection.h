#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connector/remote/column_writer.h"

namespace rubato::remote {

using TextRow = std::vector<std::optional<std::string>>;

// What one call of Connection::read gave.
struct Fetched {
  uint32_t rows = 0;
  size_t bytes = 0;
  bool ended = false;

  // Wide rows make shorter batches.
  bool isFull() const { return rows == kBatchRows || bytes >= size_t{4} << 20; }
};

// One session with a server, for one thread at a time. Waiting ends when the thread's statement is cancelled.
// Destroying it stops what the server is doing for it.
class Connection {
 public:
  virtual ~Connection() = default;

  // Runs a statement whose result is small.
  virtual std::vector<TextRow> query(const std::string& sql) = 0;
  virtual void startStream(const std::string& select) = 0;
  // Adds a batch of the stream's rows to the writers, one for each of its columns.
  virtual Fetched read(std::span<ColumnWriter> columns) = 0;
  // Whether it can take another statement.
  virtual bool isIdle() const = 0;
};

enum class Awaited : uint8_t { kReady, kTimedOut, kCancelled };

// Waits until a socket can be read or else written. A timeout of zero is none.
Awaited awaitSocket(int socket, bool reading, std::chrono::milliseconds timeout);

// A mean that favours recent measurements. Any thread may use it.
class MeasuredCost {
 public:
  explicit MeasuredCost(double guessedNanos) : nanos_(guessedNanos) {}

  double nanos() const { return nanos_; }
  void record(std::chrono::nanoseconds time, double units = 1);

 private:
  std::atomic<double> nanos_;
  std::atomic<bool> measured_ = false;
};

class ConnectionPool;

// Ends the transaction and puts the connection back, or closes it if it is in the middle of a statement.
struct ConnectionReturn {
  ConnectionPool* pool = nullptr;
  void operator()(Connection* connection) const noexcept;
};
using Transaction = std::unique_ptr<Connection, ConnectionReturn>;

class ConnectionPool {
 public:
  struct Options {
    Login login;
    // Throws if it cannot connect.
    std::function<std::unique_ptr<Connection>(const Login&, const Address&)> open;
    // Starts a read-only transaction.
    std::string begin;
  };

  ConnectionPool(std::string catalog, Options options);

  Transaction begin();
  const MeasuredCost& roundTrip() const { return roundTrip_; }

 private:
  friend ConnectionReturn;

  std::unique_ptr<Connection> takeIdle();
  std::unique_ptr<Connection> connect() const;

  std::string catalog_;
  Options options_;
  MeasuredCost roundTrip_;

  struct Idle {
    std::unique_ptr<Connection> connection;
    std::chrono::steady_clock::time_point since;
  };
  std::mutex mutex_;
  // The oldest first.
  std::vector<Idle> idle_;
};

}  // namespace rubato::remote
