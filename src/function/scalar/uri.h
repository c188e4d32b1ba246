#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace rubato {

// The parts of a URI as they are written. Trino reads URIs as java.net.URI does, which follows RFC 2396.
struct Uri {
  std::string_view scheme;
  // Empty for an authority that is no host name or address, such as one with an underscore.
  std::string_view host;
  std::optional<int32_t> port;
  std::string_view path;
  std::optional<std::string_view> query;
  std::string_view fragment;

  // Nothing if the text is no URI.
  static std::optional<Uri> parse(std::string_view text);
};

// The byte that "%XX" at the start of the text stands for, if that is how it starts.
std::optional<char> leadingEscape(std::string_view text);

}  // namespace rubato
