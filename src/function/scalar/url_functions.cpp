#include "base/radix_text.h"
#include "function/binary/utf8_repair.h"
#include "function/row_function.h"
#include "function/scalar/ascii_set.h"
#include "function/scalar/uri.h"
#include "function/utf8.h"

namespace rubato {
namespace {

using Text = std::string_view;

// In a form, `plus` is a space. Nothing if a percent sign starts no escape.
std::optional<Text> unescaped(Call& call, Text text, char plus) {
  if (text.find('%') == Text::npos && (plus == '+' || text.find('+') == Text::npos)) return text;
  char* const bytes = call.strings().allocate(text.size());
  size_t size = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      bytes[size++] = text[i] == '+' ? plus : text[i];
      continue;
    }
    const std::optional<char> byte = leadingEscape(text.substr(i));
    if (!byte) return std::nullopt;
    bytes[size++] = *byte;
    i += 2;
  }
  if (utf8::isAscii({bytes, size})) return Text(bytes, size);
  std::string& repaired = call.scratch();
  utf8::appendRepaired(repaired, {bytes, size}, utf8::kReplacementCharacter, utf8::BrokenSequence::kAsInJava);
  return call.copy(repaired);
}

// For a part of a URI, whose escapes have been checked. A missing part points nowhere, and so has no padding.
Text decodedPart(Call& call, Text part, char plus = '+') {
  return part.empty() ? Text() : unescaped(call, part, plus).value_or(part);
}

template <Text Uri::* kPart>
Text extractAsWritten(Call& call, Text url) {
  const std::optional<Uri> uri = Uri::parse(url);
  return uri ? (*uri).*kPart : call.null();
}

template <Text Uri::* kPart>
Text extractDecoded(Call& call, Text url) {
  return decodedPart(call, extractAsWritten<kPart>(call, url));
}

Text extractQuery(Call& call, Text url) {
  const std::optional<Uri> uri = Uri::parse(url);
  return uri ? decodedPart(call, uri->query.value_or("")) : call.null();
}

int64_t extractPort(Call& call, Text url) {
  const std::optional<Uri> uri = Uri::parse(url);
  return uri && uri->port ? int64_t{*uri->port} : call.null();
}

Text extractParameter(Call& call, Text url, Text name) {
  const std::optional<Uri> uri = Uri::parse(url);
  if (!uri || !uri->query) return call.null();
  const Text query = *uri->query;
  for (size_t begin = 0; begin <= query.size();) {
    const Text pair = query.substr(begin, query.find('&', begin) - begin);
    if (pair.substr(0, pair.find('=')) == name) {
      return decodedPart(call, pair.substr(std::min(name.size() + 1, pair.size())), ' ');
    }
    begin += pair.size() + 1;
  }
  return call.null();
}

Text urlEncode(CheckedCall& call, Text text) {
  static constexpr AsciiSet kOneByte = kAsciiAlphanumerics.with("-_.* ");
  const size_t size =
      text.size() + 2 * std::ranges::count_if(text, [](char c) { return !kOneByte.contains(c); });
  if (size > Call::kMaxStringBytes) return call.invalidArgument("Encoded string is too large");
  char* const bytes = call.strings().allocate(size);
  char* next = bytes;
  for (const char c : text) {
    if (kOneByte.contains(c)) {
      *next++ = c == ' ' ? '+' : c;
    } else {
      *next = '%';
      kUpperHex.encode({&c, 1}, next + 1);
      next += 3;
    }
  }
  return {bytes, size};
}

Text urlDecode(CheckedCall& call, Text text) {
  const std::optional<Text> decoded = unescaped(call, text, ' ');
  return decoded ? *decoded : call.invalidArgument("Two hexadecimal digits must follow each % in '{}'", text);
}

}  // namespace

void registerUrlFunctions(FunctionRegistry& registry) {
  constexpr Text kPart = "(varchar(x)) -> varchar(x)";
  registry.scalar("url_extract_protocol",
                  {"The scheme of a URL. Like its other parts, NULL if the text is no URL.",
                   "url_extract_protocol('https://example.com')", "https"},
                  {{kPart, perRow<extractAsWritten<&Uri::scheme>>}});
  registry.scalar("url_extract_host",
                  {"The host of a URL.", "url_extract_host('https://me@example.com:8443/')", "example.com"},
                  {{kPart, perRow<extractAsWritten<&Uri::host>>}});
  registry.scalar("url_extract_port",
                  {"The port of a URL, or NULL.", "url_extract_port('https://example.com:8443/')", "8443"},
                  {{"(varchar) -> bigint", perRow<extractPort>}});
  registry.scalar("url_extract_path",
                  {"The path of a URL, decoded.", "url_extract_path('https://example.com/a%20b?c')", "/a b"},
                  {{kPart, perRow<extractDecoded<&Uri::path>>}});
  registry.scalar("url_extract_query",
                  {"The query of a URL, decoded.", "url_extract_query('/find?q=1&n=2#top')", "q=1&n=2"},
                  {{kPart, perRow<extractQuery>}});
  registry.scalar("url_extract_fragment",
                  {"The fragment of a URL, decoded.", "url_extract_fragment('/find?q=1#top')", "top"},
                  {{kPart, perRow<extractDecoded<&Uri::fragment>>}});
  registry.scalar("url_extract_parameter",
                  {"The first value of a parameter in a URL's query, or NULL.",
                   "url_extract_parameter('/find?q=a+b&n=2', 'q')", "a b"},
                  {{"(varchar(x), varchar) -> varchar(x)", perRow<extractParameter>}});
  registry.scalar("url_encode",
                  {"Escapes a string as a form's value.", "url_encode('più mosso')", "pi%C3%B9+mosso"},
                  {{"(varchar(x)) -> varchar(12 * x)", perRow<urlEncode>}});
  registry.scalar("url_decode", {"Undoes url_encode.", "url_decode('pi%C3%B9+mosso')", "più mosso"},
                  {{kPart, perRow<urlDecode>}});
}

}  // namespace rubato
