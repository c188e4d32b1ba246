// Functions that measure, cut, join and rewrite strings. Cutting copies nothing.
#include <algorithm>

#include "function/scalar/char_padding.h"

namespace rubato {
namespace {

using Text = std::string_view;

int64_t byteLength(Text text) { return static_cast<int64_t>(text.size()); }
int64_t textLength(Text text) { return static_cast<int64_t>(utf8::length(text)); }
int64_t charLength(Call& call, Text) { return call.type(0).length(); }

// The start counts from 1, or back from the end if it is negative; outside the text it gives nothing.
[[gnu::noinline]] Text substringOfAny(Text text, int64_t start, int64_t count) {
  if (start < 0) start += textLength(text) + 1;
  if (start <= 0 || count <= 0) return {};
  text.remove_prefix(utf8::head(text, start - 1).size());
  return utf8::head(text, count);
}

Text substring(Text text, int64_t start, int64_t count) {
  // The usual case is a few characters near the start, which one look shows to be bytes.
  if (start > 0 && start <= 8 && count > 0 && count <= 9 - start &&
      (utf8::wordAt(text, 0) & utf8::kHighBits) == 0) {
    return text.substr(std::min<size_t>(start - 1, text.size()), count);
  }
  return substringOfAny(text, start, count);
}

Text subbytes(Text bytes, int64_t start, int64_t count) {
  if (start < 0) start += byteLength(bytes) + 1;
  if (start <= 0 || start > byteLength(bytes) || count <= 0) return {};
  return bytes.substr(start - 1, count);
}

Text charSubstring(Call& call, Text, int64_t start, int64_t count) {
  return substring(fullText(call, 0), start, count);
}

Text charSuffix(Call& call, Text text, int64_t start) { return charSubstring(call, text, start, INT64_MAX); }

template <auto kCut>
Text suffix(Text text, int64_t start) {
  return kCut(text, start, INT64_MAX);
}

// The arguments from `first` on that are not NULL, with a separator between them.
Text join(CheckedCall& call, size_t first, Text separator) {
  size_t size = 0;
  size_t parts = 0;
  for (size_t i = first; i < call.argumentCount(); ++i) {
    if (!call.isNull(i)) size += call.argument<Text>(i).size() + (parts++ > 0 ? separator.size() : 0);
  }
  if (size > Call::kMaxStringBytes) return call.invalidArgument("Concatenated string is too large");
  char* const bytes = call.strings().allocate(size);
  char* end = bytes;
  for (size_t i = first; i < call.argumentCount(); ++i) {
    if (call.isNull(i)) continue;
    end = std::ranges::copy(call.argument<Text>(i), end).out;
    if (--parts > 0) end = std::ranges::copy(separator, end).out;
  }
  return {bytes, size};
}

Text concatenate(CheckedCall& call) { return join(call, 0, {}); }

Text concatenateSeparated(CheckedCall& call, Text separator) {
  if (call.isNull(0)) return call.null();
  return join(call, 1, separator);
}

Text concatenateChars(Call& call, Text left, Text right) {
  return right.empty() ? left : call.copy(call.scratch().append(fullText(call, 0)).append(right));
}

void concat(ScalarFunction& function) {
  if (function.parameterTypes.size() < 2) {
    fail(ErrorCode::kInvalidFunctionArgument, "There must be two or more concatenation arguments");
  }
  perRow<concatenate>(function);
}

void concatSeparated(ScalarFunction& function) {
  if (function.parameterTypes.size() < 2) {
    fail(ErrorCode::kInvalidFunctionArgument, "There must be two or more arguments");
  }
  perRow<concatenateSeparated>(function);
  function.handlesNulls = true;
}

// In whole blocks, which the compiler vectorizes; the last one spills into padding or unused arena.
Text flipAsciiLetters(Call& call, Text text, char first) {
  char* bytes = call.strings().allocate(text.size());
  char block[32];
  for (size_t i = 0; i < text.size(); i += sizeof block) {
    std::memcpy(block, text.data() + i, sizeof block);
    for (char& c : block) c ^= static_cast<uint8_t>(c - first) < 26 ? 0x20 : 0;
    std::memcpy(bytes + i, block, sizeof block);
  }
  return {bytes, text.size()};
}

template <bool kUpper>
Text changeCase(Call& call, Text text) {
  if (utf8::isAscii(text)) return flipAsciiLetters(call, text, kUpper ? 'a' : 'A');
  std::string& out = call.scratch();
  for (size_t i = 0; i < text.size(); i = utf8::next(text, i)) {
    if (const int32_t codePoint = utf8::decode(text, i); codePoint != utf8::kInvalid) {
      utf8::append(out, kUpper ? utf8::toUpper(codePoint) : utf8::toLower(codePoint));
    } else {
      out += utf8::at(text, i);
    }
  }
  return call.copy(out);
}

enum Sides { kLeft = 1, kRight = 2, kBoth = kLeft | kRight };

Text trimWhile(Text text, Sides sides, const auto& isTrimmed) {
  while ((sides & kLeft) && !text.empty() && isTrimmed(utf8::decode(text, 0))) {
    text.remove_prefix(utf8::next(text, 0));
  }
  while ((sides & kRight) && !text.empty()) {
    const size_t last = utf8::previous(text, text.size());
    if (!isTrimmed(utf8::decode(text, last))) break;
    text = text.substr(0, last);
  }
  return text;
}

template <Sides kSides>
Text trimWhitespace(Text text) {
  return trimWhile(text, kSides, utf8::isWhitespace);
}

std::vector<int32_t> sortedCodePoints(Text text) {
  std::vector<int32_t> codePoints;
  for (size_t i = 0; i < text.size(); i = utf8::next(text, i)) codePoints.push_back(utf8::decode(text, i));
  std::sort(codePoints.begin(), codePoints.end());
  return codePoints;
}

template <Sides kSides>
Text trimCharacters(Call& call, Text text, Text characters) {
  const auto& set = call.prepared(characters, sortedCodePoints);
  text = trimWhile(text, kSides, [&](int32_t c) { return std::binary_search(set.begin(), set.end(), c); });
  return call.type(0).is(TypeKind::kChar) ? withoutPadding(text) : text;
}

template <Sides kSides>
void registerTrim(FunctionRegistry& registry, Text name, const FunctionDoc& doc) {
  registry.scalar(name, doc,
                  {{"(varchar(x)) -> varchar(x)", perRow<trimWhitespace<kSides>>},
                   {"(char(x)) -> varchar(x)", perRow<trimWhitespace<kSides>>},
                   {"(varchar(x), varchar) -> varchar(x)", perRow<trimCharacters<kSides>>},
                   {"(char(x), varchar) -> varchar(x)", perRow<trimCharacters<kSides>>}});
}

Text byteHead(Text bytes, size_t count) { return bytes.substr(0, count); }

template <Sides kSide, auto kLength = textLength, auto kHead = utf8::head>
Text pad(CheckedCall& call, Text text, int64_t length, Text padding) {
  if (length < 0 || length > INT32_MAX) {
    return call.invalidArgument("Target length must be in the range [0..{}]", INT32_MAX);
  }
  if (kLength(padding) == 0) return call.invalidArgument("Padding string must not be empty");
  const int64_t missing = length - kLength(text);
  if (missing <= 0) return kHead(text, length);
  const size_t fillBytes =
      missing / kLength(padding) * padding.size() + kHead(padding, missing % kLength(padding)).size();
  if (text.size() + fillBytes > Call::kMaxStringBytes)
    return call.invalidArgument("Padded string is too large");
  char* bytes = call.strings().allocate(text.size() + fillBytes);
  std::ranges::copy(text, bytes + (kSide == kLeft ? fillBytes : 0));
  char* fill = bytes + (kSide == kLeft ? 0 : text.size());
  for (size_t i = 0; i < fillBytes; i += padding.size()) padding.copy(fill + i, fillBytes - i);
  return {bytes, text.size() + fillBytes};
}

Text reverse(Call& call, Text text) {
  const bool isBinary = call.type(0).is(TypeKind::kVarbinary);
  char* bytes = call.strings().allocate(text.size());
  for (size_t i = 0; i < text.size();) {
    const Text unit = isBinary ? text.substr(i, 1) : utf8::at(text, i);
    i += unit.size();
    std::ranges::copy(unit, bytes + text.size() - i);
  }
  return {bytes, text.size()};
}

Text character(CheckedCall& call, int64_t codePoint) {
  if (!utf8::isValidCodePoint(codePoint)) {
    return call.invalidArgument("Not a valid Unicode code point: {}", codePoint);
  }
  std::string& out = call.scratch();
  utf8::append(out, static_cast<int32_t>(codePoint));
  return call.copy(out);
}

int64_t codePointOf(CheckedCall& call, Text text) {
  if (textLength(text) != 1) return call.invalidArgument("Input string must be a single character string");
  return utf8::decode(text, 0);
}

void registerCutting(FunctionRegistry& registry) {
  registry.scalar("substring substr",
                  {"Part of a string from a position, counted from 1 or back from the end, and of a length.",
                   "substring('adagio', 2, 3)", "dag"},
                  {{"(varchar(x), bigint) -> varchar(x)", perRow<suffix<substring>>},
                   {"(varchar(x), bigint, bigint) -> varchar(x)", perRow<substring>},
                   {"(char(x), bigint) -> varchar(x)", perRow<charSuffix>},
                   {"(char(x), bigint, bigint) -> varchar(x)", perRow<charSubstring>},
                   {"(varbinary, bigint) -> varbinary", perRow<suffix<subbytes>>},
                   {"(varbinary, bigint, bigint) -> varbinary", perRow<subbytes>}});
  registerTrim<kBoth>(
      registry, "trim",
      {"Removes whitespace, or the given characters, from both ends.", "trim('  lento ')", "lento"});
  registerTrim<kLeft>(registry, "ltrim", {"As trim, at the start only.", "ltrim('0070', '0')", "70"});
  registerTrim<kRight>(registry, "rtrim", {"As trim, at the end only.", "rtrim('0070', '0')", "007"});
}

void registerJoining(FunctionRegistry& registry) {
  registry.scalar("concat", {"Joins strings, as the operator || does.", "concat('ru', 'ba', 'to')", "rubato"},
                  {{"(varchar...) -> varchar", concat},
                   {"(varbinary...) -> varbinary", concat},
                   {"(char(x), char(y)) -> char(x + y)", perRow<concatenateChars>}});
  registry.scalar("concat_ws",
                  {"Joins the other arguments with the first between them, leaving out NULLs.",
                   "concat_ws('-', 'a', NULL, 'b')", "a-b"},
                  {{"(varchar...) -> varchar", concatSeparated}});
  registry.scalar(
      "lpad", {"Fills a string at its start, or cuts it, to a length.", "lpad('7', 3, '0')", "007"},
      {{"(varchar, bigint, varchar) -> varchar", perRow<pad<kLeft>>},
       {"(varbinary, bigint, varbinary) -> varbinary", perRow<pad<kLeft, byteLength, byteHead>>}});
  registry.scalar(
      "rpad", {"Fills a string at its end, or cuts it, to a length.", "rpad('7', 4, 'ab')", "7aba"},
      {{"(varchar, bigint, varchar) -> varchar", perRow<pad<kRight>>},
       {"(varbinary, bigint, varbinary) -> varbinary", perRow<pad<kRight, byteLength, byteHead>>}});
}

}  // namespace

void registerStringFunctions(FunctionRegistry& registry) {
  registerCutting(registry);
  registerJoining(registry);
  registry.scalar("length", {"The number of code points, or of bytes in a varbinary.", "length('più')", "3"},
                  {{"(varchar) -> bigint", perRow<textLength>},
                   {"(char) -> bigint", perRow<charLength>},
                   {"(varbinary) -> bigint", perRow<byteLength>}});
  registry.scalar("lower", {"In lower case.", "lower('PIÙ')", "più"},
                  {{"(varchar(x)) -> varchar(x)", perRow<changeCase<false>>},
                   {"(char(x)) -> char(x)", perRow<changeCase<false>>}});
  registry.scalar("upper", {"In upper case.", "upper('più')", "PIÙ"},
                  {{"(varchar(x)) -> varchar(x)", perRow<changeCase<true>>},
                   {"(char(x)) -> char(x)", perRow<changeCase<true>>}});
  registry.scalar(
      "reverse", {"The code points, or bytes, in reverse order.", "reverse('più')", "ùip"},
      {{"(varchar(x)) -> varchar(x)", perRow<reverse>}, {"(varbinary) -> varbinary", perRow<reverse>}});
  registry.scalar("chr", {"The character with a code point.", "chr(249)", "ù"},
                  {{"(bigint) -> varchar(1)", perRow<character>}});
  registry.scalar("codepoint", {"The code point of a string of one character.", "codepoint('ù')", "249"},
                  {{"(varchar) -> integer", perRow<codePointOf>}});
}

}  // namespace rubato
