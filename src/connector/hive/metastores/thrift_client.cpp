#include "connector/hive/metastores/thrift_client.h"

#include <fmt/ranges.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSocket.h>

#include <algorithm>

#include "base/current_query.h"
#include "base/error.h"

namespace rubato::hive {
namespace {

namespace protocol = apache::thrift::protocol;
namespace transport = apache::thrift::transport;
using apache::thrift::TException;
using Kind = ThriftValue::Kind;
using Protocol = protocol::TBinaryProtocolT<transport::TTransport>;

constexpr size_t kMaxIdleConnections = 8;
constexpr int kMaxDepth = 32;
constexpr int32_t kMaxStringBytes = 64 << 20;
constexpr int32_t kMaxItems = 16 << 20;
constexpr int kBufferBytes = 64 << 10;
// The type of TApplicationException that a server sends for a method that it lacks.
constexpr int64_t kUnknownMethod = 1;

protocol::TType codeOf(Kind kind) { return static_cast<protocol::TType>(kind); }

void write(Protocol& out, const ThriftValue& value) {
  switch (value.kind) {
    case Kind::kBool:
    case Kind::kByte:
      out.writeByte(static_cast<int8_t>(value.number));
      return;
    case Kind::kInt16:
      out.writeI16(static_cast<int16_t>(value.number));
      return;
    case Kind::kInt32:
      out.writeI32(static_cast<int32_t>(value.number));
      return;
    case Kind::kInt64:
    case Kind::kDouble:
      out.writeI64(value.number);
      return;
    case Kind::kString:
      out.writeString(value.text);
      return;
    case Kind::kMap:
      out.writeMapBegin(codeOf(value.keyKind), codeOf(value.itemKind), value.items.size() / 2);
      for (const ThriftValue& item : value.items) write(out, item);
      return;
    case Kind::kSet:
    case Kind::kList:
      out.writeListBegin(codeOf(value.itemKind), value.items.size());
      for (const ThriftValue& item : value.items) write(out, item);
      return;
    case Kind::kAbsent:
    case Kind::kStruct:
      for (size_t i = 0; i < value.items.size(); ++i) {
        if (!value.items[i].present()) continue;
        out.writeFieldBegin("", codeOf(value.items[i].kind), value.fieldIds[i]);
        write(out, value.items[i]);
      }
      out.writeFieldStop();
  }
}

template <typename T>
int64_t readNumber(Protocol& in, uint32_t (Protocol::*method)(T&)) {
  T number{};
  (in.*method)(number);
  return number;
}

ThriftValue read(Protocol& in, protocol::TType type, int depth);

void readFields(Protocol& in, ThriftValue& value, int depth) {
  std::string name;
  protocol::TType type{};
  int16_t id = 0;
  while (in.readFieldBegin(name, type, id), type != protocol::T_STOP) {
    value.fieldIds.push_back(id);
    value.items.push_back(read(in, type, depth));
  }
}

void readItems(Protocol& in, ThriftValue& value, int depth) {
  protocol::TType key{};
  protocol::TType item{};
  uint32_t count = 0;
  const bool isMap = value.kind == Kind::kMap;
  isMap ? in.readMapBegin(key, item, count) : in.readListBegin(item, count);
  value.keyKind = static_cast<Kind>(key);
  value.itemKind = static_cast<Kind>(item);
  for (uint32_t i = 0; i < count; ++i) {
    if (isMap) value.items.push_back(read(in, key, depth));
    value.items.push_back(read(in, item, depth));
  }
}

ThriftValue read(Protocol& in, protocol::TType type, int depth) {
  if (depth > kMaxDepth) throw TException("the reply is nested too deeply");
  ThriftValue value{.kind = static_cast<Kind>(type)};
  switch (value.kind) {
    case Kind::kBool:
    case Kind::kByte:
      return ThriftValue::ofNumber(value.kind, readNumber(in, &Protocol::readByte));
    case Kind::kInt16:
      return ThriftValue::ofNumber(value.kind, readNumber(in, &Protocol::readI16));
    case Kind::kInt32:
      return ThriftValue::ofNumber(value.kind, readNumber(in, &Protocol::readI32));
    case Kind::kInt64:
    case Kind::kDouble:
      return ThriftValue::ofNumber(value.kind, readNumber(in, &Protocol::readI64));
    case Kind::kString:
      in.readString(value.text);
      return value;
    case Kind::kStruct:
      readFields(in, value, depth + 1);
      return value;
    case Kind::kMap:
    case Kind::kSet:
    case Kind::kList:
      readItems(in, value, depth + 1);
      return value;
    default:
      throw TException("the reply is not in Thrift's binary protocol");
  }
}

bool timedOut(const TException& error) {
  const auto* transportError = dynamic_cast<const transport::TTransportException*>(&error);
  return transportError && transportError->getType() == transport::TTransportException::TIMED_OUT;
}

std::string describe(const ThriftAddress& address, const TException& error) {
  return fmt::format("thrift://{}:{}: {}", address.host, address.port,
                     timedOut(error) ? "timed out" : error.what());
}

}  // namespace

ThriftValue ThriftValue::ofTexts(std::span<const std::string> texts) {
  ThriftValue list = ofList(Kind::kString, {});
  for (const std::string& text : texts) list.items.push_back(ofText(text));
  return list;
}

ThriftValue ThriftValue::ofParameters(const Parameters& parameters) {
  ThriftValue map{.kind = Kind::kMap, .keyKind = Kind::kString, .itemKind = Kind::kString};
  for (const auto& [key, value] : parameters) map.items.insert(map.items.end(), {ofText(key), ofText(value)});
  return map;
}

ThriftValue ThriftValue::ofFields(std::initializer_list<Field> fields) {
  ThriftValue result{.kind = Kind::kStruct};
  for (const auto& [id, value] : fields) result.field(id) = value;
  return result;
}

const ThriftValue& ThriftValue::operator[](int16_t id) const {
  static const ThriftValue absent;
  const auto found = std::ranges::find(fieldIds, id);
  return found == fieldIds.end() ? absent : items[found - fieldIds.begin()];
}

ThriftValue& ThriftValue::field(int16_t id) {
  if (kind != Kind::kStruct) *this = {.kind = Kind::kStruct};
  const size_t index = std::ranges::find(fieldIds, id) - fieldIds.begin();
  if (index < items.size()) return items[index];
  fieldIds.push_back(id);
  return items.emplace_back();
}

std::vector<std::string> ThriftValue::texts() const {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const ThriftValue& item : items) texts.push_back(item.text);
  return texts;
}

