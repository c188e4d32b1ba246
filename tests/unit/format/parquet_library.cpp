#include "parquet_library.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <parquet/column_reader.h>
#include <parquet/column_writer.h>
#include <parquet/file_reader.h>
#include <parquet/file_writer.h>

namespace rubato::parquet {
namespace {

namespace library = ::parquet;
using library::LogicalType;

std::shared_ptr<const LogicalType> logicalType(const Annotation& annotation) {
  using Kind = Annotation::Kind;
  switch (annotation.kind) {
    case Kind::kText:
      return LogicalType::String();
    case Kind::kDecimal:
      return LogicalType::Decimal(annotation.precision, annotation.scale);
    case Kind::kDate:
      return LogicalType::Date();
    case Kind::kTimestamp:
      return LogicalType::Timestamp(false,
                                    static_cast<LogicalType::TimeUnit::unit>(annotation.precision / 3));
    case Kind::kSigned:
    case Kind::kUnsigned:
      return LogicalType::Int(annotation.precision, annotation.kind == Kind::kSigned);
    case Kind::kFloat16:
      return LogicalType::Float16();
    default:
      return LogicalType::None();
  }
}

std::shared_ptr<library::WriterProperties> propertiesFor(const WriteOptions& options) {
  using Codec = arrow::Compression;
  constexpr Codec::type kCodecs[] = {Codec::UNCOMPRESSED, Codec::SNAPPY,     Codec::GZIP, Codec::LZO,
                                     Codec::BROTLI,       Codec::LZ4_HADOOP, Codec::ZSTD, Codec::LZ4};
  library::WriterProperties::Builder builder;
  builder.encoding(static_cast<library::Encoding::type>(options.encoding))
      ->compression(kCodecs[static_cast<int>(options.compression)])
      ->data_page_version(options.version2 ? library::ParquetDataPageVersion::V2
                                           : library::ParquetDataPageVersion::V1)
      ->dictionary_pagesize_limit(options.dictionaryBytes)
      ->max_rows_per_page(options.pageRows)
      ->enable_write_page_index();
  if (options.dictionaryBytes == 0) builder.disable_dictionary();
  if (!options.statistics) builder.disable_statistics()->disable_write_page_index();
  return builder.build();
}

template <typename Visit>
void visitStored(StoredType stored, Visit visit) {
  if (stored == StoredType::kBoolean) visit(library::BooleanType());
  if (stored == StoredType::kInt32) visit(library::Int32Type());
  if (stored == StoredType::kInt64) visit(library::Int64Type());
  if (stored == StoredType::kInt96) visit(library::Int96Type());
  if (stored == StoredType::kFloat) visit(library::FloatType());
  if (stored == StoredType::kDouble) visit(library::DoubleType());
  if (stored == StoredType::kByteArray) visit(library::ByteArrayType());
  if (stored == StoredType::kFixedBytes) visit(library::FLBAType());
}

template <typename T>
T fromCell(const std::string& cell) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(cell.data());
  if constexpr (std::is_same_v<T, library::ByteArray>) return T(cell.size(), bytes);
  if constexpr (std::is_same_v<T, library::FLBA>) return T(bytes);
  return load<T>(bytes);
}

template <typename T>
std::string toCell(const T& value, size_t /*fixedLength*/) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}
std::string toCell(const library::ByteArray& value, size_t /*fixedLength*/) {
  return {value.ptr, value.ptr + value.len};
}
std::string toCell(const library::FLBA& value, size_t fixedLength) {
  return {value.ptr, value.ptr + fixedLength};
}

}  // namespace

std::string writeWithLibrary(const ColumnToWrite& column, const WriteOptions& options) {
  using library::schema::GroupNode;
  const auto leaf = library::schema::PrimitiveNode::Make(
      "c", column.optional ? library::Repetition::OPTIONAL : library::Repetition::REQUIRED,
      logicalType(column.annotation), static_cast<library::Type::type>(column.stored), column.fixedLength);
  const auto root =
      std::static_pointer_cast<GroupNode>(GroupNode::Make("root", library::Repetition::REQUIRED, {leaf}));
  const auto stream = arrow::io::BufferOutputStream::Create().ValueOrDie();
  const auto file = library::ParquetFileWriter::Open(stream, root, propertiesFor(options));
  for (size_t first = 0; first < column.cells.size(); first += options.groupRows) {
    library::ColumnWriter* writer = file->AppendRowGroup()->NextColumn();
    visitStored(column.stored, [&]<typename Stored>(Stored) {
      using T = typename Stored::c_type;
      const size_t rows = std::min(options.groupRows, column.cells.size() - first);
      const auto values = std::make_unique<T[]>(rows);
      std::vector<int16_t> levels;
      for (size_t count = 0; const Cell& cell : std::span(column.cells).subspan(first, rows)) {
        levels.push_back(cell.has_value());
        if (cell) values[count++] = fromCell<T>(*cell);
      }
      static_cast<library::TypedColumnWriter<Stored>*>(writer)->WriteBatch(rows, levels.data(), nullptr,
                                                                           values.get());
    });
  }
  file->Close();
  return stream->Finish().ValueOrDie()->ToString();
}

ColumnAsRead readWithLibrary(const std::string& file, const std::string& column) {
  const auto reader = library::ParquetFileReader::Open(
      std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(file)));
  const int index = reader->metadata()->schema()->ColumnIndex(column);
  const library::ColumnDescriptor& descriptor = *reader->metadata()->schema()->Column(index);
  ColumnAsRead result{static_cast<StoredType>(descriptor.physical_type())};
  for (int group = 0; group < reader->metadata()->num_row_groups(); ++group) {
    const auto chunk = reader->RowGroup(group)->Column(index);
    visitStored(result.stored, [&]<typename Stored>(Stored) {
      typename Stored::c_type value{};
      int16_t level = 0;
      int64_t values = 0;
      while (static_cast<library::TypedColumnReader<Stored>&>(*chunk).ReadBatch(1, &level, nullptr, &value,
                                                                                &values)) {
        result.cells.push_back(values > 0 ? Cell(toCell(value, descriptor.type_length())) : std::nullopt);
      }
    });
  }
  return result;
}

}  // namespace rubato::parquet
