#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog_properties.h"
#include "type/type.h"

// The catalog properties that all databases share.
namespace rubato::remote {

struct Address {
  std::string host;
  uint16_t port = 0;
};

// The parameters of a JDBC URL. Each is taken once, and no message shows a value.
class UrlParameters {
 public:
  UrlParameters(const CatalogProperties& properties, std::string_view text);

  std::optional<std::string> take(const std::string& name);
  // One of the choices, as spelled here. Case and underscores are ignored.
  std::optional<std::string_view> takeChoice(const std::string& name,
                                             std::initializer_list<std::string_view> choices);
  std::optional<bool> takeFlag(const std::string& name);
  std::optional<int64_t> takeCount(const std::string& name);
  void ignore(std::initializer_list<const char*> names);
  [[noreturn]] void refuse(std::string_view problem) const;
  void refuseRest() const;

 private:
  struct Parameter {
    std::string value;
    // If so, its name may be the rest of a password with an & in it.
    bool followsPassword = false;
  };

  const CatalogProperties& properties_;
  std::map<std::string, Parameter> parameters_;
};

struct Login {
  // Tried in order.
  std::vector<Address> addresses;
  std::string database;
  std::string user;
  std::string password;
  // Zero is no limit.
  std::chrono::milliseconds connectTimeout = std::chrono::seconds(10);
  std::chrono::milliseconds socketTimeout{0};
};

struct ConnectionUrl {
  Login login;
  UrlParameters parameters;
};

// Reads connection-url, the user and the password. The URL's timeouts count in `timeoutUnit`.
ConnectionUrl readConnectionUrl(const CatalogProperties& properties, std::string_view scheme,
                                uint16_t defaultPort, std::chrono::milliseconds timeoutUnit);

enum class Rounding : uint8_t { kUnnecessary, kUp, kDown, kCeiling, kFloor, kHalfUp, kHalfDown, kHalfEven };

struct TypeOptions {
  explicit TypeOptions(const CatalogProperties& properties);

  bool isForcedToVarchar(std::string_view typeName) const;
  // The type of a number with more than 38 digits, or with any number of them if `scale` is absent.
  std::optional<Type> oversizedDecimal(std::optional<int32_t> scale) const;

  bool unsupportedAsVarchar = false;
  std::vector<std::string> forcedToVarchar;
  bool allowDecimalOverflow = false;
  int32_t defaultScale = 0;
  Rounding rounding = Rounding::kUnnecessary;
};

struct PushdownOptions {
  explicit PushdownOptions(const CatalogProperties& properties);

  bool aggregations = true;
  bool joins = true;
  bool topN = true;
  bool runtimeFilters = true;
};

}  // namespace rubato::remote