Parameters ThriftValue::parameters() const {
  Parameters parameters;
  for (size_t i = 0; i + 1 < items.size(); i += 2) parameters.emplace(items[i].text, items[i + 1].text);
  return parameters;
}

class ThriftClient::Connection {
 public:
  Connection(const ThriftAddress& address, const ThriftClient& client) {
    const auto limits = std::make_shared<apache::thrift::TConfiguration>(std::numeric_limits<int>::max());
    const auto socket = std::make_shared<transport::TSocket>(address.host, address.port, limits);
    socket->setConnTimeout(static_cast<int>(client.connectTimeout_.count()));
    socket->setRecvTimeout(static_cast<int>(client.readTimeout_.count()));
    socket->setSendTimeout(static_cast<int>(client.readTimeout_.count()));
    // Otherwise a few signals, as from stopping and resuming the process, would fail a call. The library
    // divides the time-out by this, and never times out if that leaves no microsecond.
    constexpr int kMaxInterruptions = 500;
    socket->setMaxRecvRetries(kMaxInterruptions);
    socket->open();
    stream_ = std::make_shared<transport::TBufferedTransport>(socket, kBufferBytes, limits);
    protocol_.emplace(stream_, kMaxStringBytes, kMaxItems, /*strict_read=*/true, /*strict_write=*/true);
  }

