#include "connector/remote/connection.h"

#include <poll.h>

#include "base/current_query.h"
#include "base/query_context.h"
#include "base/thread_pool.h"

namespace rubato::remote {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kCancellationCheckMillis = 20;
constexpr size_t kMaxIdleConnections = 16;
// Firewalls forget a silent connection, which then hangs.
constexpr auto kMaxIdleTime = std::chrono::minutes(1);
constexpr double kGuessedRoundTripNanos = 500'000;
constexpr double kWeightOfNewCost = 0.25;

std::string withoutSecret(std::string text, const std::string& secret) {
  constexpr std::string_view kMask = "***";
  for (size_t at = 0; !secret.empty() && (at = text.find(secret, at)) != std::string::npos;
       at += kMask.size()) {
    text.replace(at, secret.size(), kMask);
  }
  return text;
}

}  // namespace

Awaited awaitSocket(int socket, bool reading, std::chrono::milliseconds timeout) {
  pollfd wanted{.fd = socket, .events = static_cast<short>(reading ? POLLIN : POLLOUT)};
  const Clock::time_point start = Clock::now();
  std::optional<ThreadPool::Waiting> longWait;
  while (poll(&wanted, 1, kCancellationCheckMillis) <= 0) {
    if (currentQuery() && currentQuery()->cancelled()) return Awaited::kCancelled;
    if (timeout.count() > 0 && Clock::now() - start > timeout) return Awaited::kTimedOut;
    if (!longWait) longWait.emplace();
  }
  return Awaited::kReady;
}

void MeasuredCost::record(std::chrono::nanoseconds time, double units) {
  const double weight = measured_.exchange(true) ? kWeightOfNewCost : 1;
  nanos_ = (1 - weight) * nanos_ + weight * static_cast<double>(time.count()) / units;
}

void ConnectionReturn::operator()(Connection* connection) const noexcept {
  std::unique_ptr<Connection> owned(connection);
  if (!owned->isIdle()) return;
  try {
    owned->query("ROLLBACK");
    const std::scoped_lock lock(pool->mutex_);
    if (pool->idle_.size() < kMaxIdleConnections) pool->idle_.push_back({std::move(owned), Clock::now()});
  } catch (const std::exception&) {
    // The rows are read already, and closing ends the transaction too.
    owned.reset();
  }
}

ConnectionPool::ConnectionPool(std::string catalog, Options options)
    : catalog_(std::move(catalog)), options_(std::move(options)), roundTrip_(kGuessedRoundTripNanos) {}

Transaction ConnectionPool::begin() {
  while (true) {
    std::unique_ptr<Connection> connection = takeIdle();
    const bool reused = connection != nullptr;
    if (!reused) connection = connect();
    const Clock::time_point start = Clock::now();
    try {
      connection->query(options_.begin);
    } catch (const Error& error) {
      // The server may have closed an idle connection.
      if (reused && error.code() == ErrorCode::kJdbcError) continue;
      throw;
    }
    roundTrip_.record(Clock::now() - start);
    return {connection.release(), {this}};
  }
}

std::unique_ptr<Connection> ConnectionPool::takeIdle() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(idle_, [now = Clock::now()](const Idle& idle) { return now - idle.since > kMaxIdleTime; });
  if (idle_.empty()) return nullptr;
  std::unique_ptr<Connection> connection = std::move(idle_.back().connection);
  idle_.pop_back();
  return connection;
}

std::unique_ptr<Connection> ConnectionPool::connect() const {
  std::string problems;
  for (const Address& address : options_.login.addresses) {
    try {
      return options_.open(options_.login, address);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kJdbcError) throw;
      problems += fmt::format("{}{}:{} ({})", problems.empty() ? "" : " or ", address.host, address.port,
                              withoutSecret(error.message(), options_.login.password));
    }
  }
  fail(ErrorCode::kJdbcError, "Catalog {} cannot connect to {}", catalog_, problems);
}

}  // namespace rubato::remote
