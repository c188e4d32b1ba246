#include <arrow/io/interfaces.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include "base/big_endian.h"
#include "format/write/modules/interface.h"
#include "format/write/modules/parquet/levels.h"
#include "type/calendar.h"

namespace rubato::write_module {
namespace {

namespace pq = ::parquet;
using pq::LogicalType;
using pq::Repetition;
using pq::schema::GroupNode;
using pq::schema::NodePtr;

constexpr int64_t kGroupRows = 1 << 20;

class HostStream final : public arrow::io::OutputStream {
 public:
  explicit HostStream(Host& host) : host_(host) {}

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override { return length_; }

  // A failure is held back, since the library is not ready for exceptions from a stream.
  arrow::Status Write(const void* data, int64_t count) override {
    constexpr size_t kSmallWrite = 64 << 10;
    const std::string_view bytes(static_cast<const char*>(data), count);
    length_ += count;
    if (bytes.size() < kSmallWrite) {
      pending_ += bytes;
      return {};
    }
    try {
      drain();
      host_.write(bytes);
    } catch (...) {
      failure_ = std::current_exception();
    }
    return {};
  }

  void drain() {
    if (failure_) std::rethrow_exception(failure_);
    host_.write(std::exchange(pending_, {}));
  }

 private:
  Host& host_;
  int64_t length_ = 0;
  std::string pending_;
  std::exception_ptr failure_;
};

struct StoredType {
  pq::Type::type physical;
  std::shared_ptr<const LogicalType> logical = LogicalType::None();
  int width = -1;
};

StoredType storedDecimal(const Type& type, bool legacy) {
  const auto logical = LogicalType::Decimal(type.precision(), type.scale());
  if (!legacy && type.precision() <= Type::kMaxShortDecimalPrecision)
    return {type.precision() <= 9 ? pq::Type::INT32 : pq::Type::INT64, logical};
  int width = 1;
  while (kPowersOfTen[type.precision()] >> (8 * width - 1) != 0) ++width;
  return {pq::Type::FIXED_LEN_BYTE_ARRAY, logical, width};
}

StoredType storedType(const Type& type, bool legacy) {
  using Unit = LogicalType::TimeUnit;
  switch (type.kind()) {
    case TypeKind::kBoolean:
      return {pq::Type::BOOLEAN};
    case TypeKind::kTinyint:
    case TypeKind::kSmallint:
      return {pq::Type::INT32, LogicalType::Int(type.is(TypeKind::kTinyint) ? 8 : 16, true)};
    case TypeKind::kInteger:
      return {pq::Type::INT32};
    case TypeKind::kBigint:
      return {pq::Type::INT64};
    case TypeKind::kReal:
      return {pq::Type::FLOAT};
    case TypeKind::kDouble:
      return {pq::Type::DOUBLE};
    case TypeKind::kDecimal:
      return storedDecimal(type, legacy);
    case TypeKind::kChar:
    case TypeKind::kVarchar:
      return {pq::Type::BYTE_ARRAY, LogicalType::String()};
    case TypeKind::kVarbinary:
      return {pq::Type::BYTE_ARRAY};
    case TypeKind::kDate:
      return {pq::Type::INT32, LogicalType::Date()};
    case TypeKind::kTimestamp:
      // Nanoseconds in 64 bits would span only the years 1677 to 2262.
      if (legacy || type.precision() > Type::kMaxShortTimestampPrecision) return {pq::Type::INT96};
      return {pq::Type::INT64,
              LogicalType::Timestamp(false, type.precision() <= 3 ? Unit::MILLIS : Unit::MICROS)};
    default:
      throw std::invalid_argument("Parquet has no such type");
  }
}

NodePtr schemaNode(const Field& field, const std::string& name, bool legacy,
                   Repetition::type repetition = Repetition::OPTIONAL) {
  const std::vector<Field>& parts = field.children;
  if (field.type.is(TypeKind::kArray)) {
    const NodePtr list =
        GroupNode::Make("list", Repetition::REPEATED, {schemaNode(parts[0], "element", legacy)});
    return GroupNode::Make(name, repetition, {list}, LogicalType::List());
  }
  if (field.type.is(TypeKind::kMap)) {
    const NodePtr entries = GroupNode::Make(
        "key_value", Repetition::REPEATED,
        {schemaNode(parts[0], "key", legacy, Repetition::REQUIRED), schemaNode(parts[1], "value", legacy)});
    return GroupNode::Make(name, repetition, {entries}, LogicalType::Map());
  }
  if (field.type.is(TypeKind::kRow)) {
    pq::schema::NodeVector nodes;
    for (const Field& part : parts) nodes.push_back(schemaNode(part, part.name, legacy));
    return GroupNode::Make(name, repetition, nodes);
  }
  const StoredType stored = storedType(field.type, legacy);
  return pq::schema::PrimitiveNode::Make(name, repetition, stored.logical, stored.physical, stored.width);
}

std::shared_ptr<pq::WriterProperties> propertiesOf(const std::vector<Field>& columns,
                                                   const FileWriterOptions& options) {
  pq::WriterProperties::Builder builder;
  builder.write_batch_size(kBatchRows)
      ->enable_write_page_index()
      ->set_size_statistics_level(pq::SizeStatisticsLevel::None);
  if (options.codec == Codec::kSnappy) builder.compression(arrow::Compression::SNAPPY);
  if (options.codec == Codec::kZstd) builder.compression(arrow::Compression::ZSTD);
  if (options.codec == Codec::kGzip) builder.compression(arrow::Compression::GZIP)->compression_level(1);
  for (const Field& column : columns) {
    if (column.manyValues) builder.disable_dictionary(column.name);
    if (column.bloomFilter && !column.type.is(TypeKind::kBoolean))
      builder.enable_bloom_filter(column.name, {.ndv = kGroupRows, .fpp = options.bloomFalsePositives});
  }
  return builder.build();
}

class LibraryEncoder final : public Encoder {
 public:
  LibraryEncoder(Host& host, const std::vector<Field>& columns, const FileWriterOptions& options)
      : host_(host), stream_(std::make_shared<HostStream>(host)), groupBytes_(options.groupBytes) {
    pq::schema::NodeVector nodes;
    for (const Field& column : columns) nodes.push_back(schemaNode(column, column.name, options.legacyTypes));
    const auto schema =
        std::static_pointer_cast<GroupNode>(GroupNode::Make("schema", Repetition::REQUIRED, nodes));
    writer_ = pq::ParquetFileWriter::Open(stream_, schema, propertiesOf(columns, options));
  }

