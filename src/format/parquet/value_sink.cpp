#include "format/parquet/value_sink.h"

#include <cmath>

#include "type/time_zone.h"
#include "vector/vector_ops.h"

namespace rubato::parquet {
namespace {

// Each converter below takes the address of one stored value.
template <typename T, typename Convert>
void convertEach(const uint8_t* stored, size_t width, Wanted wanted, void* values, Convert convert) {
  T* __restrict out = static_cast<T*>(values);
  if (wanted.rows) {
    for (size_t i = 0; i < wanted.count; ++i)
      out[i] = convert(stored + (wanted.shift + wanted.rows[i]) * width);
  } else {
    stored += wanted.shift * width;
    for (size_t i = 0; i < wanted.count; ++i) out[i] = convert(stored + i * width);
  }
}

template <typename Stored, typename T>
void cast(const uint8_t* stored, const Wanted& wanted, void* out) {
  convertEach<T>(stored, sizeof(Stored), wanted, out, [](const uint8_t* from) { return load<Stored>(from); });
}

double fromFloat16(const uint8_t* from) {
  const auto bits = load<uint16_t>(from);
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 ? -magnitude : magnitude;
}

int64_t fromMilliseconds(const uint8_t* from) {
  int64_t microseconds = 0;
  require(!__builtin_mul_overflow(load<int64_t>(from), 1000, &microseconds), "a timestamp is out of range");
  return microseconds;
}

// Nanoseconds into the day, then the Julian day.
Int128 fromInt96(const uint8_t* from) {
  constexpr int64_t kJulianDayOfEpoch = 2'440'588;
  constexpr Int128 kNanosecondsPerDay = 86'400'000'000'000;
  const Int128 nanoseconds =
      (load<int32_t>(from + 8) - kJulianDayOfEpoch) * kNanosecondsPerDay + load<int64_t>(from);
  // Spark counts microseconds from Julian day 0 in 64 bits, which wrap for its latest dates. Wrapping
  // back restores them, and keeps every other value within the range of a timestamp.
  const auto microseconds = static_cast<int64_t>(nanoseconds / 1000);
  return (Int128{microseconds} * 1000 + nanoseconds % 1000) * 1000;
}

void convertInt96(ZoneId zone, const uint8_t* stored, size_t width, const Wanted& wanted, void* out) {
  if (zone == kUtcZone) return convertEach<Int128>(stored, width, wanted, out, fromInt96);
  convertEach<Int128>(stored, width, wanted, out, [zone](const uint8_t* from) {
    return ZonedTimestamp{Timestamp::fromPicos(fromInt96(from)), zone}.clock().toPicos();
  });
}

int64_t picosPerUnit(const Type& type) { return static_cast<int64_t>(kPowersOfTen[12 - type.precision()]); }

void convertInstants(const Type& type, const uint8_t* stored, const Wanted& wanted, void* out) {
  convertEach<Int128>(stored, 8, wanted, out, [unit = picosPerUnit(type)](const uint8_t* from) {
    constexpr Int128 kLimit = (Int128{1} << 51) * kPicosPerMilli;
    const Int128 picos = Int128{load<int64_t>(from)} * unit;
    require(picos >= -kLimit && picos < kLimit, "a timestamp is out of range");
    return picos << kZoneBits | kUtcZone;
  });
}

void convertTimes(const Type& type, const uint8_t* stored, size_t width, const Wanted& wanted, void* out) {
  const int64_t unit = picosPerUnit(type);
  convertEach<int64_t>(stored, width, wanted, out, [=, day = kPicosPerDay / unit](const uint8_t* from) {
    const int64_t time = width == 4 ? load<int32_t>(from) : load<int64_t>(from);
    require(time >= 0 && time < day, "a time of day is out of range");
    return time * unit;
  });
}

// Two's complement in any number of bytes.
template <typename T>
T fromBigEndian(const uint8_t* from, size_t width) {
  if (width == 0) return 0;
  const size_t excess = width > sizeof(T) ? width - sizeof(T) : 0;
  const uint8_t* kept = from + excess;
  T value = __builtin_bswap64(load<uint64_t>(kept));
  if constexpr (sizeof(T) > 8) value = value << 64 | __builtin_bswap64(load<uint64_t>(kept + 8));
  for (size_t i = 0; i < excess; ++i) {
    require(from[i] == (value < 0 ? 0xFF : 0), "a decimal has more digits than its type");
  }
  return value >> 8 * (sizeof(T) - (width - excess));
}

template <typename T>
void convertDecimals(const uint8_t* stored, size_t width, const Wanted& wanted, void* out) {
  convertEach<T>(stored, width, wanted, out,
                 [width](const uint8_t* from) { return fromBigEndian<T>(from, width); });
}

void convertSmallIntegers(const Type& type, const uint8_t* stored, const Wanted& wanted, void* out) {
  cast<int32_t, int64_t>(stored, wanted, out);
  const int64_t limit = type.is(TypeKind::kTinyint) ? 128 : 32768;
  const IntegerRange range = rangeOf(static_cast<int64_t*>(out), wanted.count);
  require(range.min >= -limit && range.max < limit, "an integer does not fit its type");
}

void convertNumbers(const FileColumn& column, const uint8_t* stored, size_t width, const Wanted& wanted,
                    void* out) {
  switch (column.conversion) {
    case Conversion::kSame:
      if (width == 1) return cast<uint8_t, uint8_t>(stored, wanted, out);
      return cast<int64_t, int64_t>(stored, wanted, out);
    case Conversion::kInt32:
      return cast<int32_t, int64_t>(stored, wanted, out);
    case Conversion::kSmallInteger:
      return convertSmallIntegers(column.type, stored, wanted, out);
    case Conversion::kUnsigned32:
      return cast<uint32_t, int64_t>(stored, wanted, out);
    case Conversion::kUnsigned64:
      return cast<uint64_t, Int128>(stored, wanted, out);
    case Conversion::kFloat:
      return cast<float, double>(stored, wanted, out);
    case Conversion::kFloat16:
      return convertEach<double>(stored, width, wanted, out, fromFloat16);
    case Conversion::kMilliseconds:
      return convertEach<int64_t>(stored, width, wanted, out, fromMilliseconds);
    case Conversion::kNanoseconds:
      return convertEach<Int128>(stored, width, wanted, out,
                                 [](const uint8_t* from) { return Int128{load<int64_t>(from)} * 1000; });
    case Conversion::kInstant:
      return convertInstants(column.type, stored, wanted, out);
    case Conversion::kTime:
      return convertTimes(column.type, stored, width, wanted, out);
    case Conversion::kInt96:
      return convertInt96(column.int96Zone, stored, width, wanted, out);
    case Conversion::kUuid:
      return convertEach<Int128>(stored, width, wanted, out, [](const uint8_t* from) {
        return fromBigEndian<Int128>(from, sizeof(Int128)) ^ kUuidBias;
      });
    case Conversion::kNothing:
      return require(false, "a column that is always NULL has a value");
    case Conversion::kBigEndian:
      if (column.type.physical() == Physical::kInt64)
        return convertDecimals<int64_t>(stored, width, wanted, out);
      return convertDecimals<Int128>(stored, width, wanted, out);
    case Conversion::kString:
      bug("a string is converted as a number");
  }
}

}  // namespace

ValueSink::ValueSink(const FileColumn& column, uint32_t capacity)
    : column_(column), vector_(Vector::flat(column.type, capacity)), width_(widthOf(vector_->physical())) {}

uint8_t* ValueSink::extendBytes(uint32_t count) {
  return vector_->mutableValues<uint8_t>() + std::exchange(size_, size_ + count) * width_;
}

void ValueSink::append(const uint8_t* stored, uint32_t width, const Wanted& wanted) {
  void* out = extendBytes(wanted.count);
  if (column_.conversion != Conversion::kString) return convertNumbers(column_, stored, width, wanted, out);
  convertEach<StringView>(stored, width, wanted, out, [&](const uint8_t* from) {
    return strings_.add(StringView::fromPadded(reinterpret_cast<const char*>(from), width));
  });
}

void ValueSink::appendFromDictionary(const VectorPtr& dictionary, Rows codes) {
  gather(dictionary->values<void>(), width_, codes, extendBytes(codes.size()));
  if (column_.conversion == Conversion::kString) retain(dictionary);
}

MutableVectorPtr ValueSink::finish() {
  vector_->retain(strings_.blocks());
  return std::move(vector_);
}

std::optional<Value> toValue(const FileColumn& column, Bytes stored) {
  if (column.conversion == Conversion::kString) {
    return Value::ofString(column.type, std::string(stored.begin(), stored.end()));
  }
  if (stored.empty() || (column.storedWidth > 0 && stored.size() != column.storedWidth)) return std::nullopt;
  alignas(Int128) uint8_t converted[sizeof(Int128) + kBufferPadding];
  try {
    convertNumbers(column, stored.data(), stored.size(), {nullptr, 0, 1}, converted);
  } catch (const Error&) {
    return std::nullopt;
  }
  switch (column.type.physical()) {
    case Physical::kBool:
      return Value::boolean(converted[0] != 0);
    case Physical::kInt64:
      return Value::ofInteger(column.type, load<int64_t>(converted));
    case Physical::kInt128:
      return Value::ofInteger(column.type, load<Int128>(converted));
    default:
      return Value::ofDouble(column.type, load<double>(converted));
  }
}

}  // namespace rubato::parquet
