#include "advice/log/kafka.h"

#include <librdkafka/rdkafka.h>

#include <thread>

#include "base/error.h"

namespace rubato::advice {
namespace {

constexpr int kFlushMilliseconds = 5000;
constexpr int kPollMilliseconds = 100;

template <auto kDestroy>
struct Destroyer {
  void operator()(auto* object) const { kDestroy(object); }
};
using Handle = std::unique_ptr<rd_kafka_t, Destroyer<rd_kafka_destroy>>;

const KafkaSettings& settingsOf(const rd_kafka_t* client) {
  return *static_cast<const KafkaSettings*>(rd_kafka_opaque(client));
}

void onLog(const rd_kafka_t* client, int /*level*/, const char* /*facility*/, const char* text) {
  settingsOf(client).warn(text);
}

void onDelivery(rd_kafka_t* client, const rd_kafka_message_t* message, void* /*opaque*/) {
  if (message->err)
    settingsOf(client).warn(fmt::format("A message is lost: {}", rd_kafka_err2str(message->err)));
}

// The settings outlive the client. Its own properties override `defaults`.
Handle makeClient(rd_kafka_type_t type, KafkaSettings& settings,
                  std::map<std::string, std::string> defaults) {
  std::unique_ptr<rd_kafka_conf_t, Destroyer<rd_kafka_conf_destroy>> config(rd_kafka_conf_new());
  char problem[512] = {};
  // Errors only. Below that it also tells of each property that is for the other kind of client.
  defaults.insert({{"client.id", "rubato"}, {"log_level", "3"}});
  settings.properties.merge(defaults);
  for (const auto& [name, value] : settings.properties) {
    if (rd_kafka_conf_set(config.get(), name.c_str(), value.c_str(), problem, sizeof problem) !=
        RD_KAFKA_CONF_OK)
      fail(ErrorCode::kConfigurationInvalid, "Kafka: {}", problem);
  }
  rd_kafka_conf_set_opaque(config.get(), &settings);
  rd_kafka_conf_set_log_cb(config.get(), onLog);
  if (type == RD_KAFKA_PRODUCER) rd_kafka_conf_set_dr_msg_cb(config.get(), onDelivery);
  Handle client(rd_kafka_new(type, config.get(), problem, sizeof problem));
  if (!client) fail(ErrorCode::kConfigurationInvalid, "Kafka: {}", problem);
  // The client owns it now.
  std::ignore = config.release();
  return client;
}

class Consumer final : public KafkaConsumer {
 public:
  explicit Consumer(KafkaSettings settings)
      : settings_(std::move(settings)),
        client_(makeClient(RD_KAFKA_CONSUMER, settings_,
                           {{"auto.offset.reset", "earliest"}, {"enable.auto.offset.store", "false"}})) {
    rd_kafka_poll_set_consumer(client_.get());
    const std::unique_ptr<rd_kafka_topic_partition_list_t, Destroyer<rd_kafka_topic_partition_list_destroy>>
        topics(rd_kafka_topic_partition_list_new(1));
    rd_kafka_topic_partition_list_add(topics.get(), settings_.topic.c_str(), RD_KAFKA_PARTITION_UA);
    if (const rd_kafka_resp_err_t error = rd_kafka_subscribe(client_.get(), topics.get())) {
      fail(ErrorCode::kConfigurationInvalid, "Kafka: cannot subscribe to '{}': {}", settings_.topic,
           rd_kafka_err2str(error));
    }
  }

  // It commits what has been read.
  ~Consumer() override { rd_kafka_consumer_close(client_.get()); }

  void poll(std::chrono::milliseconds patience,
            FunctionRef<void(std::string_view, std::string_view)> handle) override {
    const std::unique_ptr<rd_kafka_message_t, Destroyer<rd_kafka_message_destroy>> message(
        rd_kafka_consumer_poll(client_.get(), static_cast<int>(patience.count())));
    if (!message) return;
    if (message->err) return settings_.warn(rd_kafka_message_errstr(message.get()));
    handle({static_cast<const char*>(message->payload), message->len},
           fmt::format("topic {}, partition {}, offset {}", settings_.topic, message->partition,
                       message->offset));
    // This fails if the partition has just gone to another member, which then reads the message again.
    if (rd_kafka_error_t* error = rd_kafka_offset_store_message(message.get())) rd_kafka_error_destroy(error);
  }

 private:
  KafkaSettings settings_;
  Handle client_;
};

class Producer final : public KafkaProducer {
 public:
  explicit Producer(KafkaSettings settings)
      : settings_(std::move(settings)),
        client_(makeClient(RD_KAFKA_PRODUCER, settings_, {{"queue.buffering.max.kbytes", "32768"}})),
        // A message takes room until its delivery has been reported.
        reporter_([this](const std::stop_token& stop) {
          while (!stop.stop_requested()) rd_kafka_poll(client_.get(), kPollMilliseconds);
        }) {}

  ~Producer() override {
    if (rd_kafka_flush(client_.get(), kFlushMilliseconds))
      settings_.warn(fmt::format("{} unsent messages are lost", rd_kafka_outq_len(client_.get())));
  }

  bool send(std::string_view key, std::string_view message) override {
    const rd_kafka_resp_err_t error = rd_kafka_producev(
        client_.get(), RD_KAFKA_VTYPE_TOPIC, settings_.topic.c_str(), RD_KAFKA_VTYPE_MSGFLAGS,
        RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY, key.empty() ? nullptr : key.data(), key.size(),
        RD_KAFKA_VTYPE_VALUE, message.data(), message.size(), RD_KAFKA_VTYPE_END);
    if (error == RD_KAFKA_RESP_ERR__QUEUE_FULL) return false;
    if (error) settings_.warn(fmt::format("A message is lost: {}", rd_kafka_err2str(error)));
    return true;
  }

 private:
  KafkaSettings settings_;
  Handle client_;
  std::jthread reporter_;
};

template <typename Interface, typename Client>
std::unique_ptr<Interface> make(const KafkaSettings& settings) {
  return std::make_unique<Client>(settings);
}

}  // namespace

extern "C" const KafkaModule rubatoModule{make<KafkaConsumer, Consumer>, make<KafkaProducer, Producer>};

}  // namespace rubato::advice
