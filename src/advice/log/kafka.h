#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/function_ref.h"

// What librubato_kafka.so offers. Its functions throw CONFIGURATION_INVALID; brokers that are down are
// retried.
namespace rubato::advice {

struct KafkaSettings {
  std::string topic;
  // By librdkafka's names.
  std::map<std::string, std::string> properties;
  // Any thread may call it.
  std::function<void(std::string_view)> warn;
};

// A member of a consumer group, for one thread.
class KafkaConsumer {
 public:
  virtual ~KafkaConsumer() = default;

  // Waits that long for a message. It counts as read once `handle` has returned.
  virtual void poll(std::chrono::milliseconds patience,
                    FunctionRef<void(std::string_view message, std::string_view place)> handle) = 0;
};

// For any thread. Destroying it waits a few seconds for what is unsent.
class KafkaProducer {
 public:
  virtual ~KafkaProducer() = default;

  // False if too much is unsent already.
  virtual bool send(std::string_view key, std::string_view message) = 0;
};

struct KafkaModule {
  std::unique_ptr<KafkaConsumer> (*makeConsumer)(const KafkaSettings& settings);
  std::unique_ptr<KafkaProducer> (*makeProducer)(const KafkaSettings& settings);
};

}  // namespace rubato::advice
