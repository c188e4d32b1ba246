#include "client/http_loop.h"

#include <curl/curl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <map>
#include <thread>
#include <unordered_map>

#include "base/current_query.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/function_ref.h"
#include "base/installation.h"
#include "base/log.h"
#include "base/shared_library.h"
#include "base/text.h"
#include "base/text_parts.h"
#include "client/json_parts.h"

namespace rubato::client {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr size_t kLargestAnswer = size_t{256} << 20;
constexpr long kKeptConnections = 1024;
constexpr long kReceiveBufferBytes = 256L << 10;
constexpr std::chrono::milliseconds kConnectTimeout = 5s;

// libcurl brings Kerberos, ICU and more with it, which would slow every start.
#define RUBATO_CURL(name) RUBATO_FROM_LIBRARY("libcurl.so.4", curl_##name)

// One call, as libcurl carries it out.
class Transfer {
 public:
  Transfer(HttpCall call, HttpLoop::OnAnswer onAnswer)
      : call_(std::move(call)), onAnswer_(std::move(onAnswer)) {
    if (!handle_) throw std::bad_alloc();
    setDestination();
    setRequest();
    set(CURLOPT_ERRORBUFFER, problem_);
    set(CURLOPT_BUFFERSIZE, kReceiveBufferBytes);
    set(CURLOPT_PREREQFUNCTION, &connected);
    set(CURLOPT_PREREQDATA, &answer_);
    set(CURLOPT_HEADERFUNCTION, &takeHeader);
    set(CURLOPT_HEADERDATA, &answer_);
    set(CURLOPT_WRITEFUNCTION, &takeBody);
    set(CURLOPT_WRITEDATA, &answer_);
  }

  CURL* handle() const { return handle_.get(); }

  void finish(CURLcode code) {
    long status = 0;
    if (code == CURLE_OK) {
      RUBATO_CURL(easy_getinfo)(handle(), CURLINFO_RESPONSE_CODE, &status);
    } else if (code == CURLE_WRITE_ERROR) {
      answer_.problem = fmt::format("the answer is larger than {} MB", kLargestAnswer >> 20);
    } else {
      answer_.problem = problem_[0] ? problem_ : RUBATO_CURL(easy_strerror)(code);
    }
    // Loaded coordinators are known to send these.
    const bool lacksPage = status == 200 && trim(answer_.body).empty() && call_.method != "DELETE" &&
                           call_.path.starts_with("/v1/statement");
    if (lacksPage) answer_.problem = "its answer is empty";
    answer_.status = lacksPage ? 0 : static_cast<int>(status);
    onAnswer_(std::move(answer_));
  }

 private:
  template <typename Value>
  void set(CURLoption option, Value value) {
    RUBATO_CURL(easy_setopt)(handle(), option, value);
  }

