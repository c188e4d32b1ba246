#pragma once

#include <cstdint>
#include <utility>

namespace rubato {

// Names a time zone within this process; see type/time_zone.h.
using ZoneId = uint16_t;
inline constexpr ZoneId kUtcZone = 0;

// Where and when a statement runs.
struct SessionTime {
  ZoneId zone = kUtcZone;
  // From 1970, in UTC.
  int64_t startMicros = 0;

  bool operator==(const SessionTime& other) const = default;
};

// Tells the functions and casts that this thread resolves which statement they are for, as a coercion that
// needs the zone can arise wherever an expression is made. Kernels never ask: they run on other threads,
// and have what their ScalarFunction took from here.
class SessionTimeScope {
 public:
  explicit SessionTimeScope(SessionTime time) : outer_(std::exchange(slot(), time)) {}
  SessionTimeScope(const SessionTimeScope&) = delete;
  SessionTimeScope& operator=(const SessionTimeScope&) = delete;
  ~SessionTimeScope() { slot() = outer_; }

  static SessionTime current() { return slot(); }

 private:
  static SessionTime& slot() {
    static thread_local SessionTime time;
    return time;
  }

  SessionTime outer_;
};

}  // namespace rubato
