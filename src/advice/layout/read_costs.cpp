#include "advice/layout/read_costs.h"

#include <numeric>

#include "format/open_group.h"
#include "vector/string_view.h"
#include "vector/vector_ops.h"

namespace rubato::advice {
namespace {

constexpr size_t kMeasuredFiles = 3;
// Reading a value this often touches every page.
constexpr uint64_t kStride = 512;

class FileInMemory final : public InputFile {
 public:
  const std::string& path() const override { return path_; }
  uint64_t size() const override { return contents.size(); }
  void read(uint64_t offset, size_t bytes, void* out) const override {
    contents.copy(static_cast<char*>(out), bytes, offset);
  }

  std::string contents;

 private:
  std::string path_ = "a sample in memory";
};

class OutputInMemory final : public OutputFile {
 public:
  explicit OutputInMemory(std::string& contents) : contents_(contents) {}

  void append(std::string_view bytes) override { contents_ += bytes; }
  void close() override {}

 private:
  std::string& contents_;
};

double widthInMemory(const Value& value) {
  constexpr size_t kInlineBytes = 12;
  const size_t length = value.asString().size();
  double width = widthOf(value.type().physical()) + (length > kInlineBytes ? length : 0);
  for (const Value& child : value.children()) width += widthInMemory(child);
  return width;
}

// Of the file's first group.
ColumnCost measureColumn(const TableFile& file, const InputFilePtr& input, const FieldSpec& field) {
  const uint64_t rows = file.data.footer->groupRows(0);
  ColumnCost cost;
  const auto bytesToRead = [&](uint64_t first, uint64_t step) {
    QueryProgress progress;
    OpenGroup group(file, 0, {&field, 1}, progress);
    group.useInput(input);
    double width = 0;
    double values = 0;
    for (uint64_t row = first; row < rows; row += step, ++values)
      width += widthInMemory(group.lazyBatch(row, 1).column(0)->valueAt(0));
    cost.width = width / values;
    return static_cast<double>(progress.readBytes);
  };
  const double one = bytesToRead(rows / 4, rows);
  const double two = bytesToRead(rows / 4, rows / 2 + 1);
  const double all = bytesToRead((rows - 1) % kStride, kStride);
  // If the second value costs nothing, one page holds the whole column.
  cost.perSeek = two > one ? std::min(two - one, one) : one;
  cost.fixed = std::min(one - cost.perSeek, all);
  cost.perRow = (all - cost.fixed) / rows;
  return cost;
}

StoredFormat formatOf(const InputFile& file) {
  std::string magic(std::min<uint64_t>(4, file.size()), '\0');
  file.read(0, magic.size(), magic.data());
  return magic == "PAR1"            ? StoredFormat::kParquet
         : magic.starts_with("ORC") ? StoredFormat::kOrc
                                    : StoredFormat::kText;
}

double zoneRowsOf(const TableFile& file, const InputFile& input) {
  const std::unique_ptr<GroupReader> group = file.data.footer->openGroup(0, input);
  uint64_t most = 0;
  for (size_t column = 0; column < file.data.footer->columns().size(); ++column) {
    if (file.data.footer->columns()[column].type.isNested()) continue;
    const std::vector<Zone> zones = group->zones(column);
    if (!zones.empty()) most = std::max(most, zones.front().rows);
  }
  return most;
}

struct ListedFile {
  const PartitionFiles* partition;
  size_t index;
  // Of it and those before it.
  double bytesSoFar;
};

// Sums up what the files give, to be divided by their number.
void addFile(const FileTable& table, const KnownFile& known, const PartitionFiles& partition,
             QueryContext& query, StoredFiles& sums) {
  std::vector<size_t> stored(table.visibleColumns().size() - table.keyColumns().size());
  std::iota(stored.begin(), stored.end(), 0);
  const TableFile file = partition.describe(known, stored);
  const InputFilePtr input = file.data.fileSystem->reopen(file.data.path, file.data.version);
  sums.format = formatOf(*input);
  sums.rows += known.rows() / input->size() * sums.bytes;
  sums.groupRows += file.data.footer->groupRows(0);
  if (sums.format != StoredFormat::kText) sums.zoneRows = zoneRowsOf(file, *input);
  query.parallelFor(stored.size(), [&](size_t /*worker*/, size_t column) {
    const ColumnCost cost =
        measureColumn(file, input, {.index = column, .type = table.columns()[column].type});
    ColumnCost& sum = sums.columns[column];
    sum = {sum.fixed + cost.fixed, sum.perRow + cost.perRow, sum.perSeek + cost.perSeek,
           sum.width + cost.width};
  });
}

std::vector<ListedFile> listFiles(std::span<const PartitionFilesPtr> partitions, StoredFiles& stored) {
  std::vector<ListedFile> files;
  for (const PartitionFilesPtr& partition : partitions) {
    const double before = stored.bytes;
    for (size_t i = 0; i < partition->files().size(); ++i)
      files.push_back({partition.get(), i, stored.bytes += partition->files()[i].version.size});
    stored.partitionBytes.push_back(stored.bytes - before);
  }
  return files;
}

}  // namespace

StoredFiles measureFiles(const FileTable& table, QueryContext& query) {
  std::vector<size_t> all(table.partitions().size());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<PartitionFilesPtr> partitions = table.filesOf(all);
  StoredFiles stored{.columns = std::vector<ColumnCost>(table.visibleColumns().size())};
  const std::vector<ListedFile> files = listFiles(partitions, stored);
  double measured = 0;
  const ListedFile* last = nullptr;
  for (size_t i = 0; i < kMeasuredFiles && stored.bytes > 0; ++i) {
    // Large files are the likelier, as they are in a scan.
    const double position = (i + 0.5) / kMeasuredFiles * stored.bytes;
    const ListedFile& file = *std::ranges::lower_bound(files, position, {}, &ListedFile::bytesSoFar);
    if (std::exchange(last, &file) == &file) continue;
    const KnownFilePtr known = file.partition->footer(file.index);
    if (known->data().footer->groupCount() == 0 || known->data().footer->groupRows(0) == 0) continue;
    addFile(table, *known, *file.partition, query, stored);
    ++measured;
  }
  if (measured == 0) return stored;
  stored.rows /= measured;
  stored.groupRows /= measured;
  for (ColumnCost& sum : stored.columns)
    sum = {sum.fixed / measured, sum.perRow / measured, sum.perSeek / measured, sum.width / measured};
  return stored;
}

std::vector<ColumnCost> measureRewritten(const Batch& rows, StoredFormat format, Codec codec) {
  std::vector<ColumnSchema> columns;
  TableFile file;
  for (size_t i = 0; i < rows.width(); ++i) {
    columns.push_back({fmt::format("c{}", i), rows.column(i)->type()});
    file.columns.emplace_back(i);
  }
  const auto written = std::make_shared<FileInMemory>();
  const bool isOrc = format == StoredFormat::kOrc;
  const std::unique_ptr<FileWriter> writer = (isOrc ? makeOrcWriter : makeParquetWriter)(
      std::make_unique<OutputInMemory>(written->contents), columns,
      {.codec = codec, .groupBytes = 1 << 30, .negativeFractions = true});
  for (uint32_t begin = 0; begin < rows.rows(); begin += kBatchRows) {
    Batch part({}, std::min(kBatchRows, rows.rows() - begin));
    for (const VectorPtr& column : rows.load()) part.addColumn(slice(column, begin, part.rows()));
    writer->append(part);
  }
  writer->close();
  file.data = {.path = written->path(), .footer = (isOrc ? readOrcFooter : readParquetFooter)(*written)};
  std::vector<ColumnCost> costs;
  costs.reserve(columns.size());
  for (size_t i = 0; i < columns.size(); ++i)
    costs.push_back(measureColumn(file, written, {.index = i, .type = columns[i].type}));
  return costs;
}

}  // namespace rubato::advice
