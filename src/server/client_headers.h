#pragma once

#include <string>

#include "engine/session.h"
#include "server/http_server.h"
#include "server/json_writer.h"

namespace rubato {

// A statement that is only analyzed may carry the session properties of a cluster.
enum class UnknownProperties : uint8_t { kRefused, kIgnored };

// The X-Trino-* or X-Presto-* headers of a request. The client keeps its session and sends it each time.
class ClientHeaders {
 public:
  // The request outlives this.
  explicit ClientHeaders(const HttpRequest& request);

  Timestamps timestamps() const;
  // `defaults` with what the client sent. Throws for a wrong session property.
  Session session(Session defaults, UnknownProperties unknown = UnknownProperties::kRefused) const;
  // The headers that tell the client what a statement changed.
  HttpHeaders changes(const Session& before, const Session& after) const;

 private:
  std::string get(std::string_view name) const;

  const HttpRequest& request_;
  std::string prefix_;
};

}  // namespace rubato
