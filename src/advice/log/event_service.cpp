#include "advice/log/event_service.h"

#include <fcntl.h>
#include <unistd.h>

#include "analysis/result_json.h"
#include "catalog/properties_syntax.h"
#include "storage/file_system.h"
#include "storage/module.h"

namespace rubato::advice {
namespace {

constexpr std::chrono::milliseconds kPatience{200};

// Opens the file each time, so that it can be rotated by renaming. Returns an error number, or zero.
int appendToFile(const std::string& path, std::string_view text) {
  // Statements may hold secrets.
  const int file = ::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return errno;
  const ssize_t written = ::write(file, text.data(), text.size());
  const int error = written < 0 ? errno : static_cast<size_t>(written) < text.size() ? ENOSPC : 0;
  ::close(file);
  return error;
}

}  // namespace

void readEventOptions(const CatalogProperties& config, EventOptions& options) {
  options.logFile = config.text("query-log.path", "");
  options.eventsTopic = config.text("query-log.kafka.events-topic", "");
  options.analysesTopic = config.text("query-log.kafka.analyses-topic", "");
  if (options.eventsTopic.empty() && options.analysesTopic.empty()) return;
  if (options.eventsTopic == options.analysesTopic)
    config.refuse("query-log.kafka.analyses-topic", "has to differ from the topic of the events");
  if (const std::optional<std::string> path = config.text("query-log.kafka.config-file")) {
    const std::optional<std::string> text = defaultFileSystem()->readAll(*path);
    if (!text) config.refuse("query-log.kafka.config-file", "names no file");
    const CatalogProperties client("", *path, *text);
    for (const auto& [name, raw] : parseProperties(*text, *path)) options.kafka[name] = client.text(name, "");
  }
  options.kafka["bootstrap.servers"] = config.required("query-log.kafka.broker-endpoints");
  options.kafka["group.id"] = config.text("query-log.kafka.group-id", "rubato");
}

EventService::EventService(Engine& engine, Session defaults, EventOptions options)
    : engine_(engine), defaults_(std::move(defaults)), options_(std::move(options)) {
  if (const int error = keepsLog() ? appendToFile(options_.logFile, "") : 0)
    fail(ErrorCode::kConfigurationInvalid, "Cannot write the query log {}: {}", options_.logFile,
         std::strerror(error));
  const auto settingsFor = [&](const std::string& topic) {
    return KafkaSettings{topic, options_.kafka,
                         [this](std::string_view text) { options_.warn(fmt::format("Kafka: {}", text)); }};
  };
  if (!options_.analysesTopic.empty())
    producer_ = loadModule<KafkaModule>("kafka").makeProducer(settingsFor(options_.analysesTopic));
  if (options_.eventsTopic.empty()) return;
  if (!takesEvents()) {
    fail(ErrorCode::kConfigurationInvalid,
         "query-log.kafka.events-topic needs query-log.path or query-log.kafka.analyses-topic");
  }
  consumer_ = loadModule<KafkaModule>("kafka").makeConsumer(settingsFor(options_.eventsTopic));
  consuming_ = std::jthread([this](const std::stop_token& stop) { consume(stop); });
}

void EventService::record(const QueryEvent& event) { append(event); }

bool EventService::receive(std::string_view json) {
  const std::optional<QueryEvent> event = parseEvent(json);
  return !event || keep(*event);
}

// The log comes last: to its readers, an event that is there twice is a duplicate query.
bool EventService::keep(const QueryEvent& event) { return publish(event) && append(event); }

bool EventService::append(const QueryEvent& event) {
  if (!keepsLog()) return true;
  const std::string line = eventJson(event) + '\n';
  const std::scoped_lock lock(logMutex_);
  // A write that failed may have left half a line.
  const int error = appendToFile(options_.logFile, logIsBroken_ ? '\n' + line : line);
  if (!std::exchange(logIsBroken_, error != 0) && error)
    options_.warn(fmt::format("Cannot write the query log {}: {}", options_.logFile, std::strerror(error)));
  return error == 0;
}

bool EventService::publish(const QueryEvent& event) {
  if (!producer_) return true;
  const analysis::Result result = analyzeEvent(engine_, event, defaults_, {});
  std::string message;
  analysis::JsonOut json(message);
  json.object("", [&] {
    json.text("queryId", event.id);
    analysis::writeResult(result, analysis::kDefaultAnalyses, json);
  });
  return producer_->send(event.id, message);
}

void EventService::consume(const std::stop_token& stop) {
  struct Stopped {};
  const auto handle = [&](std::string_view message, std::string_view place) {
    try {
      while (!receive(message)) {
        if (stop.stop_requested()) throw Stopped();
        std::this_thread::sleep_for(kPatience);
      }
    } catch (const std::exception& error) {
      options_.warn(fmt::format("Kafka: skipping {}: {}", place, error.what()));
    }
  };
  try {
    while (!stop.stop_requested()) consumer_->poll(kPatience, handle);
  } catch (const Stopped&) {
    options_.warn("Kafka: an event could not be kept, and is left for the next start");
  }
}

}  // namespace rubato::advice
