#include "server/client_headers.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "base/text_parts.h"
#include "type/time_zone.h"

namespace rubato {
namespace {

std::string urlEncode(std::string_view text) {
  std::string encoded;
  for (const unsigned char byte : text) {
    if (byte < 0x80 && (std::isalnum(byte) || byte == '_' || byte == '-' || byte == '.')) {
      encoded += byte;
    } else {
      fmt::format_to(std::back_inserter(encoded), "%{:02X}", byte);
    }
  }
  return encoded;
}

// A percent sign without two hex digits stands for itself.
std::string urlDecode(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = 0;
    const char* digits = text.data() + i + 1;
    if (text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      decoded += byte;
      i += 2;
    } else {
      decoded += text[i] == '+' ? ' ' : text[i];
    }
  }
  return decoded;
}

// Calls `visit` for each item of "name=value, name=value".
void forEachEntry(std::string_view list, FunctionRef<void(const std::string&, const std::string&)> visit) {
  for (const std::string_view item : split(list, ",")) {
    if (trim(item).empty()) continue;
    const size_t equals = item.find('=');
    if (equals == std::string_view::npos) {
      fail(ErrorCode::kGenericUserError, "Expected name=value in a request header, found '{}'", item);
    }
    visit(urlDecode(trim(item.substr(0, equals))), urlDecode(trim(item.substr(equals + 1))));
  }
}

void addChanges(HttpHeaders& headers, const Session::TextByName& before, const Session::TextByName& after,
                const std::string& added, const std::string& removed) {
  for (const auto& [name, value] : after) {
    const auto old = before.find(name);
    if (old == before.end() || old->second != value) {
      headers.emplace_back(added, urlEncode(name) + "=" + urlEncode(value));
    }
  }
  for (const auto& [name, value] : before) {
    if (!after.contains(name)) headers.emplace_back(removed, urlEncode(name));
  }
}

// These headers have no encoding, so a name with a line break could add headers of its own.
std::string headerSafe(std::string name) {
  if (name != trim(name) || std::ranges::any_of(name, [](unsigned char c) { return c < ' ' || c == 0x7F; })) {
    fail(ErrorCode::kNotSupported, "The name '{}' cannot be sent to the client in a header", name);
  }
  return name;
}

}  // namespace

ClientHeaders::ClientHeaders(const HttpRequest& request) : request_(request) {
  const bool presto = std::ranges::any_of(
      request.headers, [](const auto& header) { return header.first.starts_with("x-presto-"); });
  prefix_ = presto ? "X-Presto-" : "X-Trino-";
}

std::string ClientHeaders::get(std::string_view name) const {
  return request_.header(asciiLower(prefix_ + std::string(name)));
}

Timestamps ClientHeaders::timestamps() const {
  const bool parametric = get("Client-Capabilities").find("PARAMETRIC_DATETIME") != std::string::npos;
  return parametric ? Timestamps::kParametric : Timestamps::kMilliseconds;
}

Session ClientHeaders::session(Session defaults, UnknownProperties unknown) const {
  Session session = std::move(defaults);
  if (std::string user = get("User"); !user.empty()) session.user = std::move(user);
  if (const std::string zone = get("Time-Zone"); !zone.empty()) session.clientZone = requireZone(zone);
  session.moveTo(get("Catalog"), get("Schema"));
  forEachEntry(get("Session"), [&](const std::string& name, const std::string& value) {
    const bool known = name == kTimeZoneProperty ||
                       std::ranges::count(sessionProperties(), asciiLower(name), &SessionProperty::name) > 0;
    if (known || unknown == UnknownProperties::kRefused) session.setProperty(name, value);
  });
  forEachEntry(get("Prepared-Statement"), [&](const std::string& name, const std::string& sql) {
    session.prepared[asciiLower(name)] = sql;
  });
  return session;
}

HttpHeaders ClientHeaders::changes(const Session& before, const Session& after) const {
  HttpHeaders headers;
  if (after.catalog != before.catalog || after.schema != before.schema) {
    headers.emplace_back(prefix_ + "Set-Catalog", headerSafe(after.catalog));
    headers.emplace_back(prefix_ + "Set-Schema", headerSafe(after.schema));
  }
  addChanges(headers, before.properties(), after.properties(), prefix_ + "Set-Session",
             prefix_ + "Clear-Session");
  addChanges(headers, before.prepared, after.prepared, prefix_ + "Added-Prepare",
             prefix_ + "Deallocated-Prepare");
  return headers;
}

}  // namespace rubato
