#include <cmath>
#include <filesystem>
#include <random>

#include "every_target.h"
#include "format/file_format.h"
#include "parquet_library.h"

namespace rubato::parquet {
namespace {

using Random = std::mt19937_64;
using Kind = Annotation::Kind;
using enum StoredType;

class FileInMemory final : public InputFile {
 public:
  explicit FileInMemory(std::string bytes) : bytes_(std::move(bytes)) {}

  const std::string& path() const override { return path_; }
  uint64_t size() const override { return bytes_.size(); }
  void read(uint64_t offset, size_t bytes, void* out) const override {
    invariant(offset <= size() && bytes <= size() - offset, "a read outside the file");
    std::memcpy(out, bytes_.data() + offset, bytes);
    bytesRead_ += bytes;
  }
  uint64_t bytesRead() const { return bytesRead_; }

 private:
  std::string path_ = "memory";
  std::string bytes_;
  mutable uint64_t bytesRead_ = 0;
};

template <typename T>
std::string bytesOf(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename T>
T as(const std::string& cell, size_t offset = 0) {
  return load<T>(reinterpret_cast<const uint8_t*>(cell.data()) + offset);
}

double fromHalf(uint16_t bits) {
  const float scaled = std::bit_cast<float>(uint32_t{bits & 0x7FFFU} << 13) * 0x1p112F;
  const double magnitude = scaled < 65536 ? scaled : scaled == 65536 ? INFINITY : NAN;
  return bits >> 15 ? -magnitude : magnitude;
}

Int128 integerOf(const Type& type, StoredType stored, const std::string& cell) {
  if (stored == kBoolean) return cell[0];
  if (stored == kInt32) return type.is(TypeKind::kBigint) ? Int128{as<uint32_t>(cell)} : as<int32_t>(cell);
  if (stored == kInt96) {
    return ((Int128{as<int32_t>(cell, 8)} - 2'440'588) * 86'400'000'000'000 + as<int64_t>(cell)) * 1000;
  }
  if (stored == kInt64) {
    if (type == Type::decimal(20, 0)) return as<uint64_t>(cell);
    return Int128{as<int64_t>(cell)} * (type == Type::timestamp(3) || type == Type::timestamp(9) ? 1000 : 1);
  }
  Int128 value = cell[0] & 0x80 ? -1 : 0;
  for (const char byte : cell) value = value * 256 + static_cast<uint8_t>(byte);
  return value;
}

Value valueOf(const Type& type, StoredType stored, const Cell& cell) {
  if (!cell) return Value::null(type);
  if (type.physical() == Physical::kString) return Value::ofString(type, *cell);
  if (!type.isFloating()) return Value::ofInteger(type, integerOf(type, stored, *cell));
  if (stored == kFixedBytes) return Value::ofDouble(type, fromHalf(as<uint16_t>(*cell)));
  return Value::ofDouble(type, stored == kFloat ? as<float>(*cell) : as<double>(*cell));
}

struct Shape {
  Type type;
  StoredType stored;
  Annotation annotation;
  int32_t fixedLength = -1;
  // At most this many bits of a number are random, and the rest are its sign.
  int bits = 64;
};

const std::vector<Shape>& shapes() {
  static const std::vector<Shape> all = {
      {Type::boolean(), kBoolean},
      {Type::tinyint(), kInt32, {Kind::kSigned, 8}, -1, 8},
      {Type::smallint(), kInt32, {Kind::kSigned, 16}, -1, 16},
      {Type::integer(), kInt32},
      {Type::bigint(), kInt32, {Kind::kUnsigned, 32}},
      {Type::date(), kInt32, {Kind::kDate}},
      {Type::decimal(9, 2), kInt32, {Kind::kDecimal, 9, 2}, -1, 29},
      {Type::bigint(), kInt64},
      {Type::decimal(20, 0), kInt64, {Kind::kUnsigned, 64}},
      {Type::decimal(18, 4), kInt64, {Kind::kDecimal, 18, 4}, -1, 59},
      {Type::timestamp(3), kInt64, {Kind::kTimestamp, 3}, -1, 50},
      {Type::timestamp(6), kInt64, {Kind::kTimestamp, 6}},
      {Type::timestamp(9), kInt64, {Kind::kTimestamp, 9}},
      {Type::timestamp(9), kInt96},
      {Type::real(), kFloat},
      {Type::doublePrecision(), kDouble},
      {Type::varchar(), kByteArray, {Kind::kText}},
      {Type::varbinary(), kByteArray},
      {Type::decimal(17, 1), kByteArray, {Kind::kDecimal, 17, 1}, -1, 54},
      {Type::decimal(38, 9), kByteArray, {Kind::kDecimal, 38, 9}, -1, 120},
      {Type::varbinary(), kFixedBytes, {}, 3},
      {Type::varbinary(), kFixedBytes, {}, 21},
      {Type::decimal(11, 2), kFixedBytes, {Kind::kDecimal, 11, 2}, 5, 36},
      {Type::decimal(11, 2), kFixedBytes, {Kind::kDecimal, 11, 2}, 16, 36},
      {Type::decimal(25, 5), kFixedBytes, {Kind::kDecimal, 25, 5}, 11, 80},
      {Type::real(), kFixedBytes, {Kind::kFloat16}, 2},
  };
  return all;
}

// The same seed gives the same value.
std::string makeCell(const Shape& shape, int bits, uint64_t seed) {
  const UInt128 noise = (seed + 1) * (UInt128{0x9E3779B97F4A7C15} << 64 | 0xD1B54A32D192ED03);
  const Int128 number = static_cast<Int128>(noise) >> (128 - bits);
  if (shape.stored == kBoolean) return bytesOf<uint8_t>(seed % 2);
  if (shape.stored == kInt32 || shape.stored == kFloat) return bytesOf<int32_t>(number);
  if (shape.stored == kInt64 || shape.stored == kDouble) return bytesOf<int64_t>(number);
  if (shape.stored == kInt96)
    return bytesOf<int64_t>(noise % 86'400'000'000'000) + bytesOf<int32_t>(noise % 5'000'000);
  if (shape.annotation.kind == Kind::kDecimal) {
    const std::string bytes =
        bytesOf(number).substr(0, shape.fixedLength > 0 ? shape.fixedLength : bits / 8 + 1);
    return {bytes.rbegin(), bytes.rend()};
  }
  const std::string text = std::string(seed % 20, 'p') + bytesOf(noise) + bytesOf(number);
  return text.substr(0, shape.fixedLength > 0 ? shape.fixedLength : noise % 31);
}

// Stretches of few or many distinct values, in runs or not, with no, some or only NULLs.
ColumnToWrite makeColumn(const Shape& shape, size_t rows, Random& random) {
  ColumnToWrite column{shape.stored, shape.fixedLength, shape.annotation, random() % 4 != 0};
  const bool hasNulls = column.optional && random() % 3 != 0;
  while (column.cells.size() < rows) {
    const uint64_t distinct = uint64_t{1} << random() % 14;
    const uint64_t runLength = random() % 3 ? 1 : 25;
    const uint64_t nullTenths = hasNulls ? std::array{0, 1, 5, 10}[random() % 4] : 0;
    const int bits = random() % 2 ? shape.bits : static_cast<int>(1 + random() % shape.bits);
    uint64_t seed = 0;
    for (size_t left = 1 + random() % rows; left > 0 && column.cells.size() < rows; --left) {
      if (random() % runLength == 0) seed = random() % distinct;
      column.cells.push_back(random() % 10 < nullTenths ? Cell() : makeCell(shape, bits, seed));
    }
  }
  return column;
}

std::vector<ValueEncoding> encodingsOf(StoredType stored) {
  using enum ValueEncoding;
  if (stored == kBoolean) return {kPlain, kRle};
  if (stored == kInt32 || stored == kInt64) return {kPlain, kDeltaBinaryPacked, kByteStreamSplit};
  if (stored == kInt96) return {kPlain};
  if (stored == kByteArray) return {kPlain, kDeltaLengthByteArray, kDeltaByteArray};
  if (stored == kFixedBytes) return {kPlain, kDeltaByteArray, kByteStreamSplit};
  return {kPlain, kByteStreamSplit};
}

// Calls visit(shape, column, file) for each shape with no, a small and a large dictionary, and in each
// encoding, with the other options drawn at random.
template <typename Visit>
void forEachFile(Random& random, size_t maxRows, Visit visit) {
  using enum Compression;
  for (const Shape& shape : shapes()) {
    std::vector<WriteOptions> choices = {{.dictionaryBytes = 300}, {.dictionaryBytes = 1 << 20}};
    for (const ValueEncoding encoding : encodingsOf(shape.stored)) choices.push_back({encoding});
    for (WriteOptions& options : choices) {
      options.compression = std::array{kNone, kNone,   kSnappy, kSnappy, kSnappy,
                                       kGzip, kBrotli, kLz4,    kZstd,   kLz4Raw}[random() % 10];
      options.version2 = random() % 2;
      options.statistics = random() % 4 != 0;
      options.pageRows = static_cast<int64_t>(maxRows >> random() % 6);
      options.groupRows = maxRows >> random() % 2;
      SCOPED_TRACE(fmt::format("{} in encoding {}, dictionary {}", shape.type,
                               static_cast<int>(options.encoding), options.dictionaryBytes));
      const ColumnToWrite column = makeColumn(shape, 1 + random() % maxRows, random);
      visit(shape, column, writeWithLibrary(column, options));
    }
  }
}

struct Piece {
  std::vector<uint64_t> rows;
  VectorPtr vector;
};

// Reads all of a group or, with `random`, batches and rows here and there. The reader is gone on return.
std::vector<Piece> readGroup(const FileFooter& footer, const InputFile& file, size_t group, size_t column,
                             Random* random) {
  const auto draw = [&](uint64_t below) { return random ? (*random)() % below : 0; };
  const auto groupReader = footer.openGroup(group, file);
  const auto reader = groupReader->column({column, footer.columns()[column].type});
  std::vector<Piece> pieces;
  for (uint64_t first = 0, size = 0; first < footer.groupRows(group);
       first += size + (draw(4) == 1 ? draw(1500) : 0)) {
    size = std::min((2500 - draw(2499)) / (1 + draw(2)), footer.groupRows(group) - first);
    const uint64_t maxGap = std::array{1, 1, 2, 10, 200}[draw(5)];
    const bool hasHoles = draw(2);
    std::vector<uint32_t> rows;
    for (uint32_t row = draw(maxGap); row < size; row += 1 + draw(maxGap)) {
      if (!hasHoles || draw(60) != 0) rows.push_back(row);
    }
    if (rows.empty()) continue;
    Piece& piece = pieces.emplace_back();
    piece.vector =
        reader->read(first, maxGap > 1 || hasHoles || draw(2) ? rows.data() : nullptr, rows.size());
    for (const uint32_t row : rows) piece.rows.push_back(first + row);
  }
  return pieces;
}

void expectCovered(const ValueSummary& summary, std::span<const Value> values) {
  for (const Value& value : values) {
    ASSERT_TRUE(value.isNull() ? summary.mayHaveNulls : summary.mayHaveValues);
    if (value.isNull() || (value.type().isFloating() && std::isnan(value.asDouble()))) continue;
    ASSERT_TRUE(!summary.min || summary.min->compare(value) <= 0);
    ASSERT_TRUE(!summary.max || summary.max->compare(value) >= 0);
  }
}

void expectValues(const std::vector<Piece>& pieces, std::span<const Value> expected) {
  for (const auto& [rows, vector] : pieces) {
    ASSERT_EQ(vector->size(), rows.size());
    for (uint32_t i = 0; i < rows.size(); ++i) {
      ASSERT_EQ(vector->valueAt(i).compare(expected[rows[i]]), 0) << "row " << rows[i];
    }
  }
}

// Checks the values, and that the statistics of groups and pages allow for them.
void expectColumn(const InputFile& file, size_t column, StoredType stored, const std::vector<Cell>& cells,
                  Random& random) {
  const FileFooterPtr footer = readParquetFooter(file);
  std::vector<Value> values;
  values.reserve(cells.size());
  for (const Cell& cell : cells) values.push_back(valueOf(footer->columns()[column].type, stored, cell));
  std::span<const Value> rest = values;
  for (size_t group = 0; group < footer->groupCount(); ++group) {
    ASSERT_LE(footer->groupRows(group), rest.size());
    const std::span<const Value> expected = rest.first(footer->groupRows(group));
    rest = rest.subspan(expected.size());
    expectCovered(footer->groupSummary(group, column), expected);
    for (const Zone& zone : footer->openGroup(group, file)->zones(column)) {
      expectCovered(zone.values, expected.subspan(zone.firstRow, zone.rows));
    }
    onEveryTarget([&] {
      for (Random* selection : {static_cast<Random*>(nullptr), &random, &random}) {
        expectValues(readGroup(*footer, file, group, column, selection), expected);
      }
    });
  }
  EXPECT_TRUE(rest.empty());
}

TEST(Parquet, ReadsWhatTheLibraryWrites) {
  Random random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  forEachFile(random, 6000, [&](const Shape& shape, const ColumnToWrite& column, const std::string& bytes) {
    const FileInMemory file(bytes);
    ASSERT_EQ(readParquetFooter(file)->columns()[0].type, shape.type);
    expectColumn(file, 0, shape.stored, column.cells, random);
  });
}

TEST(Parquet, ReadsThePublicFilesAsTheLibraryDoes) {
  const std::filesystem::path folder = "../shared/formats/parquet";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << folder << " is absent";
  Random random(2);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const InputFilePtr file = openLocalFile(entry.path());
    std::string bytes(file->size(), 0);
    file->read(0, bytes.size(), bytes.data());
    const std::vector<ColumnSchema> columns = readParquetFooter(*file)->columns();
    for (size_t column = 0; column < columns.size(); ++column) {
      if (columns[column].type.isNested()) continue;
      SCOPED_TRACE(file->path() + " " + columns[column].name);
      ColumnAsRead expected = readWithLibrary(bytes, columns[column].name);
      // Its last value is the year 290000, wrapped around; this is the same day without the wrap.
      if (entry.path().stem() == "int96_from_spark") {
        expected.cells.back() = bytesOf<int64_t>(82'800'000'000'000) + bytesOf<int32_t>(107'641'749);
      }
      expectColumn(*file, column, expected.stored, expected.cells, random);
    }
  }
}

// Returns whether the file was refused.
bool readOrRefuse(const std::string& bytes, Random& random) {
  // The limit turns a huge allocation into an error of another kind.
  const MemoryScope scope(MemoryPool::make("test", MemoryPool::process(), 64 << 20));
  const FileInMemory file(bytes);
  try {
    const FileFooterPtr footer = readParquetFooter(file);
    for (size_t group = 0; group < footer->groupCount(); ++group) {
      footer->groupSummary(group, 0);
      for (const Piece& piece : readGroup(*footer, file, group, 0, random() % 2 ? &random : nullptr)) {
        piece.vector->valueAt(piece.vector->size() - 1);
      }
      footer->openGroup(group, file)->zones(0);
    }
    return false;
  } catch (const Error& error) {
    EXPECT_TRUE(error.code() == ErrorCode::kHiveBadData || error.code() == ErrorCode::kNotSupported)
        << error.what();
    return true;
  }
}

TEST(Parquet, SurvivesDamage) {
  Random random(3);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  forEachFile(random, 400, [&](const Shape&, const ColumnToWrite&, const std::string& intact) {
    EXPECT_TRUE(readOrRefuse(intact.substr(0, random() % intact.size()), random));
    for (int round = 0; round < 100; ++round) {
      std::string bytes = intact;
      // Headers are at the start, and the footer is at the end.
      const size_t distance =
          random() % std::min<size_t>(bytes.size(), round % 3 == 2 ? bytes.size() : 40 << round % 4);
      char& byte = bytes[round % 3 ? distance : bytes.size() - 1 - distance];
      byte = static_cast<char>(round % 2 ? random() : byte ^ 1 << random() % 8);
      readOrRefuse(bytes, random);
    }
  });
}

ColumnToWrite bigints(int64_t rows, int64_t distinct) {
  ColumnToWrite column;
  for (int64_t row = 0; row < rows; ++row) column.cells.emplace_back(bytesOf(row % distinct));
  return column;
}

TEST(Parquet, ReadsOnlyPagesWithWantedRows) {
  const FileInMemory file(writeWithLibrary(bigints(100'000, 100'000), {.pageRows = 10'000}));
  const FileFooterPtr footer = readParquetFooter(file);
  const auto group = footer->openGroup(0, file);
  const std::vector<Zone> zones = group->zones(0);
  ASSERT_EQ(zones.size(), 10U);
  EXPECT_EQ(zones[7].values.min, Value::bigint(70'000));
  EXPECT_EQ(zones[7].values.max, Value::bigint(79'999));
  EXPECT_FALSE(zones[7].values.mayHaveNulls);
  EXPECT_EQ(group->column({0, Type::bigint()})->read(75'000, nullptr, 1)->at<int64_t>(0), 75'000);
  EXPECT_LT(file.bytesRead(), file.size() / 5);
}

TEST(Parquet, KeepsOneDictionaryForAChunk) {
  ColumnToWrite column = bigints(4000, 7);
  column.cells[3500].reset();
  const FileInMemory file(writeWithLibrary(column, {.dictionaryBytes = 1000}));
  const std::vector<Piece> pieces = readGroup(*readParquetFooter(file), file, 0, 0, nullptr);
  for (const Piece& piece : pieces) {
    ASSERT_TRUE(piece.vector->isDictionary());
    EXPECT_EQ(piece.vector->base(), pieces[0].vector->base());
  }
}

TEST(Parquet, RefusesAColumnOfAnUnsupportedTypeOnlyWhenItIsRead) {
  const ColumnToWrite tooLong{kFixedBytes, 20, {Kind::kDecimal, 40, 0}, true, {Cell()}};
  const FileInMemory file(writeWithLibrary(tooLong, {}));
  const FileFooterPtr footer = readParquetFooter(file);
  EXPECT_EQ(footer->columns()[0].type, Type::unknown());
  EXPECT_THROW(footer->openGroup(0, file)->column({}), Error);
}

}  // namespace
}  // namespace rubato::parquet
