#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "connector/hive/metastore.h"

namespace rubato::hive {

// Any Thrift value. Fields that Rubato does not know are kept, so a record can be sent back whole.
class ThriftValue {
 public:
  // The protocol's codes.
  enum class Kind : uint8_t {
    kAbsent = 0,
    kBool = 2,
    kByte = 3,
    kDouble = 4,
    kInt16 = 6,
    kInt32 = 8,
    kInt64 = 10,
    kString = 11,
    kStruct = 12,
    kMap = 13,
    kSet = 14,
    kList = 15
  };
  using Field = std::pair<int16_t, ThriftValue>;

  static ThriftValue ofNumber(Kind kind, int64_t number) { return {.kind = kind, .number = number}; }
  static ThriftValue ofText(std::string text) { return {.kind = Kind::kString, .text = std::move(text)}; }
  static ThriftValue ofOptional(const std::optional<std::string>& text) {
    return text ? ofText(*text) : ThriftValue();
  }
  static ThriftValue ofList(Kind itemKind, std::vector<ThriftValue> items) {
    return {.kind = Kind::kList, .itemKind = itemKind, .items = std::move(items)};
  }
  static ThriftValue ofTexts(std::span<const std::string> texts);
  static ThriftValue ofParameters(const Parameters& parameters);
  static ThriftValue ofFields(std::initializer_list<Field> fields);

  bool present() const { return kind != Kind::kAbsent; }
  // A struct's field; absent, with empty text and items, if there is none.
  const ThriftValue& operator[](int16_t id) const;
  // Makes this a struct, if it was absent.
  ThriftValue& field(int16_t id);
  std::optional<std::string> optionalText() const { return present() ? std::optional(text) : std::nullopt; }
  std::vector<std::string> texts() const;
  Parameters parameters() const;

  Kind kind = Kind::kAbsent;
  Kind keyKind = Kind::kAbsent;
  Kind itemKind = Kind::kAbsent;
  // A double's bits.
  int64_t number = 0;
  std::string text;
  // Fields, elements, or keys and values in turn.
  std::vector<ThriftValue> items;
  std::vector<int16_t> fieldIds;
};

struct ThriftAddress {
  std::string host;
  int port = 0;
};

// Calls one of several equivalent servers, over connections that it keeps. Any thread may use it.
class ThriftClient {
 public:
  ThriftClient(std::vector<ThriftAddress> addresses, std::chrono::milliseconds connectTimeout,
               std::chrono::milliseconds readTimeout);
  ~ThriftClient();

  // Both return a struct with the result as field 0 or an exception as another, or nothing if the server
  // lacks the method. Both throw HIVE_METASTORE_ERROR if no server answers.

  // For calls that change nothing, and so can be repeated at another server.
  std::optional<ThriftValue> ask(const std::string& method, const ThriftValue& arguments);
  // Sent at most once.
  std::optional<ThriftValue> change(const std::string& method, const ThriftValue& arguments);

 private:
  class Connection;

  std::optional<ThriftValue> callAnew(const std::string& method, const ThriftValue& arguments,
                                      bool repeatable);
  std::optional<ThriftValue> callAndKeep(std::unique_ptr<Connection> connection, const std::string& method,
                                         const ThriftValue& arguments);
  std::unique_ptr<Connection> takeIdle();

  std::vector<ThriftAddress> addresses_;
  std::chrono::milliseconds connectTimeout_;
  std::chrono::milliseconds readTimeout_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
  // The address that answered last.
  std::atomic<size_t> preferred_ = 0;
};

}  // namespace rubato::hive
