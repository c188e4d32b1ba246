#pragma once

#include <chrono>

#include "analysis/analysis.h"
#include "server/http_server.h"
#include "server/query_registry.h"

namespace rubato {

struct ServerOptions {
  // Zero means any free port.
  int port = 8080;
  // A statement is abandoned when its client has not polled for this long.
  std::chrono::milliseconds clientTimeout = std::chrono::minutes(5);
  // For /v1/analyze, unless a request says otherwise.
  analysis::Options analysis;
  advice::EventOptions events;
};

// Serves the Trino client protocol on 127.0.0.1 until it is destroyed.
class Server {
 public:
  // A request's headers apply on top of `defaults`.
  Server(Engine& engine, Session defaults, const ServerOptions& options);
  ~Server();

  int port() const { return http_.port(); }

 private:
  HttpResponse route(HttpRequest request);
  HttpResponse info() const;
  HttpResponse takeEvent(const HttpRequest& request);
  HttpResponse submit(HttpRequest request);
  HttpResponse poll(const std::string& method, std::string_view id, std::string_view secret,
                    std::string_view token);
  HttpResponse inspect(const std::string& method, std::string_view id);
  HttpResponse cancel(ServedQuery& query);

  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  Engine& engine_;
  const Session defaults_;
  const analysis::Options analysis_;
  advice::EventService events_;
  QueryRegistry queries_;
  HttpServer http_;
};

}  // namespace rubato
