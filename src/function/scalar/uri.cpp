#include "function/scalar/uri.h"

#include <charconv>

#include "base/radix_text.h"
#include "function/scalar/ascii_set.h"
#include "function/utf8.h"
#include "type/address_text.h"

namespace rubato {
namespace {

using Text = std::string_view;

constexpr AsciiSet kLabel = kAsciiAlphanumerics.with("-");
constexpr AsciiSet kScheme = kLabel.with("+.");
constexpr AsciiSet kScopeId = kAsciiAlphanumerics.with("_.");
constexpr AsciiSet kUserInfo = kLabel.with("_!.~'()*;:&=+$,");
constexpr AsciiSet kRegistryName = kUserInfo.with("@");
constexpr AsciiSet kPath = kRegistryName.with("/");
constexpr AsciiSet kAnyPart = kPath.with("?[]");

bool isSpaceOrControl(int32_t codePoint) {
  return codePoint <= 0xA0 || codePoint == 0x2007 || codePoint == 0x202F || utf8::isWhitespace(codePoint);
}

// Beside the set, escapes and the visible characters beyond ASCII are allowed.
bool isEscapedText(Text text, const AsciiSet& plain) {
  while (true) {
    text.remove_prefix(plain.prefixIn(text));
    if (text.empty()) return true;
    if (leadingEscape(text)) {
      text.remove_prefix(3);
    } else if (isSpaceOrControl(utf8::decode(text, 0))) {
      return false;
    } else {
      text.remove_prefix(utf8::next(text, 0));
    }
  }
}

// Cuts the text at the first delimiter, and gives what follows it.
std::optional<Text> splitOff(Text& text, char delimiter) {
  const size_t at = text.find(delimiter);
  if (at == Text::npos) return std::nullopt;
  return std::exchange(text, text.substr(0, at)).substr(at + 1);
}

std::optional<int32_t> parseNumber(Text digits) {
  int32_t number = 0;
  const char* begin = digits.data();
  const bool parsed =
      kAsciiDigits.covers(digits) && std::from_chars(begin, begin + digits.size(), number).ec == std::errc();
  return parsed ? std::optional(number) : std::nullopt;
}

// Unlike in the type ipaddress, zeros may lead.
bool isDottedQuad(Text host) {
  for (int part = 0; part < 4; ++part) {
    const std::optional<Text> rest = splitOff(host, '.');
    if (rest.has_value() != (part < 3) || parseNumber(host).value_or(256) > 255) return false;
    host = rest.value_or("");
  }
  return true;
}

bool isHostName(Text host) {
  if (host.ends_with('.')) host.remove_suffix(1);
  for (bool first = true;; first = false) {
    const std::optional<Text> rest = splitOff(host, '.');
    if (host.empty() || !kLabel.covers(host) || host.front() == '-' || host.back() == '-') return false;
    if (!rest) return first || kAsciiLetters.contains(host.front());
    host = *rest;
  }
}

bool isBracketedAddress(Text host) {
  if (!host.starts_with('[') || !host.ends_with(']')) return false;
  Text address = host.substr(1, host.size() - 2);
  const std::optional<Text> scope = splitOff(address, '%');
  if (scope && (scope->empty() || !kScopeId.covers(*scope))) return false;
  return address.find(':') != Text::npos && parseIpAddress(address).has_value();
}

// [user@]host[:port]
bool readServer(Text authority, Uri& uri) {
  if (const std::optional<Text> server = splitOff(authority, '@')) {
    if (!isEscapedText(authority, kUserInfo)) return false;
    authority = *server;
  }
  const Text host =
      authority.substr(0, authority.find(':', authority.starts_with('[') ? authority.find(']') : 0));
  if (!isHostName(host) && !isDottedQuad(host) && !isBracketedAddress(host)) return false;
  if (authority.size() > host.size() + 1) {
    uri.port = parseNumber(authority.substr(host.size() + 1));
    if (!uri.port) return false;
  }
  uri.host = host;
  return true;
}

// [//authority]path[?query]
bool readHierarchy(Text text, Uri& uri) {
  uri.query = splitOff(text, '?');
  if (text.starts_with("//")) {
    const Text authority = text.substr(2, text.find('/', 2) - 2);
    if (!readServer(authority, uri) && !isEscapedText(authority, kRegistryName)) return false;
    text.remove_prefix(2 + authority.size());
  }
  uri.path = text;
  return isEscapedText(text, kPath) && isEscapedText(uri.query.value_or(""), kAnyPart);
}

}  // namespace

std::optional<Uri> Uri::parse(Text text) {
  constexpr AsciiSet kDelimiters = AsciiSet().with(":/?#");
  Uri uri;
  const std::optional<Text> fragment = splitOff(text, '#');
  uri.fragment = fragment.value_or("");
  if (!isEscapedText(uri.fragment, kAnyPart)) return std::nullopt;
  const auto delimiter = std::ranges::find_if(text, [&](char c) { return kDelimiters.contains(c); });
  if (delimiter != text.end() && *delimiter == ':') {
    uri.scheme = Text(text.begin(), delimiter);
    if (!kAsciiLetters.contains(text.front()) || !kScheme.covers(uri.scheme)) return std::nullopt;
    text.remove_prefix(uri.scheme.size() + 1);
    // As in mailto:someone, which has no further parts.
    if (!text.starts_with('/'))
      return !text.empty() && isEscapedText(text, kAnyPart) ? std::optional(uri) : std::nullopt;
  }
  if (text == "//" && !fragment) return std::nullopt;
  return readHierarchy(text, uri) ? std::optional(uri) : std::nullopt;
}

std::optional<char> leadingEscape(Text text) {
  char byte = 0;
  const bool escaped = text.size() >= 3 && text[0] == '%' && kUpperHex.decode(text.substr(1, 2), &byte);
  return escaped ? std::optional(byte) : std::nullopt;
}

}  // namespace rubato
