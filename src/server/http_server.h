#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rubato {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
  std::string method;
  std::string path;
  // Names are in lower case; values are as they were sent.
  HttpHeaders headers;
  std::string body;
  // Those of the URL, decoded.
  std::vector<std::pair<std::string, std::string>> parameters;

  // The values of all headers of this lower-case name, with commas between.
  std::string header(std::string_view name) const;
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string contentType = "application/json";
  HttpHeaders headers;
};

// With the reason as plain text.
HttpResponse refusal(int status, std::string_view reason);

// HTTP/1.1 on 127.0.0.1, with a thread for each connection. It serves until it is destroyed.
class HttpServer {
 public:
  using Handler = std::function<HttpResponse(HttpRequest)>;

  // Port 0 means any free one. Throws if it cannot listen.
  HttpServer(int port, Handler handler);
  // Waits for the requests that are being handled.
  ~HttpServer();

  int port() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace rubato
