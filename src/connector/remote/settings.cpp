#include "connector/remote/settings.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/text.h"
#include "type/value_text.h"

namespace rubato::remote {
namespace {

constexpr const char* kUrl = "connection-url";

// Removes the text up to the separator, and the separator, and returns that text.
std::string_view cut(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), head.size() + 1));
  return head;
}

std::string percentDecoded(const CatalogProperties& properties, std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<uint8_t>(text[i] == '+' ? ' ' : text[i]);
    if (byte == '%') {
      const std::string_view digits = text.substr(i + 1, 2);
      const char* end = std::from_chars(digits.begin(), digits.end(), byte, 16).ptr;
      if (end - digits.begin() != 2 || byte == 0) properties.refuse(kUrl, "has a broken % escape");
      i += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

Address parseAddress(const CatalogProperties& properties, std::string_view text, uint16_t defaultPort) {
  Address address{.port = defaultPort};
  if (text.starts_with('[')) {
    address.host = cut(text, ']').substr(1);
    cut(text, ':');
  } else {
    address.host = cut(text, ':');
  }
  if (address.host.empty()) properties.refuse(kUrl, "names no host");
  if (text.empty()) return address;
  const std::optional<int64_t> port = parseInteger(text);
  if (!port || *port < 1 || *port > UINT16_MAX) properties.refuse(kUrl, "has no valid port");
  address.port = static_cast<uint16_t>(*port);
  return address;
}

std::string comparable(std::string_view word) {
  std::string text = asciiLower(word);
  std::erase(text, '_');
  return text;
}

Rounding readRounding(const CatalogProperties& properties) {
  // In the order of the enumerators.
  const std::initializer_list<std::string_view> names = {"UNNECESSARY", "UP",      "DOWN",      "CEILING",
                                                         "FLOOR",       "HALF_UP", "HALF_DOWN", "HALF_EVEN"};
  const std::string_view chosen = properties.choice("decimal-rounding-mode", names);
  return static_cast<Rounding>(std::ranges::find(names, chosen) - names.begin());
}

}  // namespace

UrlParameters::UrlParameters(const CatalogProperties& properties, std::string_view text)
    : properties_(properties) {
  bool followsPassword = false;
  while (!text.empty()) {
    std::string_view value = cut(text, '&');
    const std::string name(cut(value, '='));
    const bool isPassword = asciiLower(name).ends_with("password");
    // The server would repeat it in its complaint about the other value.
    if (!isPassword && asciiLower(value).find("password=") != std::string::npos) {
      refuse("must have & between its parameters");
    }
    if (!name.empty()) parameters_[name] = {percentDecoded(properties, value), followsPassword};
    followsPassword |= isPassword;
  }
}

std::optional<std::string> UrlParameters::take(const std::string& name) {
  const auto entry = parameters_.extract(name);
  return entry ? std::optional(entry.mapped().value) : std::nullopt;
}

std::optional<std::string_view> UrlParameters::takeChoice(const std::string& name,
                                                          std::initializer_list<std::string_view> choices) {
  const std::optional<std::string> value = take(name);
  if (!value) return std::nullopt;
  const auto* found = std::ranges::find(choices, comparable(*value), comparable);
  if (found != choices.end()) return *found;
  std::string list;
  for (const std::string_view choice : choices) list.append(list.empty() ? "" : " or ").append(choice);
  refuse(fmt::format("may set {} only to {}", name, list));
}

std::optional<bool> UrlParameters::takeFlag(const std::string& name) {
  const auto found = parameters_.find(name);
  if (found == parameters_.end()) return std::nullopt;
  if (found->second.value.empty()) found->second.value = "true";
  return takeChoice(name, {"true", "false"}) == "true";
}

std::optional<int64_t> UrlParameters::takeCount(const std::string& name) {
  const std::optional<std::string> value = take(name);
  if (!value) return std::nullopt;
  const std::optional<int64_t> count = parseInteger(*value);
  if (!count || *count < 0 || *count > INT32_MAX) refuse(fmt::format("must set {} to a whole number", name));
  return count;
}

void UrlParameters::ignore(std::initializer_list<const char*> names) {
  for (const char* name : names) parameters_.erase(name);
}

void UrlParameters::refuse(std::string_view problem) const { properties_.refuse(kUrl, problem); }

void UrlParameters::refuseRest() const {
  if (parameters_.empty()) return;
  const auto& [name, parameter] = *parameters_.begin();
  refuse(parameter.followsPassword
             ? "has a parameter after the password that Rubato does not support"
             : fmt::format("has the parameter {}, which Rubato does not support", name));
}

ConnectionUrl readConnectionUrl(const CatalogProperties& properties, std::string_view scheme,
                                uint16_t defaultPort, std::chrono::milliseconds timeoutUnit) {
  const std::string text = properties.required(kUrl);
  const std::string prefix = fmt::format("jdbc:{}://", scheme);
  if (!text.starts_with(prefix)) properties.refuse(kUrl, "must start with " + prefix);
  std::string_view parameters = std::string_view(text).substr(prefix.size());
  std::string_view path = cut(parameters, '?');
  std::string_view hosts = cut(path, '/');

  ConnectionUrl url{.parameters = UrlParameters(properties, parameters)};
  Login& login = url.login;
  if (const size_t at = hosts.rfind('@'); at != std::string_view::npos) {
    std::string_view secret = hosts.substr(0, at);
    login.user = percentDecoded(properties, cut(secret, ':'));
    login.password = percentDecoded(properties, secret);
    hosts.remove_prefix(at + 1);
  }
  // Messages show the hosts and the database, so neither may hold a misplaced password.
  if (fmt::format("{}{}", hosts, path).find_first_of("=@") != std::string::npos) {
    properties.refuse(kUrl,
                      fmt::format("must have the form {}host:port/database?name=value&name=value", prefix));
  }
  do {
    login.addresses.push_back(parseAddress(properties, cut(hosts, ','), defaultPort));
  } while (!hosts.empty());
  login.database = percentDecoded(properties, path);

  login.user = url.parameters.take("user").value_or(properties.text("connection-user", login.user));
  login.password =
      url.parameters.take("password").value_or(properties.text("connection-password", login.password));
  if (login.user.empty()) properties.refuse("connection-user", "is missing");
  properties.choice("credential-provider.type", {"INLINE"});
  if (const auto count = url.parameters.takeCount("connectTimeout"))
    login.connectTimeout = *count * timeoutUnit;
  if (const auto count = url.parameters.takeCount("socketTimeout"))
    login.socketTimeout = *count * timeoutUnit;
  return url;
}

TypeOptions::TypeOptions(const CatalogProperties& properties)
    : unsupportedAsVarchar(properties.choice("unsupported-type-handling", {"IGNORE", "CONVERT_TO_VARCHAR"}) !=
                           "IGNORE"),
      allowDecimalOverflow(properties.choice("decimal-mapping", {"STRICT", "ALLOW_OVERFLOW"}) != "STRICT"),
      defaultScale(static_cast<int32_t>(
          properties.integer("decimal-default-scale", 0, 0, Type::kMaxDecimalPrecision))),
      rounding(readRounding(properties)) {
  const std::string list = properties.text("jdbc-types-mapped-to-varchar", "");
  for (std::string_view rest = list; !rest.empty();)
    forcedToVarchar.push_back(asciiLower(trimBlanks(cut(rest, ','))));
}

bool TypeOptions::isForcedToVarchar(std::string_view typeName) const {
  return std::ranges::count(forcedToVarchar, asciiLower(typeName)) > 0;
}

std::optional<Type> TypeOptions::oversizedDecimal(std::optional<int32_t> scale) const {
  if (!allowDecimalOverflow) return std::nullopt;
  return Type::decimal(Type::kMaxDecimalPrecision, std::clamp(scale.value_or(defaultScale), 0, defaultScale));
}

PushdownOptions::PushdownOptions(const CatalogProperties& properties)
    : aggregations(properties.flag("aggregation-pushdown.enabled", true)),
      joins(properties.flag("join-pushdown.enabled", true)),
      topN(properties.flag("topn-pushdown.enabled", true)),
      runtimeFilters(properties.flag("dynamic-filtering.enabled", true)) {}

}  // namespace rubato::remote
