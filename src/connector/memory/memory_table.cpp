#include "connector/memory/memory_table.h"

#include <random>

#include "connector/batch_scan.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

// Random, because versions may be remembered beyond the life of this process.
uint64_t newIdentity() {
  std::random_device device;
  return uint64_t{device()} << 32 | device();
}

}  // namespace

MemoryTableWriter::MemoryTableWriter(const std::vector<ColumnSchema>& columns) {
  for (const ColumnSchema& column : columns) builders_.emplace_back(column.type);
  rows_.sketches.resize(columns.size());
}

void MemoryTableWriter::append(const Batch& batch) {
  const std::vector<VectorPtr>& columns = batch.load();
  const MemoryScope scope(MemoryPool::process());
  for (uint32_t begin = 0; begin < batch.rows();) {
    const uint32_t count = std::min(batch.rows() - begin, kBatchRows - pending_);
    for (size_t i = 0; i < builders_.size(); ++i) builders_[i].append(*slice(columns[i], begin, count));
    begin += count;
    pending_ += count;
    if (pending_ == kBatchRows) flush();
  }
}

StoredRows MemoryTableWriter::finish() {
  const MemoryScope scope(MemoryPool::process());
  if (pending_ > 0) flush();
  return std::move(rows_);
}

void MemoryTableWriter::flush() {
  Batch batch({}, pending_);
  for (size_t i = 0; i < builders_.size(); ++i) {
    batch.addColumn(builders_[i].finish());
    rows_.sketches[i].add(*batch.column(i));
  }
  rows_.batches.push_back(std::make_shared<const Batch>(std::move(batch)));
  rows_.count += std::exchange(pending_, 0);
}

MemoryTable::MemoryTable(TableName name, std::vector<ColumnSchema> columns,
                         std::optional<ViewDefinition> view, std::string owner)
    : name_(std::move(name)),
      columns_(std::move(columns)),
      view_(std::move(view)),
      owner_(std::move(owner)),
      identity_(newIdentity()) {
  rows_.sketches.resize(columns_.size());
}

std::shared_ptr<const MemoryTable> MemoryTable::withRows(const StoredRows& added) const {
  auto next = std::make_shared<MemoryTable>(*this);
  for (const auto& batch : added.batches) next->add(batch);
  for (size_t i = 0; i < columns_.size(); ++i) next->rows_.sketches[i].merge(added.sketches[i]);
  next->rows_.count += added.count;
  return next;
}

std::shared_ptr<const MemoryTable> MemoryTable::withName(TableName name) const {
  auto next = std::make_shared<MemoryTable>(*this);
  next->name_ = std::move(name);
  return next;
}

std::shared_ptr<const MemoryTable> MemoryTable::withComment(const std::optional<std::string>& column,
                                                            const std::optional<std::string>& comment) const {
  auto next = std::make_shared<MemoryTable>(*this);
  if (!column) next->comment_ = comment;
  for (ColumnSchema& schema : next->columns_) {
    if (schema.name == column) schema.comment = comment;
  }
  return next;
}

// Small batches merge with neighbours of their own size, so many small inserts neither leave many small
// batches nor copy the same rows over and over.
void MemoryTable::add(const std::shared_ptr<const Batch>& batch) {
  auto& batches = rows_.batches;
  batches.push_back(batch);
  while (batches.size() > 1) {
    const Batch& older = *batches[batches.size() - 2];
    const Batch& newer = *batches.back();
    if (older.rows() > 2 * newer.rows() || older.rows() + newer.rows() > kBatchRows) return;
    MemoryTableWriter both(columns_);
    both.append(older);
    both.append(newer);
    batches.pop_back();
    batches.back() = both.finish().batches.front();
  }
}

// Rows are only ever added.
std::string MemoryTable::version() const { return fmt::format("{:x}-{}", identity_, rows_.count); }

std::unique_ptr<TableScan> MemoryTable::scan(ScanSpec spec, QueryContext&) const {
  return makeBatchScan(rows_.batches.size(), [this, fields = std::move(spec.fields)](size_t index) {
    const Batch& stored = *rows_.batches[index];
    Batch batch({}, stored.rows());
    for (const FieldSpec& field : fields) batch.addColumn(stored.column(field.index));
    return batch;
  });
}

}  // namespace rubato
