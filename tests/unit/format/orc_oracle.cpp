#include "orc_oracle.h"

#include <bit>
#include <cstring>
#include <deque>
#include <orc/OrcFile.hh>
#include <random>

namespace rubato::orc_test {
namespace {

const std::string kName = "memory";
// liborc looks for time zone rules here.
const int kZonesAreSet = setenv("TZDIR", RUBATO_ZONEINFO, 1);

struct Output final : orc::OutputStream {
  uint64_t getLength() const override { return bytes.size(); }
  uint64_t getNaturalWriteSize() const override { return 1024; }
  void write(const void* data, size_t size) override { bytes.append(static_cast<const char*>(data), size); }
  const std::string& getName() const override { return kName; }
  void close() override {}
  void flush() override {}

  std::string bytes;
};

struct Input final : orc::InputStream {
  explicit Input(const std::string& file) : bytes(file) {}
  uint64_t getLength() const override { return bytes.size(); }
  uint64_t getNaturalReadSize() const override { return 1024; }
  void read(void* out, uint64_t size, uint64_t offset) override {
    bytes.copy(static_cast<char*>(out), size, offset);
  }
  const std::string& getName() const override { return kName; }

  const std::string& bytes;
};

template <typename Batch>
Batch& as(orc::ColumnVectorBatch& batch) {
  return dynamic_cast<Batch&>(batch);
}

// Stretches of integers that lead a writer to each of its encodings.
class Integers {
 public:
  Integers(uint64_t seed, uint32_t bits) : random_(seed), bits_(bits) {}

  int64_t next() {
    if (left_-- == 0) startStretch();
    if (pattern_ == 1) value_ += step_;
    if (pattern_ == 2) value_ += random_() % 100;
    if (pattern_ == 3) value_ -= random_() % 3000;
    if (pattern_ == 4) value_ = draw(width_);
    if (pattern_ == 5)
      value_ = step_ + random_() % 16 + (random_() % 40 == 0 ? draw(width_) & ~0ULL >> 9 : 0);
    if (pattern_ == 6) value_ = random_() % 50;
    if (pattern_ == 7) value_ = 100 + random_() % 5000;
    return static_cast<int64_t>(value_ << (64 - bits_)) >> (64 - bits_);
  }

 private:
  uint64_t draw(uint32_t width) { return static_cast<int64_t>(random_()) >> (64 - width); }

  void startStretch() {
    left_ = random_() % (random_() % 2 ? 10 : 900);
    pattern_ = random_() % 8;
    width_ = 1 + random_() % bits_;
    value_ = draw(width_);
    step_ = draw(1 + random_() % 12);
  }

  std::mt19937_64 random_;
  uint32_t bits_;
  uint32_t width_ = 1;
  uint64_t left_ = 0;
  uint64_t pattern_ = 0;
  uint64_t value_ = 0;
  uint64_t step_ = 0;
};

uint32_t bitsOf(const orc::Type& type) {
  const orc::TypeKind kind = type.getKind();
  if (kind == orc::DECIMAL) return std::min<uint32_t>(64, type.getPrecision() * 3);
  if (kind == orc::TIMESTAMP) return 32;
  return kind == orc::BYTE ? 8 : kind == orc::SHORT ? 16 : kind == orc::INT || kind == orc::DATE ? 32 : 64;
}

class ColumnFiller {
 public:
  ColumnFiller(const orc::Type& type, uint64_t seed)
      : type_(type), random_(seed), integers_(seed, bitsOf(type)), mayHaveNulls_(random_() % 3 > 0) {}

  void fill(orc::ColumnVectorBatch& batch, uint64_t rows) {
    constexpr uint64_t kNullPercentages[] = {0, 0, 2, 50, 97, 100};
    const uint64_t nulls = mayHaveNulls_ ? kNullPercentages[random_() % 6] : 0;
    batch.numElements = rows;
    batch.hasNulls = true;
    texts_.clear();
    for (uint64_t row = 0; row < rows; ++row) {
      batch.notNull[row] = static_cast<char>(random_() % 100 >= nulls);
      set(batch, row, integers_.next());
    }
  }

