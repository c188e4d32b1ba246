#include "format/text/scalar_cells.h"

#include "base/function_ref.h"
#include "base/radix_text.h"
#include "base/text.h"
#include "function/utf8.h"
#include "type/decimal.h"
#include "type/text_cursor.h"
#include "type/time_zone.h"

namespace rubato::text {
namespace {

constexpr size_t kDateSize = std::string_view("2024-02-29").size();

std::string_view withoutBlanks(std::string_view text) {
  return !text.empty() && text.front() > ' ' && text.back() > ' ' ? text : trimBlanks(text);
}

// A number of few digits, which is most of them.
struct ShortNumber {
  int64_t unscaled = 0;
  size_t scale = 0;
  bool negative = false;
};

std::optional<ShortNumber> readShortNumber(std::string_view text, char point) {
  constexpr size_t kExactInDouble = 15;
  ShortNumber number{.negative = text.starts_with('-')};
  text.remove_prefix(number.negative);
  if (text.empty() || text.size() > kExactInDouble) return std::nullopt;
  for (size_t i = 0; i < text.size(); ++i) {
    if (isAsciiDigit(text[i])) {
      number.unscaled = number.unscaled * 10 + (text[i] - '0');
    } else if (text[i] == point && number.scale == 0 && i + 1 < text.size()) {
      number.scale = text.size() - i - 1;
    } else {
      return std::nullopt;
    }
  }
  return number;
}

std::string withPoint(std::string_view text, const ScalarRules& rules) {
  std::string number(text);
  if (rules.decimalComma) std::ranges::replace(number, ',', '.');
  return number;
}

std::optional<int64_t> readInteger(std::string_view text, int64_t max, const ScalarRules& rules) {
  std::optional<int64_t> value;
  if (const std::optional<ShortNumber> number = readShortNumber(text, '.'); number && number->scale == 0) {
    value = number->negative ? -number->unscaled : number->unscaled;
  } else {
    const size_t point = rules.dropsExcess ? text.find('.') : text.npos;
    if (point != text.npos && !std::ranges::all_of(text.substr(point + 1), isAsciiDigit)) return std::nullopt;
    value = parseInteger(text.substr(0, point));
  }
  return value && *value <= max && *value >= -max - 1 ? value : std::nullopt;
}

std::optional<double> readFloating(std::string_view text, const Type& type, const ScalarRules& rules) {
  const std::optional<ShortNumber> number = readShortNumber(text, rules.decimalComma ? ',' : '.');
  if (!number || type.is(TypeKind::kReal)) return parseFloating(withPoint(text, rules), type);
  // Both are exact, so the quotient is rounded correctly.
  const double size = static_cast<double>(number->unscaled) /
                      static_cast<double>(static_cast<int64_t>(kPowersOfTen[number->scale]));
  return number->negative ? -size : size;
}

std::optional<Int128> readDecimal(std::string_view text, const Type& type, const ScalarRules& rules) {
  const std::optional<ParsedDecimal> number = rules.decimalComma
                                                  ? parseDecimal(withPoint(text, rules), type.scale())
                                                  : parseDecimal(text, type.scale());
  if (!number || number->overflow || !fitsPrecision(number->value, type.precision())) return std::nullopt;
  return number->value;
}

std::optional<int64_t> readDate(std::string_view text, const ScalarRules& rules) {
  if (const std::optional<int64_t> days = readIsoDate(text)) return days;
  return parseDate(rules.dropsExcess ? text.substr(0, text.find(' ')) : text);
}

std::optional<Int128> readTimestamp(std::string_view text, const Type& type) {
  std::optional<ParsedTimestamp> parsed = readIsoTimestamp(text);
  if (!parsed) parsed = parseTimestamp(text);
  if (!parsed || parsed->zone.has_value() != type.isZoned()) return std::nullopt;
  const Timestamp clock = parsed->value.rounded(type.precision());
  if (parsed->zone) return ZonedTimestamp::atFirstShowing(clock, *parsed->zone).pack();
  return type.physical() == Physical::kInt64 ? clock.micros : clock.toPicos();
}

// Hive keeps text that is not Base64 as it is.
StringView readBase64(std::string_view text, StringArena& arena) {
  const std::string_view digits = text.substr(0, text.find_last_not_of('=') + 1);
  std::string bytes(kBase64.decodedSize(digits.size()).value_or(0), '\0');
  return arena.add(!bytes.empty() && kBase64.decode(digits, bytes.data()) ? bytes : text);
}

StringView readString(std::string_view text, const Type& type, const ScalarRules& rules, StringArena& arena) {
  if (!type.isText()) return rules.base64 ? readBase64(text, arena) : arena.add(text);
  if (std::cmp_greater(text.size(), type.length())) {
    size_t end = 0;
    for (int32_t left = type.length(); left > 0 && end < text.size(); --left) end = utf8::next(text, end);
    text = text.substr(0, end);
  }
  if (type.is(TypeKind::kChar)) text = text.substr(0, text.find_last_not_of(' ') + 1);
  return arena.add(text);
}

VectorPtr decodeStrings(const Cells& cells, const Type& type, const ScalarRules& rules) {
  const MutableVectorPtr vector = Vector::flat(type, cells.size());
  auto* values = vector->mutableValues<StringView>();
  StringArena arena;
  for (size_t row = 0; row < cells.size(); ++row) {
    values[row] = cells[row].isNull() ? StringView{} : readString(cells[row].text(), type, rules, arena);
    if (cells[row].isNull()) vector->mutableNulls()[row] = 1;
  }
  vector->retain(arena.blocks());
  return vector;
}

template <typename T>
VectorPtr decodeAs(const Cells& cells, const Type& type, const ScalarRules& rules, const auto& read) {
  const MutableVectorPtr vector = Vector::flat(type, cells.size());
  T* values = vector->mutableValues<T>();
  for (size_t row = 0; row < cells.size(); ++row) {
    const std::string_view text = cells[row].isNull() ? "" : withoutBlanks(cells[row].text());
    const auto value = text.empty() ? std::nullopt : read(text);
    values[row] = value ? static_cast<T>(*value) : T{};
    if (value) continue;
    if (!text.empty() && !rules.badIsNull)
      fail(ErrorCode::kHiveBadData, "'{}' is not a value of type {}", excerpt(text), type);
    vector->mutableNulls()[row] = 1;
  }
  return vector;
}

VectorPtr decodeByWidth(const Cells& cells, const Type& type, const ScalarRules& rules,
                        FunctionRef<std::optional<Int128>(std::string_view)> read) {
  return type.physical() == Physical::kInt64 ? decodeAs<int64_t>(cells, type, rules, read)
                                             : decodeAs<Int128>(cells, type, rules, read);
}

int64_t largestOf(const Type& integer) {
  if (integer.is(TypeKind::kTinyint)) return INT8_MAX;
  if (integer.is(TypeKind::kSmallint)) return INT16_MAX;
  return integer.is(TypeKind::kInteger) ? INT32_MAX : INT64_MAX;
}

}  // namespace

VectorPtr decodeScalars(const Cells& cells, const Type& type, const ScalarRules& rules) {
  using Text = std::string_view;
  if (type.isText() || type.is(TypeKind::kVarbinary)) return decodeStrings(cells, type, rules);
  if (type.isInteger()) {
    return decodeAs<int64_t>(cells, type, rules,
                             [&, max = largestOf(type)](Text text) { return readInteger(text, max, rules); });
  }
  if (type.isFloating())
    return decodeAs<double>(cells, type, rules, [&](Text text) { return readFloating(text, type, rules); });
  switch (type.kind()) {
    case TypeKind::kBoolean:
      return decodeAs<uint8_t>(cells, type, rules, readBoolean);
    case TypeKind::kDecimal:
      return decodeByWidth(cells, type, rules, [&](Text text) { return readDecimal(text, type, rules); });
    case TypeKind::kDate:
      return decodeAs<int64_t>(cells, type, rules, [&](Text text) { return readDate(text, rules); });
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampWithZone:
      return decodeByWidth(cells, type, rules, [&](Text text) { return readTimestamp(text, type); });
    default:
      fail(ErrorCode::kNotSupported, "a text file cannot hold the type {}", type);
  }
}

std::optional<bool> readBoolean(std::string_view text) {
  if (text.size() != 4 && text.size() != 5) return std::nullopt;
  const std::string word = asciiLower(text);
  if (word != "true" && word != "false") return std::nullopt;
  return word == "true";
}

std::optional<int64_t> readIsoDate(std::string_view text) {
  if (text.size() != kDateSize || text[4] != '-' || text[7] != '-') return std::nullopt;
  bool allDigits = true;
  const auto twoDigits = [&](size_t at) {
    allDigits &= isAsciiDigit(text[at]) && isAsciiDigit(text[at + 1]);
    return (text[at] - '0') * 10 + (text[at + 1] - '0');
  };
  const CivilDate date{twoDigits(0) * 100 + twoDigits(2), twoDigits(5), twoDigits(8)};
  if (!allDigits || date.month < 1 || date.month > 12 || date.day < 1 ||
      date.day > daysInMonth(date.year, date.month)) {
    return std::nullopt;
  }
  return toDays(date);
}

std::optional<ParsedTimestamp> readIsoTimestamp(std::string_view text) {
  constexpr size_t kLongest = 48;
  if (text.size() > kLongest || !readIsoDate(text.substr(0, kDateSize))) return std::nullopt;
  if (text.size() == kDateSize) return parseTimestamp(text);
  const std::string_view time = text.substr(kDateSize + 1);
  if ((text[kDateSize] != ' ' && text[kDateSize] != 'T') || time.empty() || !isAsciiDigit(time[0]))
    return std::nullopt;
  std::array<char, kLongest> copy{};
  std::ranges::copy(text, copy.begin());
  copy[kDateSize] = ' ';
  const bool utc = text.ends_with('Z');
  std::optional<ParsedTimestamp> parsed = parseTimestamp({copy.data(), text.size() - utc});
  if (!parsed || !utc) return parsed;
  if (parsed->zone) return std::nullopt;
  parsed->zone = kUtcZone;
  return parsed;
}

}  // namespace rubato::text
