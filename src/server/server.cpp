#include "server/server.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "base/text_parts.h"
#include "server/analyze_route.h"

namespace rubato {
namespace {

// A web page reaches this server under a name of its own that it points at 127.0.0.1.
bool isLoopbackName(std::string_view host) {
  const size_t portStart = host.find_last_not_of("0123456789");
  if (portStart != std::string_view::npos && host[portStart] == ':') host = host.substr(0, portStart);
  return host == "127.0.0.1" || host == "[::1]" || asciiLower(host) == "localhost";
}

}  // namespace

Server::Server(Engine& engine, Session defaults, const ServerOptions& options)
    : engine_(engine),
      defaults_(std::move(defaults)),
      analysis_(options.analysis),
      events_(engine, defaults_, options.events),
      queries_(engine, events_, defaults_, options.clientTimeout),
      http_(options.port, [this](HttpRequest request) { return route(std::move(request)); }) {}

// First, so that waiting polls return and their connections can close.
Server::~Server() { queries_.close(); }

HttpResponse Server::route(HttpRequest request) {
  if (!isLoopbackName(request.header("host"))) return refusal(403, "Host must be localhost or 127.0.0.1");
  // Browsers name the page behind every POST and DELETE; other clients have no reason to.
  if (!request.header("origin").empty()) return refusal(403, "Requests from web pages are not allowed");

  const std::string& method = request.method;
  if (request.path == "/v1/statement") {
    if (method == "POST") return submit(std::move(request));
    return method == "HEAD" ? HttpResponse{} : refusal(405, "Send statements with POST");
  }
  if (request.path == "/v1/analyze") return answerAnalyze(request, engine_, defaults_, analysis_);
  if (request.path == "/v1/events") return takeEvent(request);
  if (request.path == "/v1/info") return info();
  const std::vector<std::string_view> parts = split(request.path, "/");
  if (request.path.starts_with("/v1/statement/executing/") && parts.size() == 7) {
    return poll(method, parts[4], parts[5], parts[6]);
  }
  if (request.path.starts_with("/v1/query/") && parts.size() == 4) return inspect(method, parts[3]);
  return refusal(404, "Not found");
}

HttpResponse Server::info() const {
  const std::chrono::duration<double> uptime = std::chrono::steady_clock::now() - started_;
  return {.body = fmt::format(R"({{"nodeVersion":{{"version":"{}"}},"environment":"rubato",)"
                              R"("coordinator":true,"starting":false,"uptime":"{:.2f}s"}})",
                              RUBATO_VERSION, uptime.count())};
}

HttpResponse Server::takeEvent(const HttpRequest& request) {
  if (request.method != "POST" && request.method != "PUT")
    return refusal(405, "Send events with POST or PUT");
  if (!events_.takesEvents()) return refusal(404, "Events are off: start the server with --query-log");
  try {
    return events_.receive(request.body) ? HttpResponse{.status = 204}
                                         : refusal(503, "The event cannot be kept now");
  } catch (const Error& error) {
    return refusal(400, error.message());
  }
}

HttpResponse Server::submit(HttpRequest request) {
  if (request.body.empty()) return refusal(400, "SQL statement is empty");
  const ServedQueryPtr query = queries_.start(std::move(request));
  return query ? query->firstPage() : refusal(503, "Too many open queries, or the server is shutting down");
}

HttpResponse Server::poll(const std::string& method, std::string_view id, std::string_view secret,
                          std::string_view token) {
  const ServedQueryPtr query = queries_.find(id);
  uint64_t number = 0;
  if (!query || !query->hasSecret(secret) ||
      std::from_chars(token.begin(), token.end(), number).ptr != token.end()) {
    return refusal(404, "Query not found");
  }
  if (method == "DELETE") return cancel(*query);
  if (method != "GET") return refusal(405, "Fetch pages with GET");
  std::optional<HttpResponse> page = query->page(number);
  if (!page) return refusal(410, "That page is neither the last one nor the next");
  if (query->status().delivered) queries_.retire(*query);
  return *std::move(page);
}

HttpResponse Server::inspect(const std::string& method, std::string_view id) {
  const ServedQueryPtr query = queries_.find(id);
  if (method == "DELETE") return query ? cancel(*query) : HttpResponse{.status = 204};
  return query ? HttpResponse{.body = query->infoJson()} : refusal(404, "Query not found");
}

HttpResponse Server::cancel(ServedQuery& query) {
  query.abort({ErrorCode::kUserCanceled, "Query was canceled"});
  queries_.retire(query);
  return {.status = 204};
}

}  // namespace rubato