 private:
  std::string text(int64_t value) {
    if (type_.getMaximumLength() == 1) return {"AN R"[value & 3]};
    const auto key = static_cast<uint64_t>(value) % 331;
    std::string result(type_.getKind() == orc::BINARY && key == 7 ? 6000 : key % 30, 'a');
    for (size_t i = 0; i < result.size(); ++i) result[i] = static_cast<char>('a' + (key + i * i) % 26);
    return result;
  }

  void set(orc::ColumnVectorBatch& batch, uint64_t row, int64_t value) {
    if (auto* longs = dynamic_cast<orc::LongVectorBatch*>(&batch)) {
      longs->data[row] = type_.getKind() == orc::BOOLEAN ? value & 1 : value;
    } else if (auto* doubles = dynamic_cast<orc::DoubleVectorBatch*>(&batch)) {
      doubles->data[row] = static_cast<double>(value) / 7;
    } else if (auto* shorts = dynamic_cast<orc::Decimal64VectorBatch*>(&batch)) {
      shorts->values[row] = value;
    } else if (auto* decimals = dynamic_cast<orc::Decimal128VectorBatch*>(&batch)) {
      decimals->values[row] = value % 5 == 1 ? orc::Int128(value / 8, random_()) : orc::Int128(value);
    } else if (auto* times = dynamic_cast<orc::TimestampVectorBatch*>(&batch)) {
      // The format cannot tell the last second before 1970 from the next.
      times->data[row] = value == -1 ? -2 : value;
      times->nanoseconds[row] = static_cast<int64_t>(random_() % 1000 * kPowersOfTen[random_() % 7]);
    } else if (auto* strings = dynamic_cast<orc::StringVectorBatch*>(&batch)) {
      strings->data[row] = texts_.emplace_back(text(value)).data();
      strings->length[row] = static_cast<int64_t>(texts_.back().size());
    } else {
      as<orc::ListVectorBatch>(batch).offsets[row] = as<orc::ListVectorBatch>(batch).offsets[row + 1] = 0;
    }
  }

