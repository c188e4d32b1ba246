// PostgreSQL's binary forms of values, which are big-endian.
#include <bit>

#include "base/big_endian.h"
#include "connector/postgresql/postgresql.h"
#include "type/address_text.h"
#include "type/calendar.h"
#include "type/decimal.h"

namespace rubato::remote::postgresql {
namespace {

constexpr int64_t kEpochDays = toDays({2000, 1, 1});

[[noreturn]] void failMalformed() { fail(ErrorCode::kJdbcError, "PostgreSQL sent a malformed row"); }

// Reads bytes from the front.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  size_t size() const { return end_ - next_; }
  std::string_view rest() const { return {next_, size()}; }
  std::string_view take(size_t count) {
    if (count > size()) failMalformed();
    return {std::exchange(next_, next_ + count), count};
  }
  template <typename T>
  T read() {
    return static_cast<T>(readBigEndian<std::make_unsigned_t<T>>(take(sizeof(T))));
  }

 private:
  const char* next_;
  const char* end_;
};

// Groups of four decimal digits, the first of which counts 10000 ^ weight.
struct Numeric {
  static constexpr uint16_t kNegative = 0x4000;
  static constexpr uint16_t kNan = 0xC000;
  static constexpr int32_t kBase = 10000;

  explicit Numeric(Cursor value)
      : count(value.read<uint16_t>()), weight(value.read<int16_t>()), sign(value.read<uint16_t>()) {
    value.read<uint16_t>();
    groups = value.take(2 * size_t(count));
  }

  uint16_t group(int32_t index) const {
    return index >= 0 && index < count ? readBigEndian<uint16_t>({groups.data() + 2 * size_t(index), 2}) : 0;
  }

  std::string text() const {
    std::string digits = sign == kNegative ? "-" : "";
    digits += std::to_string(weight < 0 ? 0 : group(0));
    for (int32_t i = 1; i <= weight; ++i) digits += fmt::format("{:04}", group(i));
    if (weight + 1 < count) digits += '.';
    for (int32_t i = weight + 1; i < count; ++i) digits += fmt::format("{:04}", group(i));
    return digits;
  }

  // The unscaled value, if that takes neither rounding nor more than 64 bits on the way.
  std::optional<Int128> quickly(int32_t scale) const {
    const int32_t shift = 4 * (weight + 1 - count) + scale;
    if (count > 4 || shift < -3 || shift > 18) return std::nullopt;
    uint64_t value = 0;
    for (int32_t i = 0; i < count; ++i) value = value * kBase + group(i);
    if (shift >= 0) return value * kPowersOfTen[shift];
    const uint64_t quotient = shift == -1 ? value / 10 : shift == -2 ? value / 100 : value / 1000;
    if (quotient * static_cast<uint64_t>(kPowersOfTen[-shift]) != value) return std::nullopt;
    return quotient;
  }

