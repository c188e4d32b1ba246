#include "format/text/value_shape.h"

#include <charconv>
#include <cmath>

#include "format/text/scalar_cells.h"
#include "type/text_cursor.h"

namespace rubato::text {
namespace {

constexpr size_t kDigitsOfDouble = 15;
constexpr size_t kDigitsOfBigint = 18;
constexpr size_t kFinestTimestamp = 12;

std::string significantDigits(std::string_view number) {
  std::string digits;
  for (const char c : number.substr(0, number.find_first_of("eE"))) {
    if (isAsciiDigit(c) && (c != '0' || !digits.empty())) digits += c;
  }
  digits.resize(digits.find_last_not_of('0') + 1);
  return digits;
}

// Whether the nearest double prints as this number again.
bool survivesAsDouble(std::string number) {
  constexpr size_t kMostDigits = 25;
  std::ranges::replace(number, ',', '.');
  const std::string digits = significantDigits(number);
  if (digits.empty()) return true;
  const double value = parseFloating(number, Type::doublePrecision()).value_or(0);
  if (digits.size() > kMostDigits || !std::isfinite(value)) return false;
  std::array<char, 2 * kMostDigits> text{};
  char* const end = text.data() + text.size();
  const auto matches = [&](std::to_chars_result printed) {
    return significantDigits({text.data(), printed.ptr}) == digits;
  };
  return matches(std::to_chars(text.data(), end, value, std::chars_format::scientific)) ||
         matches(std::to_chars(text.data(), end, value, std::chars_format::scientific,
                               static_cast<int>(digits.size()) - 1));
}

}  // namespace

void Shape::addAnyText(std::string_view text, std::string_view points) {
  if (text.front() <= ' ' || text.back() <= ' ') text = trimBlanks(text);
  if (text.empty() || addNumber(text, points)) return;
  if (readBoolean(text)) {
    seen_ |= kBoolean;
  } else if (text == "NaN" || text == "Infinity" || text == "-Infinity") {
    seen_ |= kExponent;
  } else {
    addString(text);
  }
}

void Shape::addString(std::string_view text) {
  if (readIsoDate(text)) {
    seen_ |= kDate;
    return;
  }
  const std::optional<ParsedTimestamp> timestamp = readIsoTimestamp(text);
  if (!timestamp || std::cmp_greater(timestamp->precision, kFinestTimestamp)) {
    seen_ |= kText;
    return;
  }
  seen_ |= timestamp->zone ? kZonedTimestamp : kTimestamp;
  fractionDigits_ = std::max<size_t>(fractionDigits_, timestamp->precision);
}

// A plus sign or a leading zero marks a code, such as a telephone number.
bool Shape::addNumber(std::string_view text, std::string_view points) {
  TextCursor cursor(text);
  cursor.take('-');
  const std::string_view whole = cursor.takeDigits();
  if (whole.size() > 1 && whole[0] == '0') return false;
  if (cursor.done()) {
    if (whole.empty()) return false;
    seen_ |= kInteger;
    wholeDigits_ = std::max(wholeDigits_, whole.size());
    beyondDouble_ |= whole.size() > kDigitsOfDouble;
    beyondBigint_ |= whole.size() > kDigitsOfBigint && !parseInteger(text);
    return true;
  }
  const char point = cursor.rest().front();
  const bool hasPoint = (point == points.front() || point == points.back()) && cursor.take(point);
  const std::string_view fraction = cursor.takeDigits();
  if (hasPoint ? fraction.empty() : whole.empty()) return false;
  const bool hasExponent = cursor.take('e') || cursor.take('E');
  if (hasExponent) cursor.takeSign();
  if ((hasExponent && cursor.takeDigits().empty()) || !cursor.done()) return false;

  if (hasPoint) seen_ |= point == ',' ? kCommaFraction : kPointFraction;
  if (hasExponent) seen_ |= kExponent;
  clearFraction_ |= fraction.size() != 3 || whole.size() > 3 || whole.empty() || whole == "0";
  wholeDigits_ = std::max(wholeDigits_, whole.size());
  fractionDigits_ = std::max(fractionDigits_, fraction.size());
  if (!beyondDouble_ && (hasExponent || whole.size() + fraction.size() > kDigitsOfDouble)) {
    beyondDouble_ = !survivesAsDouble(std::string(text));
  }
  return true;
}

Shape& Shape::addArray() {
  seen_ |= kArray;
  element_.resize(1);
  return element_.front();
}

Shape& Shape::field(std::string_view key, uint64_t place) {
  if (nextField_ >= fields_.size()) nextField_ = 0;
  if (fields_.empty() || fields_[nextField_].key != key) {
    auto found = fieldsByKey_.find(key);
    if (found == fieldsByKey_.end()) {
      found = fieldsByKey_.emplace(key, fields_.size()).first;
      fields_.push_back({.key = std::string(key), .place = place});
    }
    nextField_ = found->second;
  }
  Field& found = fields_[nextField_++];
  found.place = std::min(found.place, place);
  return found.shape;
}

void Shape::merge(const Shape& other) {
  seen_ |= other.seen_;
  beyondBigint_ |= other.beyondBigint_;
  beyondDouble_ |= other.beyondDouble_;
  clearFraction_ |= other.clearFraction_;
  wholeDigits_ = std::max(wholeDigits_, other.wholeDigits_);
  fractionDigits_ = std::max(fractionDigits_, other.fractionDigits_);
  for (const Shape& element : other.element_) addArray().merge(element);
  for (const Field& each : other.fields_) field(each.key, each.place).merge(each.shape);
}

bool Shape::mayGroupThousands(char point) const {
  const int fraction = point == ',' ? kCommaFraction : kPointFraction;
  return only(kInteger | fraction) && (seen_ & fraction) != 0 && !clearFraction_;
}

std::vector<const Shape::Field*> Shape::fields() const {
  std::vector<const Field*> ordered;
  ordered.reserve(fields_.size());
  for (const Field& each : fields_) ordered.push_back(&each);
  std::ranges::sort(ordered, {}, [](const Field* each) { return std::pair(each->place, each); });
  return ordered;
}

Type Shape::numberType() const {
  if (only(kInteger) && !beyondBigint_) return Type::bigint();
  if (!beyondDouble_) return Type::doublePrecision();
  if ((seen_ & kExponent) != 0 || wholeDigits_ + fractionDigits_ > Type::kMaxDecimalPrecision)
    return Type::varchar();
  return Type::decimal(Type::kMaxDecimalPrecision, static_cast<int32_t>(fractionDigits_));
}

Type Shape::type() const {
  const auto precision = static_cast<int32_t>(fractionDigits_);
  if (only(kBoolean)) return Type::boolean();
  if (only(kInteger | kExponent | kPointFraction) || only(kInteger | kExponent | kCommaFraction))
    return numberType();
  if (only(kDate)) return Type::date();
  if (only(kDate | kTimestamp)) return Type::timestamp(precision);
  if (only(kZonedTimestamp)) return Type::timestampWithZone(precision);
  if (only(kArray)) return Type::array(element_.front().type());
  if (!only(kObject) || fields_.empty() || fields_.size() > kMostNestedFields) return Type::varchar();
  std::vector<Type> types;
  std::vector<std::string> names;
  for (const Field* each : fields()) {
    types.push_back(each->shape.type());
    names.push_back(each->key);
  }
  return Type::row(std::move(types), std::move(names));
}

}  // namespace rubato::text