  const orc::Type& type_;
  std::mt19937_64 random_;
  Integers integers_;
  bool mayHaveNulls_;
  std::deque<std::string> texts_;
};

Cell cellOf(const orc::Type& type, orc::ColumnVectorBatch& batch, uint64_t row) {
  if (batch.hasNulls && !batch.notNull[row]) return {};
  if (auto* longs = dynamic_cast<orc::LongVectorBatch*>(&batch)) return {false, longs->data[row]};
  if (auto* doubles = dynamic_cast<orc::DoubleVectorBatch*>(&batch)) {
    return {false, std::bit_cast<int64_t>(doubles->data[row])};
  }
  if (auto* shorts = dynamic_cast<orc::Decimal64VectorBatch*>(&batch)) return {false, shorts->values[row]};
  if (auto* decimals = dynamic_cast<orc::Decimal128VectorBatch*>(&batch)) {
    return {false, Int128{decimals->values[row].getHighBits()} << 64 | decimals->values[row].getLowBits()};
  }
  if (auto* times = dynamic_cast<orc::TimestampVectorBatch*>(&batch)) {
    return {false, (times->data[row] * kPowersOfTen[9] + times->nanoseconds[row]) * 1000};
  }
  auto& strings = as<orc::StringVectorBatch>(batch);
  std::string text(strings.data[row], strings.length[row]);
  if (type.getKind() == orc::CHAR) text.erase(text.find_last_not_of(' ') + 1);
  return {false, 0, text};
}

template <typename Fill>
std::string writeColumn(const std::string& type, uint64_t rows, uint64_t stride, Fill fill) {
  const auto schema = orc::Type::buildTypeFromString("struct<c:" + type + ">");
  Output output;
  const auto writer = orc::createWriter(*schema, &output, orc::WriterOptions().setRowIndexStride(stride));
  const auto batch = writer->createRowBatch(rows);
  orc::ColumnVectorBatch& column = *as<orc::StructVectorBatch>(*batch).fields[0];
  batch->numElements = column.numElements = rows;
  for (uint64_t row = 0; row < rows; ++row) fill(column, row);
  writer->add(*batch);
  writer->close();
  return output.bytes;
}

}  // namespace

std::string writeRandomFile(const FileOptions& options) {
  constexpr uint64_t kBatchRows = 700;
  const auto schema = orc::Type::buildTypeFromString(
      "struct<a:boolean,b:tinyint,c:smallint,d:int,list:array<int>,e:bigint,f:float,g:double,h:string,i:"
      "binary,"
      "j:varchar(1),k:char(1),l:char(40),m:date,n:timestamp,o:decimal(5,2),p:decimal(18,0),q:decimal(38,9)>");
  orc::WriterOptions writerOptions;
  writerOptions.setCompression(static_cast<orc::CompressionKind>(options.compression))
      .setMemoryBlockSize(options.blockSize)
      .setCompressionBlockSize(options.blockSize)
      .setCompressionStrategy(options.seed % 2 ? orc::CompressionStrategy_SPEED
                                               : orc::CompressionStrategy_COMPRESSION)
      .setRowIndexStride(options.stride)
      .setFileVersion(options.rleV1 ? orc::FileVersion::v_0_11() : orc::FileVersion::v_0_12())
      .setDictionaryKeySizeThreshold(options.dictionaries ? 1 : 0)
      .setStripeSize(options.smallStripes ? 1 : 1 << 30)
      .setTimezoneName(options.timeZone);
  Output output;
  const auto writer = orc::createWriter(*schema, &output, writerOptions);
  const auto batch = writer->createRowBatch(kBatchRows);
  std::vector<ColumnFiller> fillers;
  fillers.reserve(schema->getSubtypeCount());
  for (uint64_t i = 0; i < schema->getSubtypeCount(); ++i)
    fillers.emplace_back(*schema->getSubtype(i), options.seed * 100 + i);
  for (uint64_t done = 0; done < options.rows; done += kBatchRows) {
    batch->numElements = std::min(kBatchRows, options.rows - done);
    for (size_t i = 0; i < fillers.size(); ++i) {
      fillers[i].fill(*as<orc::StructVectorBatch>(*batch).fields[i], batch->numElements);
    }
    writer->add(*batch);
  }
  writer->close();
  return output.bytes;
}

std::string writeFile(const std::vector<double>& values, uint64_t stride) {
  return writeColumn("double", values.size(), stride, [&](orc::ColumnVectorBatch& column, uint64_t row) {
    as<orc::DoubleVectorBatch>(column).data[row] = values[row];
  });
}

std::string writeFile(const std::vector<std::string>& values, uint64_t stride) {
  return writeColumn("string", values.size(), stride, [&](orc::ColumnVectorBatch& column, uint64_t row) {
    as<orc::StringVectorBatch>(column).data[row] = const_cast<char*>(values[row].data());
    as<orc::StringVectorBatch>(column).length[row] = static_cast<int64_t>(values[row].size());
  });
}

std::vector<std::vector<Cell>> readWithLiborc(const std::string& file) {
  const auto reader = orc::createReader(std::make_unique<Input>(file), {});
  const orc::Type& schema = reader->getType();
  const auto rows = reader->createRowReader(orc::RowReaderOptions().forcedScaleOnHive11Decimal(18));
  const auto batch = rows->createRowBatch(1024);
  std::vector<std::vector<Cell>> columns(schema.getSubtypeCount());
  while (rows->next(*batch)) {
    for (size_t i = 0; i < columns.size(); ++i) {
      const orc::Type& type = *schema.getSubtype(i);
      for (uint64_t row = 0; type.getSubtypeCount() == 0 && row < batch->numElements; ++row) {
        columns[i].push_back(cellOf(type, *as<orc::StructVectorBatch>(*batch).fields[i], row));
      }
    }
  }
  return columns;
}

}  // namespace rubato::orc_test
