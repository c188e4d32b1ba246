#include "function/json/json_output.h"

#include <algorithm>
#include <cmath>

#include "function/json/utf16.h"
#include "function/row_function.h"
#include "type/decimal.h"
#include "type/value_text.h"

namespace rubato::json {
namespace {

bool isPlainAscii(char byte) { return static_cast<int8_t>(byte) >= 0x20 && byte != '"' && byte != '\\'; }

void appendUnitEscape(std::string& out, uint32_t unit) {
  fmt::format_to(std::back_inserter(out), "\\u{:04X}", unit);
}

void appendAsciiEscape(std::string& out, char byte) {
  constexpr std::string_view kShortEscaped = "\"\\\b\f\n\r\t";
  const size_t found = kShortEscaped.find(byte);
  if (found == std::string_view::npos) return appendUnitEscape(out, byte);
  out += {'\\', "\"\\bfnrt"[found]};
}

void appendMultibyte(std::string& out, std::string_view character, Astral astral) {
  const int32_t code = utf8::decode(character, 0);
  if (code > 0xFFFF && astral == Astral::kEscaped) {
    appendUnitEscape(out, highSurrogate(code));
    appendUnitEscape(out, lowSurrogate(code));
  } else if (code != utf8::kInvalid) {
    out += character;
  } else if (character.size() == 3 && character[0] == '\xED') {
    appendUnitEscape(out, 0xD000 | (character[1] & 0x3F) << 6 | (character[2] & 0x3F));  // a lone surrogate
  } else {
    out += "\uFFFD";
  }
}

Int128 integerAt(const Vector& vector, uint32_t row) {
  if (vector.physical() == Physical::kBool) return vector.at<uint8_t>(row);
  return vector.physical() == Physical::kInt64 ? vector.at<int64_t>(row) : vector.at<Int128>(row);
}

std::string keyText(const Vector& keys, uint32_t row) {
  if (keys.physical() == Physical::kString) return std::string(keys.at<StringView>(row).view());
  std::string text;
  if (keys.physical() == Physical::kDouble) {
    appendDoubleText(text, keys.type(), keys.at<double>(row));
  } else {
    appendIntegerText(text, keys.type(), integerAt(keys, row));
  }
  return text;
}

void appendKey(std::string& out, std::string_view key, bool first) {
  if (!first) out += ',';
  appendQuoted(out, key);
  out += ':';
}

void appendArray(std::string& out, const Vector& elements, ElementRange range) {
  out += '[';
  for (uint32_t i = 0; i < range.size; ++i) {
    if (i > 0) out += ',';
    appendValue(out, elements, range.offset + i);
  }
  out += ']';
}

void appendMap(std::string& out, const Vector& keys, const Vector& values, ElementRange range) {
  std::vector<std::pair<std::string, uint32_t>> entries;
  entries.reserve(range.size);
  for (uint32_t row = range.offset; row < range.offset + range.size; ++row)
    entries.emplace_back(keyText(keys, row), row);
  std::ranges::sort(entries, [](const auto& a, const auto& b) { return keyPrecedes(a.first, b.first); });
  out += '{';
  for (size_t i = 0; i < entries.size(); ++i) {
    appendKey(out, entries[i].first, i == 0);
    appendValue(out, values, entries[i].second);
  }
  out += '}';
}

void appendRow(std::string& out, const Vector& flat, uint32_t row) {
  out += '{';
  for (size_t i = 0; i < flat.children().size(); ++i) {
    appendKey(out, flat.type().fieldNames()[i], i == 0);
    appendValue(out, *flat.children()[i], row);
  }
  out += '}';
}

void appendCopiedString(std::string& out, const Reader& reader) {
  std::string buffer;
  appendQuoted(out, reader.text(buffer, LoneSurrogates::kKeep));
}

}  // namespace

void appendQuoted(std::string& out, std::string_view text, Astral astral) {
  out += '"';
  while (!text.empty()) {
    size_t taken = std::ranges::find_if_not(text, isPlainAscii) - text.begin();
    if (taken > 0) {
      out += text.substr(0, taken);
    } else if (static_cast<uint8_t>(text[0]) < 0x80) {
      appendAsciiEscape(out, text[0]);
      taken = 1;
    } else {
      taken = utf8::next(text, 0);
      appendMultibyte(out, text.substr(0, taken), astral);
    }
    text.remove_prefix(taken);
  }
  out += '"';
}

void appendFloating(std::string& out, const Type& type, double value) {
  const bool quoted = !std::isfinite(value);
  if (quoted) out += '"';
  appendDoubleText(out, type, value);
  if (quoted) out += '"';
}

void appendDecimal(std::string& out, Int128 unscaled, int32_t scale) {
  constexpr int32_t kLeastPlainExponent = -6;
  if (scale <= -kLeastPlainExponent || !fitsPrecision(unscaled, scale + kLeastPlainExponent)) {
    return appendIntegerText(out, Type::decimal(Type::kMaxDecimalPrecision, scale), unscaled);
  }
  std::string digits = fmt::to_string(magnitude(unscaled));
  const int32_t exponent = static_cast<int32_t>(digits.size()) - 1 - scale;
  if (digits.size() > 1) digits.insert(1, ".");
  fmt::format_to(std::back_inserter(out), "{}{}E{}", unscaled < 0 ? "-" : "", digits, exponent);
}

void appendUnquoted(std::string& out, Token token, std::string_view text) {
  if (token == Token::kFloat) return appendFloating(out, Type::doublePrecision(), numberValue(text));
  out += text == "-0" ? "0" : text;
}

void appendCopy(std::string& out, Reader& reader, Token token) {
  if (token == Token::kString) return appendCopiedString(out, reader);
  if (!isContainer(token)) return appendUnquoted(out, token, reader.raw());
  const bool isArray = token == Token::kArray;
  out += isArray ? '[' : '{';
  for (bool first = true; isArray ? reader.nextElement() : reader.nextMember(); first = false) {
    if (!first) out += ',';
    if (!isArray) {
      appendCopiedString(out, reader);
      out += ':';
    }
    appendCopy(out, reader, reader.value());
  }
  out += isArray ? ']' : '}';
}

bool isKeyType(const Type& type) {
  return type.isNumeric() || type.is(TypeKind::kBoolean) || type.is(TypeKind::kVarchar) ||
         type.is(TypeKind::kUnknown);
}

bool isWritable(const Type& type) {
  if (type.is(TypeKind::kMap) && !isKeyType(type.children()[0])) return false;
  if (type.isNested()) return std::ranges::all_of(type.children(), isWritable);
  return isKeyType(type) || type.is(TypeKind::kJson) || type.is(TypeKind::kDate) ||
         type.is(TypeKind::kTimestamp);
}

void appendValue(std::string& out, const Vector& vector, uint32_t row) {
  checkLength(out);
  const Type& type = vector.type();
  const std::vector<VectorPtr>& children = vector.leaf().children();
  switch (vector.isNull(row) ? TypeKind::kUnknown : type.kind()) {
    case TypeKind::kUnknown:
      out += "null";
      return;
    case TypeKind::kReal:
    case TypeKind::kDouble:
      return appendFloating(out, type, vector.at<double>(row));
    case TypeKind::kDecimal:
      return appendDecimal(out, integerAt(vector, row), type.scale());
    case TypeKind::kVarchar:
      return appendQuoted(out, vector.at<StringView>(row).view());
    case TypeKind::kJson:
      out += vector.at<StringView>(row).view();
      return;
    case TypeKind::kDate:
    case TypeKind::kTimestamp:
      out += '"';
      appendIntegerText(out, type, integerAt(vector, row));
      out += '"';
      return;
    case TypeKind::kArray:
      return appendArray(out, *children[0], vector.at<ElementRange>(row));
    case TypeKind::kMap:
      return appendMap(out, *children[0], *children[1], vector.at<ElementRange>(row));
    case TypeKind::kRow:
      return appendRow(out, vector.leaf(), vector.leafRow(row));
    default:
      return appendIntegerText(out, type, integerAt(vector, row));
  }
}

void checkLength(const std::string& text) {
  if (text.size() > Call::kMaxStringBytes)
    fail(ErrorCode::kExceededFunctionMemoryLimit, "A JSON text is longer than 1 GB");
}

bool keyPrecedes(std::string_view a, std::string_view b) {
  const auto [inA, inB] = std::ranges::mismatch(a, b);
  if (inA == a.end() || inB == b.end()) return inB != b.end();
  // U+E000 to U+FFFF start with these two bytes, and follow the surrogates of all higher characters.
  const auto rank = [](uint8_t byte) { return byte == 0xEE || byte == 0xEF ? byte + 0x100 : byte; };
  return rank(*inA) < rank(*inB);
}

}  // namespace rubato::json