  void append(std::span<const VectorPtr> columns, Rows rows) override {
    if (!group_) group_ = writer_->AppendBufferedRowGroup();
    nextLeaf_ = 0;
    for (const VectorPtr& column : columns) {
      levels_.start(rows);
      levels_.enterOptional(*column);
      write(column->leaf(), levels_);
    }
    const pq::RowGroupWriter::BufferedStats open = group_->estimated_buffered_stats();
    setHeldBytes(group_->total_compressed_bytes() + group_->total_compressed_bytes_written() +
                 open.value_bytes + open.dict_bytes);
    if (heldBytes_ < groupBytes_ && group_->num_rows() < kGroupRows) return;
    std::exchange(group_, nullptr)->Close();
    setHeldBytes(0);
    stream_->drain();
  }

  void finish() override {
    writer_->Close();
    stream_->drain();
  }

 private:
  void setHeldBytes(int64_t bytes) {
    host_.chargeMemory(bytes - heldBytes_);
    heldBytes_ = bytes;
  }

  void write(const Vector& leaf, const Levels& levels) {
    const std::vector<VectorPtr>& parts = leaf.children();
    if (!leaf.type().isNested()) return writeScalars(leaf, levels, *group_->column(nextLeaf_++));
    const Levels inner = leaf.type().is(TypeKind::kRow) ? levels : levels.elementsOf(leaf);
    for (size_t i = 0; i < parts.size(); ++i) {
      Levels part = inner;
      leaf.type().is(TypeKind::kMap) && i == 0 ? part.enterRequired(*parts[i])
                                               : part.enterOptional(*parts[i]);
      write(parts[i]->leaf(), part);
    }
  }

