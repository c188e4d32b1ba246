#include "format/open_group.h"

#include "expr/evaluator.h"

namespace rubato {
namespace {

class CountedFile final : public InputFile {
 public:
  CountedFile(InputFilePtr file, QueryProgress& progress) : file_(std::move(file)), progress_(progress) {}

  const std::string& path() const override { return file_->path(); }
  uint64_t size() const override { return file_->size(); }
  FileVersion version() const override { return file_->version(); }
  bool remote() const override { return file_->remote(); }
  void prefetch(std::span<const ByteRange> ranges) const override { file_->prefetch(ranges); }
  void read(uint64_t offset, size_t bytes, void* out) const override {
    file_->read(offset, bytes, out);
    progress_.readBytes.fetch_add(static_cast<int64_t>(bytes), std::memory_order_relaxed);
  }

 private:
  InputFilePtr file_;
  QueryProgress& progress_;
};

Evaluator makeConversion(const ColumnSchema& stored, const Type& wanted) {
  const Column column{.type = stored.type};
  ExprPtr cast;
  try {
    cast = makeCast(makeColumn(column), wanted);
  } catch (const Error&) {
    fail(ErrorCode::kHivePartitionSchemaMismatch, "column '{}' is {} in the file, but {} in the table",
         stored.name, stored.type, wanted);
  }
  return {{&cast, 1}, {&column, 1}};
}

}  // namespace

class OpenGroup::FieldLoader final : public VectorLoader {
 public:
  FieldLoader(OpenGroup& group, const FieldSpec& field, size_t column)
      : group_(&group), field_(field), column_(column) {}

  VectorPtr load(const uint32_t* rows, uint32_t count) override {
    invariant(group_ != nullptr, "a lazy column is loaded before its scan moves on");
    try {
      if (!reader_) open();
      VectorPtr vector = reader_->read(group_->firstRow_, rows, count);
      return conversion_ ? conversion_->evaluate(Batch({vector}, count)).front() : vector;
    } catch (...) {
      rethrowNamingFile(group_->file_.data.path);
    }
  }

  // Lazy vectors that were never loaded may keep this object alive for longer than the group.
  void close() {
    reader_.reset();
    group_ = nullptr;
  }

 private:
  void open() {
    const ColumnSchema& stored = group_->file_.data.footer->columns()[column_];
    FieldSpec field{.index = column_, .type = stored.type};
    if (stored.type != field_.type) conversion_.emplace(makeConversion(stored, field_.type));
    reader_ = group_->reader().column(field);
  }

  OpenGroup* group_;
  const FieldSpec& field_;
  size_t column_;
  std::unique_ptr<ColumnReader> reader_;
  std::optional<Evaluator> conversion_;
};

OpenGroup::OpenGroup(const TableFile& file, size_t group, std::span<const FieldSpec> fields,
                     QueryProgress& progress)
    : file_(file), group_(group), progress_(progress) {
  for (const FieldSpec& field : fields) {
    const ColumnSource& source = file.columns[field.index];
    if (const size_t* column = std::get_if<size_t>(&source)) {
      loaders_.push_back(std::make_shared<FieldLoader>(*this, field, *column));
      vectors_.push_back(Vector::lazy(field.type, loaders_.back(), 0));
    } else {
      vectors_.push_back(Vector::constant(std::get<Value>(source), 0));
    }
  }
}

OpenGroup::~OpenGroup() {
  for (const std::shared_ptr<FieldLoader>& loader : loaders_) loader->close();
}

std::vector<Zone> OpenGroup::zones(size_t column) {
  try {
    return reader().zones(column);
  } catch (...) {
    rethrowNamingFile(file_.data.path);
  }
}

Batch OpenGroup::lazyBatch(uint64_t firstRow, uint32_t rows) {
  firstRow_ = firstRow;
  endRow_ = firstRow + rows;
  for (VectorPtr& vector : vectors_) {
    if (vector->size() == rows) continue;
    vector = vector->isLazy() ? Vector::lazy(vector->type(), vector->loader(), rows)
                              : Vector::constant(vector->base(), rows);
  }
  return {vectors_, rows};
}

GroupReader& OpenGroup::reader() {
  if (!reader_) {
    input_ = std::make_unique<CountedFile>(file_.data.fileSystem->reopen(file_.data.path, file_.data.version), progress_);
    reader_ = file_.data.footer->openGroup(group_, *input_);
  }
  return *reader_;
}

}  // namespace rubato
