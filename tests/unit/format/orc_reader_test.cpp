#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <bit>
#include <cmath>
#include <filesystem>
#include <random>

#include "format/file_format.h"
#include "format/orc/integer_decoder.h"
#include "orc_oracle.h"

namespace rubato::orc_test {
namespace {

class MemoryFile final : public InputFile {
 public:
  explicit MemoryFile(std::string bytes) : bytes_(std::move(bytes)) {}

  const std::string& path() const override { return path_; }
  uint64_t size() const override { return bytes_.size(); }
  void read(uint64_t offset, size_t bytes, void* out) const override {
    invariant(offset <= size() && bytes <= size() - offset, "a read outside the file");
    bytes_.copy(static_cast<char*>(out), bytes, offset);
    bytesRead_ += bytes;
  }
  uint64_t bytesRead() const { return bytesRead_; }

 private:
  std::string path_ = "memory";
  std::string bytes_;
  mutable uint64_t bytesRead_ = 0;
};

Cell cellOf(const Vector& vector, uint32_t row) {
  if (vector.isNull(row)) return {};
  switch (vector.physical()) {
    case Physical::kBool:
      return {false, vector.at<uint8_t>(row)};
    case Physical::kInt128:
      return {false, vector.at<Int128>(row)};
    case Physical::kString:
      return {false, 0, std::string(vector.at<StringView>(row).view())};
    default:
      return {false, vector.at<int64_t>(row)};
  }
}

// One call of a column reader.
struct Piece {
  std::vector<uint64_t> rows;
  VectorPtr values;
};

// Reads stretches of every density, with gaps of every size between them; or, given no generator, all rows.
std::vector<Piece> readPieces(const FileFooter& footer, const InputFile& file, size_t group, size_t column,
                              std::mt19937_64* random) {
  const std::unique_ptr<GroupReader> stripe = footer.openGroup(group, file);
  const std::unique_ptr<ColumnReader> reader = stripe->column({column, footer.columns()[column].type});
  const auto draw = [&](std::initializer_list<uint64_t> limits) {
    return random ? (*random)() % limits.begin()[(*random)() % limits.size()] : 0;
  };
  std::vector<Piece> pieces;
  const uint64_t end = footer.groupRows(group);
  for (uint64_t first = draw({1, 700}); first < end; first += draw({1, 1, 20, 1200})) {
    const uint64_t size = std::min(end - first, random ? 1 + draw({8, 600, 1500}) : kBatchRows);
    const uint64_t sparseness = 1 + draw({1, 4, 20, 200});
    PodVector<uint32_t> offsets;
    Piece piece;
    for (uint32_t i = 0; i < size; ++i) {
      if (sparseness > 1 && (*random)() % sparseness != 0) continue;
      offsets.push_back(i);
      piece.rows.push_back(first + i);
    }
    if (!offsets.empty()) {
      piece.values = reader->read(first, sparseness > 1 ? offsets.data() : nullptr, offsets.size());
      pieces.push_back(std::move(piece));
    }
    first += size;
  }
  return pieces;
}

bool allows(const ValueSummary& summary, const Value& value) {
  if (value.isNull()) return summary.mayHaveNulls;
  if (value.type().isFloating() && std::isnan(value.asDouble())) return summary.mayHaveValues;
  return summary.mayHaveValues && (!summary.min || summary.min->compare(value) <= 0) &&
         (!summary.max || summary.max->compare(value) >= 0);
}

void expectSoundStatistics(const FileFooter& footer, const InputFile& file, size_t group, size_t column) {
  const ValueSummary summary = footer.groupSummary(group, column);
  const std::vector<Zone> zones = footer.openGroup(group, file)->zones(column);
  for (const Piece& piece : readPieces(footer, file, group, column, nullptr)) {
    for (uint32_t i = 0; i < piece.rows.size(); ++i) {
      const Value value = piece.values->valueAt(i);
      ASSERT_TRUE(allows(summary, value) &&
                  (zones.empty() || allows(zones[piece.rows[i] / zones[0].rows].values, value)))
          << "row " << piece.rows[i];
    }
  }
}

// Vectors are compared after their readers are gone, since they have to outlive them.
void expectRows(const std::vector<Piece>& pieces, const Cell* expected) {
  for (const Piece& piece : pieces) {
    ASSERT_EQ(piece.values->size(), piece.rows.size());
    for (uint32_t i = 0; i < piece.rows.size(); ++i) {
      if (cellOf(*piece.values, i) != expected[piece.rows[i]]) FAIL() << "row " << piece.rows[i];
    }
  }
}

void expectSameAsLiborc(const std::string& bytes, uint64_t seed) {
  const std::vector<std::vector<Cell>> expected = readWithLiborc(bytes);
  const MemoryFile file(bytes);
  const FileFooterPtr footer = readOrcFooter(file);
  ASSERT_EQ(footer->columns().size(), expected.size());
  std::mt19937_64 random(seed);
  for (size_t column = 0; column < expected.size(); ++column) {
    if (footer->columns()[column].type.isNested()) continue;
    SCOPED_TRACE(footer->columns()[column].name);
    uint64_t first = 0;
    for (size_t group = 0; group < footer->groupCount(); first += footer->groupRows(group++)) {
      expectSoundStatistics(*footer, file, group, column);
      expectRows(readPieces(*footer, file, group, column, nullptr), &expected[column][first]);
      for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        expectRows(readPieces(*footer, file, group, column, &random), &expected[column][first]);
      }
      hwy::SetSupportedTargetsForTest(0);
    }
    EXPECT_EQ(first, expected[column].size());
  }
}

FileOptions randomOptions(uint64_t seed) {
  constexpr int kCompressions[] = {0, 1, 2, 4, 5};
  constexpr uint64_t kBlockSizes[] = {64, 1024, 65536};
  constexpr uint64_t kStrides[] = {0, 100, 1000, 333};
  constexpr const char* kZones[] = {"GMT", "Asia/Tokyo", "Etc/GMT+8"};
  std::mt19937_64 random(seed);
  return {.seed = seed,
          .compression = kCompressions[seed % 5],
          .blockSize = kBlockSizes[random() % 3],
          .stride = kStrides[random() % 4],
          .rleV1 = random() % 4 == 0,
          .dictionaries = random() % 2 == 0,
          .smallStripes = random() % 4 == 0,
          .timeZone = kZones[random() % 3]};
}

TEST(OrcReader, AgreesWithLiborcOnRandomFiles) {
  for (uint64_t seed = 0; seed < 15; ++seed) {
    SCOPED_TRACE(seed);
    expectSameAsLiborc(writeRandomFile(randomOptions(seed)), seed);
  }
}

TEST(OrcReader, AgreesWithLiborcAcrossLargeChunks) {
  for (const int compression : {0, 1}) {
    expectSameAsLiborc(
        writeRandomFile({.rows = 12000, .compression = compression, .blockSize = 65536, .stride = 10000}), 1);
  }
}

TEST(OrcReader, AgreesWithLiborcOnPublicFiles) {
  const std::filesystem::path folder = "../shared/formats/orc";
  if (!exists(folder)) GTEST_SKIP() << folder << " is absent";
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    SCOPED_TRACE(entry.path());
    const InputFilePtr file = openLocalFile(entry.path());
    std::string bytes(file->size(), '\0');
    file->read(0, bytes.size(), bytes.data());
    expectSameAsLiborc(bytes, 1);
  }
}