  template <typename Stored, typename T, typename Convert = std::identity>
  void writeAs(const Vector& leaf, const Levels& levels, pq::ColumnWriter& column, Convert convert = {}) {
    using Out = Stored::c_type;
    values_.resize(std::max(values_.size(), (levels.rows.size() + 1) * sizeof(Out)));
    auto* out = reinterpret_cast<Out*>(values_.data());
    const T* in = leaf.values<T>();
    for (size_t i = 0; const uint32_t row : levels.rows) out[i++] = convert(in[row]);
    static_cast<pq::TypedColumnWriter<Stored>&>(column).WriteBatch(
        levels.definitions.size(), levels.definitions.data(), levels.repetitions.data(), out);
  }

  void writeScalars(const Vector& leaf, const Levels& levels, pq::ColumnWriter& column) {
    const Type& type = leaf.type();
    const bool isLong = leaf.physical() == Physical::kInt128;
    switch (column.type()) {
      case pq::Type::BOOLEAN:
        return writeAs<pq::BooleanType, uint8_t>(leaf, levels, column);
      case pq::Type::INT32:
        return writeAs<pq::Int32Type, int64_t>(leaf, levels, column);
      case pq::Type::INT64:
        if (!type.is(TypeKind::kTimestamp) || type.precision() > 3)
          return writeAs<pq::Int64Type, int64_t>(leaf, levels, column);
        return writeAs<pq::Int64Type, int64_t>(leaf, levels, column,
                                               [](int64_t micros) { return micros / kMicrosPerMilli; });
      case pq::Type::INT96:
        if (!isLong)
          return writeAs<pq::Int96Type, int64_t>(leaf, levels, column,
                                                 [&](int64_t micros) { return toInt96({micros}); });
        return writeAs<pq::Int96Type, Int128>(
            leaf, levels, column, [&](Int128 picos) { return toInt96(Timestamp::fromPicos(picos)); });
      case pq::Type::FLOAT:
        return writeAs<pq::FloatType, double>(leaf, levels, column);
      case pq::Type::DOUBLE:
        return writeAs<pq::DoubleType, double>(leaf, levels, column);
      case pq::Type::BYTE_ARRAY:
        return writeAs<pq::ByteArrayType, StringView>(leaf, levels, column, [](const StringView& text) {
          return pq::ByteArray(text.size(), reinterpret_cast<const uint8_t*>(text.data()));
        });
      default:
        return isLong ? writeDecimalBytes<Int128>(leaf, levels, column)
                      : writeDecimalBytes<int64_t>(leaf, levels, column);
    }
  }

  template <typename T>
  void writeDecimalBytes(const Vector& leaf, const Levels& levels, pq::ColumnWriter& column) {
    std::string digits(levels.rows.size() * sizeof(T), '\0');
    char* end = digits.data();
    const int width = column.descr()->type_length();
    writeAs<pq::FLBAType, T>(leaf, levels, column, [&](T value) {
      writeBigEndian(value, end);
      end += sizeof(T);
      return pq::FLBA(reinterpret_cast<const uint8_t*>(end - width));
    });
  }

  // The nanoseconds of the day, then the Julian day.
  pq::Int96 toInt96(Timestamp time) const {
    constexpr int64_t kJulianDayOf1970 = 2'440'588;
    time.micros -= host_.zoneOffset(floorDiv(time.micros, kMicrosPerSecond)) * kMicrosPerSecond;
    const uint64_t nanos = time.microsOfDay() * 1000 + time.picos / 1000;
    return {{static_cast<uint32_t>(nanos), static_cast<uint32_t>(nanos >> 32),
             static_cast<uint32_t>(time.days() + kJulianDayOf1970)}};
  }

  Host& host_;
  std::shared_ptr<HostStream> stream_;
  int64_t groupBytes_;
  std::unique_ptr<pq::ParquetFileWriter> writer_;
  pq::RowGroupWriter* group_ = nullptr;
  int64_t heldBytes_ = 0;
  int nextLeaf_ = 0;
  Levels levels_;
  std::vector<char> values_;
};

}  // namespace

extern "C" Encoder* rubatoMakeEncoder(Host& host, const std::vector<Field>& columns,
                                      const FileWriterOptions& options) {
  return new LibraryEncoder(host, columns, options);
}

}  // namespace rubato::write_module