  void setDestination() {
    const ClusterConfig& config = call_.cluster->config();
    invariant(call_.path.starts_with('/'), "a path could change the host");
    set(CURLOPT_URL, (config.url + call_.path).c_str());
    set(CURLOPT_PROXY, "");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    // libcurl repeats a request only on a connection that it has used before.
    set(CURLOPT_FRESH_CONNECT, static_cast<long>(call_.atMostOnce));
    const auto timeout = call_.timeout.count() > 0 ? call_.timeout : config.patience;
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(timeout.count()));
    set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(std::min(timeout, kConnectTimeout).count()));
    if (!config.url.starts_with("https:")) return;
    const std::string& trusted = config.trustFile.empty() ? defaultTrustFile() : config.trustFile;
    if (!trusted.empty()) {
      set(CURLOPT_CAINFO, trusted.c_str());
      set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    }
  }

  void setRequest() {
    if (call_.method == "POST") {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call_.body.size()));
      set(CURLOPT_POSTFIELDS, call_.body.data());
      addHeader("Content-Type: text/plain; charset=utf-8");
      addHeader("Expect:");
    } else if (call_.method != "GET") {
      set(CURLOPT_CUSTOMREQUEST, call_.method.c_str());
    }
    for (const auto& [name, value] : call_.headers) {
      std::string line = fmt::format("{}: {}", name, value);
      // A line break would start a header of the sender's choice.
      std::ranges::replace_if(line, [](char c) { return c == '\r' || c == '\n' || c == '\0'; }, '?');
      addHeader(line.c_str());
    }
    set(CURLOPT_HTTPHEADER, headers_.get());
  }

  void addHeader(const char* line) {
    curl_slist* list = RUBATO_CURL(slist_append)(headers_.get(), line);
    if (!list) throw std::bad_alloc();
    if (!headers_) headers_.reset(list);
  }

  static int connected(void* answer, char*, char*, int, int) {
    static_cast<HttpAnswer*>(answer)->sent = true;
    return CURL_PREREQFUNC_OK;
  }

  static size_t takeHeader(char* bytes, size_t, size_t size, void* answer) {
    const std::string_view line(bytes, size);
    if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
      static_cast<HttpAnswer*>(answer)->headers.emplace_back(asciiLower(line.substr(0, colon)),
                                                             trim(line.substr(colon + 1)));
    }
    return size;
  }

  static size_t takeBody(char* bytes, size_t, size_t size, void* answer) {
    std::string& body = static_cast<HttpAnswer*>(answer)->body;
    if (body.size() + size > kLargestAnswer) return CURL_WRITEFUNC_ERROR;
    body.append(bytes, size);
    return size;
  }

  HttpCall call_;
  HttpLoop::OnAnswer onAnswer_;
  HttpAnswer answer_;
  char problem_[CURL_ERROR_SIZE] = {};
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, RUBATO_CURL(slist_free_all)};
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{RUBATO_CURL(easy_init)(), RUBATO_CURL(easy_cleanup)};
};

// Zero unless the answer gives it in seconds.
std::chrono::seconds retryAfter(const HttpAnswer& answer) {
  const auto header = std::ranges::find(answer.headers, "retry-after", &Headers::value_type::first);
  if (header == answer.headers.end()) return 0s;
  return std::chrono::seconds(std::clamp<int64_t>(integerOf(header->second), 0, INT32_MAX));
}

// One call's fault must not end the thread that serves all the others.
void guarded(FunctionRef<void()> work) {
  try {
    work();
  } catch (const std::exception& error) {
    logEvent(LogLevel::kError, "rubato.gateway", error.what());
  }
}

}  // namespace

class HttpLoop::Thread {
 public:
  Thread() {
    if (!multi_ || !poller_.isOpen() || !bell_.isOpen()) {
      fail(ErrorCode::kGenericInsufficientResources, "There are too many open files to reach a cluster");
    }
    const auto set = RUBATO_CURL(multi_setopt);
    set(multi_, CURLMOPT_MAXCONNECTS, kKeptConnections);
    set(multi_, CURLMOPT_SOCKETFUNCTION, &watchSocket);
    set(multi_, CURLMOPT_SOCKETDATA, this);
    set(multi_, CURLMOPT_TIMERFUNCTION, &setCurlTimer);
    set(multi_, CURLMOPT_TIMERDATA, this);
    watchSocket(nullptr, bell_.number(), CURL_POLL_IN, this, nullptr);
    thread_ = std::thread([this] { run(); });
  }

  void stop() {
    post([this] { stopped_ = true; });
    if (thread_.joinable()) thread_.join();
  }

  ~Thread() {
    for (const auto& [handle, transfer] : transfers_) RUBATO_CURL(multi_remove_handle)(multi_, handle);
    transfers_.clear();
    RUBATO_CURL(multi_cleanup)(multi_);
  }

  bool isCurrent() const { return current_ == this; }

  void post(Task task) {
    {
      const std::lock_guard lock(mutex_);
      posted_.push_back(std::move(task));
      if (posted_.size() > 1) return;
    }
    if (!isCurrent()) ::eventfd_write(bell_.number(), 1);
  }

  // Waking the thread takes longer than sending a request does.
  void runOrPost(Task task) {
    if (isCurrent()) return post(std::move(task));
    const std::unique_lock turn(turn_, std::try_to_lock);
    if (!turn || stopped_) return post(std::move(task));
    const Thread* outer = std::exchange(current_, this);
    post(std::move(task));
    runDueWork();
    current_ = outer;
    if (stopped_ || nextWake() < sleepsUntil_) ::eventfd_write(bell_.number(), 1);
  }

