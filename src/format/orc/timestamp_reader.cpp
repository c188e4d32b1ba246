#include <absl/time/time.h>

#include <cctype>

#include "format/orc/value_reader.h"
#include "type/calendar.h"

namespace rubato::orc {
namespace {

// Java names a zone without rules "GMT+05:30".
std::optional<absl::TimeZone> parseFixedZone(const std::string& name) {
  absl::Time midnight;
  if (!absl::ParseTime("GMT%Ez", name, &midnight, nullptr)) return {};
  const int64_t offset = -absl::ToUnixSeconds(midnight);
  if (std::abs(offset) > kMillisPerDay / kMillisPerSecond) return {};
  return absl::FixedTimeZone(static_cast<int>(offset));
}

absl::TimeZone loadZone(const std::string& name) {
  if (isUtc(name)) return absl::UTCTimeZone();
  if (const std::optional<absl::TimeZone> fixed = parseFixedZone(name)) return *fixed;
  // The name becomes part of a path.
  const bool isName =
      name.size() < 64 &&
      std::ranges::all_of(
          name,
          [](unsigned char c) { return std::isalnum(c) || c == '/' || c == '_' || c == '-' || c == '+'; });
  if (!isName) damaged("a stripe's time zone is not a valid name");
  absl::TimeZone zone;
  for (const char* folder : {RUBATO_ZONEINFO "/", "/usr/share/zoneinfo/"}) {
    if (absl::LoadTimeZone(folder + name, &zone)) return zone;
  }
  fail(ErrorCode::kHiveBadData, "The ORC file was written in an unknown time zone: {}", name);
}

// The low three bits say how many trailing zeros were dropped.
int64_t decodeNanos(int64_t stored) {
  constexpr int64_t kFactors[] = {1, 100, 1000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};
  constexpr int64_t kNanosPerSecond = 1'000'000'000;
  const Int128 nanos = Int128{stored >> 3} * kFactors[stored & 7];
  if (nanos <= -kNanosPerSecond || nanos >= kNanosPerSecond)
    damaged("a timestamp's fraction is out of range");
  return static_cast<int64_t>(nanos);
}

// Seconds count from the start of 2015 in the writer's time zone. The value is what its clock showed.
class TimestampReader final : public FlatValueReader {
 public:
  TimestampReader(const StripeColumn& column, const std::string& timeZone)
      : FlatValueReader(column.type),
        secondDecoder_(column.integers(StreamKind::kData, Sign::kSigned)),
        nanoDecoder_(column.integers(StreamKind::kSecondary, Sign::kUnsigned)),
        zone_(loadZone(timeZone)),
        inUtc_(isUtc(timeZone)),
        epoch_(absl::ToUnixSeconds(absl::FromCivil(absl::CivilYear(2015), zone_))) {}

  void seek(SeekPositions& positions) override {
    secondDecoder_.seek(positions);
    nanoDecoder_.seek(positions);
  }

  void skip(uint64_t count) override {
    secondDecoder_.skip(count);
    nanoDecoder_.skip(count);
  }

 private:
  void decode(const Selection& selection, Vector& out) override {
    secondDecoder_.read(selection, seconds_.resize(selection.count));
    nanoDecoder_.read(selection, nanos_.resize(selection.count));
    auto* values = out.mutableValues<Int128>();
    for (uint32_t i = 0; i < selection.count; ++i) values[i] = toPicos(seconds_[i], decodeNanos(nanos_[i]));
  }

  Int128 toPicos(int64_t stored, int64_t nanos) const {
    // The result has to fit 64 bits as microseconds.
    constexpr int64_t kMaxSeconds = 9'220'000'000'000;
    constexpr int64_t kNanosPerMilli = 1'000'000;
    if (stored < -kMaxSeconds || stored > kMaxSeconds) damaged("a timestamp is out of range");
    int64_t seconds = stored + epoch_;
    // Writers divide milliseconds by 1000, which before 1970 rounds up.
    if (seconds < 0 && nanos >= kNanosPerMilli) --seconds;
    if (!inUtc_) seconds += zone_.At(absl::FromUnixSeconds(seconds)).offset;
    return Timestamp{seconds * kMicrosPerSecond}.toPicos() + nanos * 1000;
  }

  IntegerDecoder secondDecoder_;
  IntegerDecoder nanoDecoder_;
  absl::TimeZone zone_;
  bool inUtc_;
  int64_t epoch_;
  PodVector<int64_t> seconds_;
  PodVector<int64_t> nanos_;
};

}  // namespace

bool isUtc(std::string_view timeZone) {
  return timeZone.empty() || timeZone == "UTC" || timeZone == "GMT" || timeZone == "Etc/UTC";
}

ValueReaderPtr makeTimestampReader(const StripeColumn& column, const std::string& writerTimeZone) {
  return std::make_unique<TimestampReader>(column, writerTimeZone);
}

}  // namespace rubato::orc
