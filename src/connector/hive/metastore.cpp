#include "connector/hive/metastore.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace rubato::hive {
namespace {

struct KnownFormat {
  std::string_view name;
  FileFormat format;
  std::string_view serde;
  std::string_view input;
  std::string_view output;
};

constexpr std::string_view kSimpleSerde = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
constexpr std::string_view kTextInput = "org.apache.hadoop.mapred.TextInputFormat";
constexpr std::string_view kTextOutput = "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat";
constexpr std::string_view kRcInput = "org.apache.hadoop.hive.ql.io.RCFileInputFormat";
constexpr std::string_view kRcOutput = "org.apache.hadoop.hive.ql.io.RCFileOutputFormat";

constexpr auto kFormats = std::to_array<KnownFormat>({
    {"ORC", FileFormat::kOrc, "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
     "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat", "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat"},
    {"PARQUET", FileFormat::kParquet, "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
     "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
     "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat"},
    {"TEXTFILE", FileFormat::kTextFile, kSimpleSerde, kTextInput, kTextOutput},
    {"CSV", FileFormat::kCsv, "org.apache.hadoop.hive.serde2.OpenCSVSerde", kTextInput, kTextOutput},
    {"JSON", FileFormat::kJson, "org.apache.hive.hcatalog.data.JsonSerDe", kTextInput, kTextOutput},
    {"JSON", FileFormat::kJson, "org.apache.hadoop.hive.serde2.JsonSerDe", kTextInput, kTextOutput},
    {"OPENX_JSON", FileFormat::kOpenXJson, "org.openx.data.jsonserde.JsonSerDe", kTextInput, kTextOutput},
    {"REGEX", FileFormat::kOther, "org.apache.hadoop.hive.serde2.RegexSerDe", kTextInput, kTextOutput},
    {"AVRO", FileFormat::kOther, "org.apache.hadoop.hive.serde2.avro.AvroSerDe",
     "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
     "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat"},
    {"RCBINARY", FileFormat::kOther, "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe",
     kRcInput, kRcOutput},
    {"RCTEXT", FileFormat::kOther, "org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe", kRcInput,
     kRcOutput},
    {"SEQUENCEFILE", FileFormat::kOther, kSimpleSerde, "org.apache.hadoop.mapred.SequenceFileInputFormat",
     "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat"},
});

// Early Parquet tables, and those that Glue's tools made, name other input formats for the same files.
bool readsAs(const StorageFormat& format, const KnownFormat& known) {
  if (format.serde != known.serde) return false;
  return format.inputFormat == known.input ||
         (known.format == FileFormat::kParquet &&
          (format.inputFormat == kTextInput || format.inputFormat.starts_with("parquet.hive.")));
}

const KnownFormat* recognize(const StorageFormat& format) {
  const auto found =
      std::ranges::find_if(kFormats, [&](const auto& known) { return readsAs(format, known); });
  return found == kFormats.end() ? nullptr : &*found;
}

StorageFormat classesOf(const KnownFormat& known) {
  return {std::string(known.serde), std::string(known.input), std::string(known.output)};
}

}  // namespace

std::string_view parameter(const Parameters& parameters, std::string_view key) {
  const auto found = parameters.find(key);
  return found == parameters.end() ? std::string_view() : found->second;
}

StorageFormat StorageFormat::of(FileFormat format) {
  invariant(format != FileFormat::kOther, "a format with classes of its own");
  return classesOf(*std::ranges::find(kFormats, format, &KnownFormat::format));
}

std::optional<StorageFormat> StorageFormat::named(std::string_view name) {
  const auto found = std::ranges::find(kFormats, name, &KnownFormat::name);
  return found == kFormats.end() ? std::nullopt : std::optional(classesOf(*found));
}

std::string_view StorageFormat::name() const {
  const KnownFormat* known = recognize(*this);
  return known ? known->name : "";
}

FileFormat StorageFormat::fileFormat() const {
  const KnownFormat* known = recognize(*this);
  return known ? known->format : FileFormat::kOther;
}

}  // namespace rubato::hive