  // These two only on the thread itself, or in its place.
  void schedule(Clock::time_point when, Task task) { timers_.emplace(when, std::move(task)); }
  void start(HttpCall call, OnAnswer onAnswer) {
    auto transfer = std::make_unique<Transfer>(std::move(call), std::move(onAnswer));
    CURL* handle = transfer->handle();
    if (RUBATO_CURL(multi_add_handle)(multi_, handle) != CURLM_OK) return transfer->finish(CURLE_FAILED_INIT);
    transfers_[handle] = std::move(transfer);
  }

 private:
  void run() {
    current_ = this;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    std::unique_lock turn(turn_);
    while (!stopped_) {
      awaitSockets(turn);
      finishTransfers();
      runDueWork();
    }
  }

  void runDueWork() {
    runPosted();
    runTimers();
    finishTransfers();
  }

  Clock::time_point nextWake() {
    if (const std::lock_guard lock(mutex_); !posted_.empty()) return Clock::now();
    const Clock::time_point wake = std::min(curlTimer_, Clock::now() + 1min);
    return timers_.empty() ? wake : std::min(wake, timers_.begin()->first);
  }

  void awaitSockets(std::unique_lock<std::mutex>& turn) {
    sleepsUntil_ = nextWake();
    const auto wait =
        std::max(std::chrono::ceil<std::chrono::milliseconds>(sleepsUntil_ - Clock::now()), 0ms);
    epoll_event events[64];
    turn.unlock();
    const int count =
        ::epoll_wait(poller_.number(), events, std::size(events), static_cast<int>(wait.count()));
    turn.lock();
    for (const epoll_event& event : std::span(events, std::max(count, 0))) {
      if (eventfd_t rings = 0; event.data.fd == bell_.number()) {
        ::eventfd_read(bell_.number(), &rings);
        continue;
      }
      act(event.data.fd, (event.events & (EPOLLIN | EPOLLHUP) ? CURL_CSELECT_IN : 0) |
                             (event.events & EPOLLOUT ? CURL_CSELECT_OUT : 0) |
                             (event.events & EPOLLERR ? CURL_CSELECT_ERR : 0));
    }
  }

  void act(curl_socket_t socket, int events) {
    int running = 0;
    RUBATO_CURL(multi_socket_action)(multi_, socket, events, &running);
  }

  void runPosted() {
    std::vector<Task> tasks;
    {
      const std::lock_guard lock(mutex_);
      tasks.swap(posted_);
    }
    for (Task& task : tasks) guarded(task);
  }

  void runTimers() {
    const Clock::time_point now = Clock::now();
    while (!timers_.empty() && timers_.begin()->first <= now) {
      guarded(timers_.extract(timers_.begin()).mapped());
    }
    if (curlTimer_ > now) return;
    curlTimer_ = Clock::time_point::max();
    act(CURL_SOCKET_TIMEOUT, 0);
  }

  void finishTransfers() {
    int left = 0;
    while (const CURLMsg* message = RUBATO_CURL(multi_info_read)(multi_, &left)) {
      const CURLcode code = message->data.result;
      const auto entry = transfers_.extract(message->easy_handle);
      RUBATO_CURL(multi_remove_handle)(multi_, entry.key());
      guarded([&] { entry.mapped()->finish(code); });
    }
  }

  static int watchSocket(CURL*, curl_socket_t socket, int what, void* self, void*) {
    const int poller = static_cast<Thread*>(self)->poller_.number();
    epoll_event event{.events = (what & CURL_POLL_IN ? EPOLLIN : 0U) | (what & CURL_POLL_OUT ? EPOLLOUT : 0U),
                      .data = {.fd = socket}};
    if (what == CURL_POLL_REMOVE) {
      ::epoll_ctl(poller, EPOLL_CTL_DEL, socket, nullptr);
    } else if (::epoll_ctl(poller, EPOLL_CTL_ADD, socket, &event) != 0) {
      ::epoll_ctl(poller, EPOLL_CTL_MOD, socket, &event);
    }
    return 0;
  }

