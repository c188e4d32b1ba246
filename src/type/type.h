#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace rubato {

enum class TypeKind : uint8_t {
  kUnknown,  // the type of a bare NULL
  kBoolean,
  kTinyint,
  kSmallint,
  kInteger,
  kBigint,
  kReal,
  kDouble,
  kDecimal,
  kChar,
  kVarchar,
  kVarbinary,
  kJson,
  kUuid,
  kIpAddress,
  kColor,  // see color.h
  kDate,
  kTime,
  kTimeWithZone,
  kTimestamp,
  kTimestampWithZone,
  kIntervalYearMonth,
  kIntervalDaySecond,
  kArray,
  kMap,
  kRow,
};

// How values lie in memory. There are few on purpose: every kernel is written for each.
enum class Physical : uint8_t {
  kBool,    // uint8_t 0 or 1: boolean, unknown
  kInt64,   // every integer; decimal to 18 digits, unscaled; date in days, timestamp to 6 digits in
            // microseconds, both from 1970; time in picoseconds; intervals in months or milliseconds
  kInt128,  // longer decimals, unscaled; longer timestamps in picoseconds; zoned types (see kZoneBits);
            // uuid and ipaddress with the top bit flipped, so that they sort as signed numbers
  kDouble,  // double; real, widened
  kString,  // StringView: varchar, varbinary, json, and char without its trailing spaces
  kRange,   // ElementRange into the children: array, map
  kRow,     // children only
};

// A time or timestamp with time zone is picoseconds in UTC, shifted left by this, and its zone in the bits
// below. Two are equal if their instants are, whatever their zones.
inline constexpr int kZoneBits = 16;

// A SQL type. A small value, cheap to copy.
class Type {
 public:
  static constexpr int32_t kUnbounded = std::numeric_limits<int32_t>::max();
  static constexpr int32_t kMaxShortDecimalPrecision = 18;
  static constexpr int32_t kMaxDecimalPrecision = 38;
  static constexpr int32_t kMaxShortTimestampPrecision = 6;

  Type() = default;
  static Type unknown() { return {}; }
  static Type boolean() { return Type(TypeKind::kBoolean); }
  static Type tinyint() { return Type(TypeKind::kTinyint); }
  static Type smallint() { return Type(TypeKind::kSmallint); }
  static Type integer() { return Type(TypeKind::kInteger); }
  static Type bigint() { return Type(TypeKind::kBigint); }
  static Type real() { return Type(TypeKind::kReal); }
  static Type doublePrecision() { return Type(TypeKind::kDouble); }
  static Type decimal(int32_t precision, int32_t scale) { return Type(TypeKind::kDecimal, precision, scale); }
  static Type character(int32_t length) { return Type(TypeKind::kChar, length); }
  static Type varchar(int32_t length = kUnbounded) { return Type(TypeKind::kVarchar, length); }
  static Type varbinary() { return Type(TypeKind::kVarbinary); }
  static Type json() { return Type(TypeKind::kJson); }
  static Type uuid() { return Type(TypeKind::kUuid); }
  static Type ipAddress() { return Type(TypeKind::kIpAddress); }
  static Type color() { return Type(TypeKind::kColor); }
  static Type time(int32_t precision) { return Type(TypeKind::kTime, precision); }
  static Type timeWithZone(int32_t precision) { return Type(TypeKind::kTimeWithZone, precision); }
  static Type timestampWithZone(int32_t precision) { return Type(TypeKind::kTimestampWithZone, precision); }
  static Type date() { return Type(TypeKind::kDate); }
  static Type timestamp(int32_t precision) { return Type(TypeKind::kTimestamp, precision); }
  static Type intervalYearMonth() { return Type(TypeKind::kIntervalYearMonth); }
  static Type intervalDaySecond() { return Type(TypeKind::kIntervalDaySecond); }
  static Type array(Type element);
  static Type map(Type key, Type value);
  // An anonymous field has an empty name.
  static Type row(std::vector<Type> fields, std::vector<std::string> names);

  TypeKind kind() const { return kind_; }
  bool is(TypeKind kind) const { return kind_ == kind; }
  Physical physical() const;

  int32_t precision() const { return size_; }  // decimal, times and timestamps
  int32_t length() const { return size_; }     // char, varchar
  int32_t scale() const { return scale_; }     // decimal
  std::span<const Type> children() const;
  std::span<const std::string> fieldNames() const;

  bool isInteger() const { return kind_ >= TypeKind::kTinyint && kind_ <= TypeKind::kBigint; }
  bool isFloating() const { return is(TypeKind::kReal) || is(TypeKind::kDouble); }
  bool isNumeric() const { return kind_ >= TypeKind::kTinyint && kind_ <= TypeKind::kDecimal; }
  bool isText() const { return is(TypeKind::kChar) || is(TypeKind::kVarchar); }
  bool isNested() const { return kind_ >= TypeKind::kArray; }

  bool isZoned() const { return is(TypeKind::kTimeWithZone) || is(TypeKind::kTimestampWithZone); }
  bool isTimeOrTimestamp() const { return kind_ >= TypeKind::kTime && kind_ <= TypeKind::kTimestampWithZone; }
  // Whether stored values compare as the SQL values do. Others go through vector/row_order.h.
  bool comparesAsStored() const { return !isNested() && !isZoned(); }

  // As Trino spells it: "decimal(12,2)", "array(varchar)".
  std::string toString() const;
  // Without parameters: "decimal", "array".
  std::string_view baseName() const;

  bool operator==(const Type& other) const;

 private:
  struct Nested;

  explicit Type(TypeKind kind, int32_t size = 0, int32_t scale = 0)
      : kind_(kind), scale_(static_cast<uint8_t>(scale)), size_(size) {}
  Type(TypeKind kind, std::vector<Type> children, std::vector<std::string> names);

  TypeKind kind_ = TypeKind::kUnknown;
  uint8_t scale_ = 0;
  int32_t size_ = 0;
  std::shared_ptr<const Nested> nested_;
};

// Lets fmt print a type.
inline std::string format_as(const Type& type) { return type.toString(); }

}  // namespace rubato