  std::optional<ThriftValue> call(const std::string& method, const ThriftValue& arguments) {
    protocol_->writeMessageBegin(method, protocol::T_CALL, ++sequence_);
    write(*protocol_, arguments);
    stream_->flush();
    std::string name;
    protocol::TMessageType type = protocol::T_REPLY;
    int32_t sequence = 0;
    protocol_->readMessageBegin(name, type, sequence);
    ThriftValue reply = read(*protocol_, protocol::T_STRUCT, 0);
    if (sequence != sequence_) throw TException("the reply is to another call");
    if (type == protocol::T_REPLY) return reply;
    if (reply[2].number == kUnknownMethod) return std::nullopt;
    fail(ErrorCode::kHiveMetastoreError, "The Hive Metastore failed in {}: {}", method, reply[1].text);
  }

 private:
  std::shared_ptr<transport::TTransport> stream_;
  std::optional<Protocol> protocol_;
  int32_t sequence_ = 0;
};

ThriftClient::ThriftClient(std::vector<ThriftAddress> addresses, std::chrono::milliseconds connectTimeout,
                           std::chrono::milliseconds readTimeout)
    : addresses_(std::move(addresses)), connectTimeout_(connectTimeout), readTimeout_(readTimeout) {
  // The library would also print each error that it throws.
  apache::thrift::GlobalOutput.setOutputFunction([](const char*) {});
}

ThriftClient::~ThriftClient() = default;

std::optional<ThriftValue> ThriftClient::ask(const std::string& method, const ThriftValue& arguments) {
  checkCurrentQuery();
  if (std::unique_ptr<Connection> kept = takeIdle()) {
    try {
      return callAndKeep(std::move(kept), method, arguments);
    } catch (const TException&) {
      // The server may have restarted since, which ends the other connections too.
      const std::scoped_lock lock(mutex_);
      idle_.clear();
    }
  }
  return callAnew(method, arguments, true);
}

std::optional<ThriftValue> ThriftClient::change(const std::string& method, const ThriftValue& arguments) {
  return callAnew(method, arguments, false);
}

std::optional<ThriftValue> ThriftClient::callAnew(const std::string& method, const ThriftValue& arguments,
                                                  bool repeatable) {
  std::vector<std::string> failures;
  const size_t first = preferred_;
  for (size_t attempt = 0; attempt < addresses_.size(); ++attempt) {
    if (repeatable) checkCurrentQuery();
    const size_t index = (first + attempt) % addresses_.size();
    bool sent = false;
    try {
      auto connection = std::make_unique<Connection>(addresses_[index], *this);
      sent = true;
      std::optional<ThriftValue> reply = callAndKeep(std::move(connection), method, arguments);
      preferred_ = index;
      return reply;
    } catch (const TException& error) {
      failures.push_back(describe(addresses_[index], error));
    }
    if (sent && !repeatable) {
      fail(ErrorCode::kHiveMetastoreError,
           "The Hive Metastore did not answer {}, which may have taken effect: {}", method, failures.back());
    }
  }
  fail(ErrorCode::kHiveMetastoreError, "Cannot reach the Hive Metastore: {}", fmt::join(failures, "; "));
}

std::optional<ThriftValue> ThriftClient::callAndKeep(std::unique_ptr<Connection> connection,
                                                     const std::string& method,
                                                     const ThriftValue& arguments) {
  std::optional<ThriftValue> reply = connection->call(method, arguments);
  const std::scoped_lock lock(mutex_);
  if (idle_.size() < kMaxIdleConnections) idle_.push_back(std::move(connection));
  return reply;
}

std::unique_ptr<ThriftClient::Connection> ThriftClient::takeIdle() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return nullptr;
  std::unique_ptr<Connection> connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

}  // namespace rubato::hive