  static int setCurlTimer(CURLM*, long milliseconds, void* self) {
    static_cast<Thread*>(self)->curlTimer_ =
        milliseconds < 0 ? Clock::time_point::max() : Clock::now() + std::chrono::milliseconds(milliseconds);
    return 0;
  }

  static inline thread_local const Thread* current_ = nullptr;

  CURLM* multi_ = RUBATO_CURL(multi_init)();
  Descriptor poller_{::epoll_create1(EPOLL_CLOEXEC)};
  Descriptor bell_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::mutex mutex_;
  std::vector<Task> posted_;
  // Held by whoever uses libcurl and the members below. The thread lets go of it only to sleep.
  std::mutex turn_;
  Clock::time_point sleepsUntil_;
  std::multimap<Clock::time_point, Task> timers_;
  Clock::time_point curlTimer_ = Clock::time_point::max();
  std::unordered_map<CURL*, std::unique_ptr<Transfer>> transfers_;
  bool stopped_ = false;
  std::thread thread_;
};

HttpLoop::HttpLoop() {
  static const CURLcode initialized = RUBATO_CURL(global_init)(CURL_GLOBAL_DEFAULT);
  if (initialized != CURLE_OK) fail(ErrorCode::kConfigurationUnavailable, "libcurl cannot be started");
  thread_ = std::make_unique<Thread>();
}

// Callbacks may use the loop until its thread has ended, so the pointer must stay set until then.
HttpLoop::~HttpLoop() { stop(); }

void HttpLoop::stop() { thread_->stop(); }

void HttpLoop::send(HttpCall call, OnAnswer onAnswer) {
  if (thread_->isCurrent()) return thread_->start(std::move(call), std::move(onAnswer));
  post([this, call = std::move(call), onAnswer = std::move(onAnswer)]() mutable {
    thread_->start(std::move(call), std::move(onAnswer));
  });
}

void HttpLoop::post(Task task) { thread_->post(std::move(task)); }

void HttpLoop::runOrPost(Task task) { thread_->runOrPost(std::move(task)); }

void HttpLoop::after(std::chrono::milliseconds delay, Task task) {
  post([this, when = Clock::now() + delay, task = std::move(task)]() mutable {
    thread_->schedule(when, std::move(task));
  });
}

std::string HttpAnswer::describe() const {
  if (status == 0) return problem;
  const std::string_view start = trim(std::string_view(body).substr(0, 300));
  const bool readable = !start.empty() && !start.starts_with('<');
  return readable ? fmt::format("HTTP {}: {}", status, start) : fmt::format("HTTP {}", status);
}

std::optional<std::chrono::milliseconds> Backoff::delayAfter(const HttpAnswer& answer, const Cluster& cluster,
                                                             bool started) {
  // A coordinator that takes no connections has most likely gone, and its queries with it. A running one is
  // worth the wait for a load balancer that restarts.
  std::chrono::milliseconds patience = cluster.config().patience;
  if (!answer.sent) patience = started ? patience / 4 : std::min<std::chrono::milliseconds>(patience, 1s);
  const auto delay = std::max<std::chrono::milliseconds>(delay_, retryAfter(answer));
  if (!answer.isTransient() || Clock::now() + delay - started_ > patience) return std::nullopt;
  delay_ = std::min<std::chrono::milliseconds>(delay_ * 2, 1s);
  return delay;
}

HttpAnswer sendAndWait(HttpCall call) {
  // Never destroyed: other threads may still wait on it while the process ends.
  static HttpLoop& loop = *new HttpLoop;
  const auto promise = std::make_shared<std::promise<HttpAnswer>>();
  std::future<HttpAnswer> answer = promise->get_future();
  loop.send(std::move(call), [promise](HttpAnswer result) { promise->set_value(std::move(result)); });
  while (answer.wait_for(20ms) != std::future_status::ready) checkCurrentQuery();
  return answer.get();
}

}  // namespace rubato::client