TEST(OrcReader, SeeksPastChunksWithoutReadingThem) {
  std::vector<double> values(400'000);
  for (size_t i = 0; i < values.size(); ++i) values[i] = std::sqrt(i);
  const MemoryFile file(writeFile(values, 10'000));
  const FileFooterPtr footer = readOrcFooter(file);
  const auto stripe = footer->openGroup(0, file);
  EXPECT_EQ(stripe->column({0, Type::doublePrecision()})->read(390'001, nullptr, 1)->at<double>(0),
            values[390'001]);
  EXPECT_LT(file.bytesRead(), file.size() / 10);
}

// Trino's writer packs repeated values, which liborc's never does.
TEST(OrcReader, SeesEqualValuesInPackedRuns) {
  // Runs of four-bit values: 5 5 5, then 5 5 6.
  const MemoryFile file("\x46\x02\x55\x50\x46\x02\x55\x60");
  orc::StreamSource source{file};
  orc::IntegerDecoder decoder({source, {0, file.size()}}, orc::RleVersion::kV2, orc::Sign::kUnsigned);
  EXPECT_EQ(decoder.skipEqual(4, 6), 0U);
  EXPECT_EQ(decoder.skipEqual(5, 2), 2U);
  EXPECT_EQ(decoder.skipEqual(5, 4), 1U);
  PodVector<uint32_t> rest(3);
  decoder.read(orc::Selection::all(3), rest.data());
  EXPECT_EQ(std::vector(rest.begin(), rest.end()), (std::vector<uint32_t>{5, 5, 6}));
}

TEST(OrcStatistics, GiveBoundsForStripesAndRowGroups) {
  const MemoryFile file(writeFile(std::vector<std::string>{"b", "z", "é", "a"}, 2));
  const FileFooterPtr footer = readOrcFooter(file);
  const ValueSummary summary = footer->groupSummary(0, 0);
  EXPECT_EQ(summary.min, Value::varchar("a"));
  EXPECT_EQ(summary.max, Value::varchar("é"));
  EXPECT_FALSE(summary.mayHaveNulls);
  EXPECT_EQ(footer->openGroup(0, file)->zones(0).at(0).values.max, Value::varchar("z"));
}

TEST(OrcStatistics, AreNotMisledByNan) {
  expectSameAsLiborc(writeFile(std::vector<double>{1, 2, NAN, 9, 3, NAN}, 2), 1);
  expectSameAsLiborc(writeFile(std::vector<double>{NAN, 2, 3, 4}, 2), 1);
}

// Returns the message of the error, if there is one. Damage may also go unnoticed, as ORC has no checksums.
std::optional<std::string> errorOf(const std::string& bytes, uint64_t seed = 0) {
  const MemoryScope scope(MemoryPool::make("test", MemoryPool::process(), 64 << 20));
  const MemoryFile file(bytes);
  std::mt19937_64 random(seed);
  try {
    const FileFooterPtr footer = readOrcFooter(file);
    for (size_t group = 0; group < footer->groupCount(); ++group) {
      for (size_t column = 0; column < footer->columns().size(); ++column) {
        footer->groupSummary(group, column);
        footer->openGroup(group, file)->zones(column);
        for (const Piece& piece : readPieces(*footer, file, group, column, &random)) {
          cellOf(*piece.values, piece.values->size() - 1);
        }
      }
    }
    return {};
  } catch (const Error& error) {
    EXPECT_TRUE(error.code() == ErrorCode::kHiveBadData ||
                error.code() == ErrorCode::kHiveUnsupportedFormat || error.code() == ErrorCode::kNotSupported)
        << error.what();
    return error.message();
  }
}

TEST(OrcDamage, NamesTheCause) {
  const std::string good = writeRandomFile({.rows = 10});
  EXPECT_EQ(errorOf(""), "Malformed ORC file: it is empty");
  EXPECT_EQ(errorOf("a,b\n1,2\n"), "Not an ORC file");
  EXPECT_EQ(errorOf(good.substr(0, good.size() - 1)),
            "Malformed ORC file: it does not end with a postscript, so it may have been cut off");
}

TEST(OrcDamage, EveryCutIsNoticed) {
  const std::string good = writeRandomFile({.rows = 10, .compression = 1});
  for (size_t size = 0; size < good.size(); ++size) EXPECT_TRUE(errorOf(good.substr(0, size))) << size;
}

TEST(OrcDamage, ChangedBytesGiveAnErrorOrRows) {
  int noticed = 0;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    FileOptions options = randomOptions(seed);
    options.rows = 400;
    options.compression = seed % 2 ? options.compression : 0;
    const std::string good = writeRandomFile(options);
    std::mt19937_64 random(seed);
    for (int trial = 0; trial < 150; ++trial) {
      std::string bytes = good;
      // Half the trials aim at the metadata.
      const size_t reach = trial % 2 ? bytes.size() : std::min<size_t>(bytes.size(), 1500);
      for (int i = 0; i <= trial % 3; ++i)
        bytes[bytes.size() - 1 - random() % reach] = static_cast<char>(random());
      noticed += errorOf(bytes, random()).has_value();
    }
  }
  EXPECT_GT(noticed, 300);
}

}  // namespace
}  // namespace rubato::orc_test
