#include <gtest/gtest.h>

#include <cmath>

#include "format/parquet/statistics.h"

namespace rubato::parquet {
namespace {

const FileMetadata kModernFile{.typeOrdered = {true}};
const FileColumn kText{.type = Type::varchar(), .conversion = Conversion::kString, .optional = true};
const FileColumn kDouble{.type = Type::doublePrecision(), .storedWidth = 8, .optional = true};

Bytes bytesOf(std::string_view text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }
Bytes bytesOf(const double& value) { return {reinterpret_cast<const uint8_t*>(&value), sizeof value}; }

template <typename T>
ValueSummary between(const FileColumn& column, const T& min, const T& max, Statistics statistics = {},
                     const FileMetadata& file = kModernFile) {
  statistics.min = bytesOf(min);
  statistics.max = bytesOf(max);
  return summarize(file, column, statistics, 10);
}

TEST(ParquetStatistics, IgnoresBoundsThatCannotBeRight) {
  EXPECT_EQ(between(kDouble, 1.0, 2.0).max, Value::ofDouble(kDouble.type, 2));
  EXPECT_FALSE(between<double>(kDouble, NAN, 2).max);
  EXPECT_FALSE(between<double>(kDouble, 2, NAN).min);
  EXPECT_FALSE(between(kDouble, 2.0, 1.0).min);
  EXPECT_FALSE(between(kDouble, "short", "value").min);
}

TEST(ParquetStatistics, IgnoresTextInSignedOrUnstatedOrder) {
  EXPECT_FALSE(between(kText, "a", "z", {.legacyOrder = true}).max);
  EXPECT_FALSE(between(kText, "a", "z", {}, {}).max);
  EXPECT_TRUE(between(kDouble, 1.0, 2.0, {.legacyOrder = true}, {}).max);
}

TEST(ParquetStatistics, AllowsForAMaximumThatWasCutShort) {
  EXPECT_EQ(between(kText, "aa", "mm").max, Value::varchar("mn"));
  EXPECT_EQ(between(kText, "aa", "m\xFF").max, Value::varchar("n"));
  EXPECT_FALSE(between(kText, "", "").max);
  EXPECT_EQ(between(kText, "aa", "mm", {.maxIsExact = true}).max, Value::varchar("mm"));
}

TEST(ParquetStatistics, BelievesOnlyAPlausibleCountOfNulls) {
  EXPECT_TRUE(summarize(kModernFile, kText, {}, 10).mayHaveNulls);
  EXPECT_FALSE(summarize(kModernFile, kText, {.nullCount = 0}, 10).mayHaveNulls);
  EXPECT_FALSE(summarize(kModernFile, kText, {.nullCount = 10}, 10).mayHaveValues);
  EXPECT_TRUE(summarize(kModernFile, kText, {.nullCount = 11}, 10).mayHaveValues);
  EXPECT_TRUE(between(kText, "a", "b", {.nullCount = 10}).mayHaveValues);
}

}  // namespace
}  // namespace rubato::parquet