  int32_t count;
  int32_t weight;
  uint16_t sign;
  std::string_view groups;
};

void decodeNumeric(Cursor value, ColumnWriter& column) {
  const Numeric number(value);
  if (number.sign >= Numeric::kNan) column.refuse(number.sign == Numeric::kNan ? "NaN" : "infinity");
  const int32_t precision = column.type().precision();
  const std::optional<Int128> size = number.quickly(column.type().scale());
  if (!size || *size >= kPowersOfTen[precision]) return column.addNumber(number.text());
  const Int128 unscaled = number.sign == Numeric::kNegative ? -*size : *size;
  precision > Type::kMaxShortDecimalPrecision ? column.add(unscaled)
                                              : column.add(static_cast<int64_t>(unscaled));
}

int64_t timestampMicros(Cursor value, const ColumnWriter& column) {
  const auto stored = value.read<int64_t>();
  if (stored == INT64_MIN || stored == INT64_MAX) column.refuse("infinity");
  const Int128 micros = Int128{stored} + Int128{kEpochDays} * kMicrosPerDay;
  if (!Timestamp::isInRange(micros)) column.refuse("a time that far away");
  return static_cast<int64_t>(micros);
}

void decodeField(Cursor& row, ColumnWriter& column);

void decodeElements(Cursor& value, std::span<const uint32_t> lengths, ColumnWriter& column) {
  if (lengths.empty()) return decodeField(value, column);
  const uint32_t first = column.child(0).size();
  for (uint32_t i = 0; i < lengths[0]; ++i) decodeElements(value, lengths.subspan(1), column.child(0));
  column.addRange(first);
}

// PostgreSQL does not hold values to their column's number of dimensions.
void decodeArray(Cursor value, ColumnWriter& column) {
  const auto dimensions = value.read<uint32_t>();
  value.read<uint64_t>();  // flags and the elements' type
  if (dimensions == 0) return column.addRange(column.child(0).size());
  uint32_t declared = 0;
  for (const Type* type = &column.type(); type->is(TypeKind::kArray); type = type->children().data())
    ++declared;
  if (dimensions != declared) column.refuse(fmt::format("an array of {} dimensions", dimensions));
  std::vector<uint32_t> lengths(dimensions);
  for (uint32_t& length : lengths) {
    length = value.read<uint32_t>();
    if (length == 0 || length > value.size()) failMalformed();
    value.read<int32_t>();  // the first subscript
  }
  decodeElements(value, lengths, column);
}

void decodeHstore(Cursor value, ColumnWriter& column) {
  const uint32_t first = column.child(0).size();
  for (auto left = value.read<uint32_t>(); left > 0; --left) {
    decodeField(value, column.child(0));
    decodeField(value, column.child(1));
  }
  column.addRange(first);
}

void decodeRareValue(Cursor value, ColumnWriter& column) {
  switch (column.type().kind()) {
    case TypeKind::kJson:
      return column.addJson(value.rest());
    case TypeKind::kUuid:
      return column.add(addressOfBytes(value.take(sizeof(Int128))));
    case TypeKind::kTime: {
      // 24:00:00 becomes the last time of the day.
      const auto unit = static_cast<int64_t>(kPowersOfTen[12 - column.type().precision()]);
      return column.add(
          std::min(std::min(value.read<int64_t>(), kMicrosPerDay) * kPicosPerMicro, kPicosPerDay - unit));
    }
    case TypeKind::kTimestampWithZone:
      return column.addInstant(timestampMicros(value, column));
    case TypeKind::kArray:
      return decodeArray(value, column);
    case TypeKind::kMap:
      return decodeHstore(value, column);
    default:
      bug("a type that PostgreSQL's columns do not have");
  }
}

// A computed number may be of a wider type than its column.
[[gnu::always_inline]] inline void decodeValue(Cursor value, ColumnWriter& column) {
  switch (column.type().kind()) {
    case TypeKind::kBoolean:
      return column.add<uint8_t>(value.read<uint8_t>() != 0);
    case TypeKind::kTinyint:
    case TypeKind::kSmallint:
    case TypeKind::kInteger:
    case TypeKind::kBigint:
      return column.add<int64_t>(value.size() == 8   ? value.read<int64_t>()
                                 : value.size() == 4 ? value.read<int32_t>()
                                                     : value.read<int16_t>());
    case TypeKind::kReal:
    case TypeKind::kDouble:
      return column.add<double>(value.size() == 8 ? std::bit_cast<double>(value.read<uint64_t>())
                                                  : std::bit_cast<float>(value.read<uint32_t>()));
    case TypeKind::kDecimal:
      return decodeNumeric(value, column);
    case TypeKind::kChar:
    case TypeKind::kVarchar:
    case TypeKind::kVarbinary:
      return column.addText(value.rest());
    case TypeKind::kDate: {
      const auto days = value.read<int32_t>();
      if (days == INT32_MIN || days == INT32_MAX) column.refuse("infinity");
      return column.add<int64_t>(days + kEpochDays);
    }
    case TypeKind::kTimestamp:
      return column.add(timestampMicros(value, column));
    default:
      return decodeRareValue(value, column);
  }
}

void decodeField(Cursor& row, ColumnWriter& column) {
  const auto length = row.read<int32_t>();
  length < 0 ? column.addNull() : decodeValue(Cursor(row.take(length)), column);
}

}  // namespace

void decodeRows(std::string_view data, uint32_t rows, std::span<ColumnWriter> columns) {
  Cursor cursor(data);
  for (uint32_t row = 0; row < rows; ++row) {
    if (cursor.read<uint16_t>() != columns.size()) failMalformed();
    for (ColumnWriter& column : columns) {
      [[clang::always_inline]] decodeField(cursor, column);
    }
  }
}

}  // namespace rubato::remote::postgresql
