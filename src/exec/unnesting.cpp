#include "exec/unnesting.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "expr/row_assembly.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

uint32_t lengthAt(const Vector& flat, uint32_t row) {
  return flat.nulls() && flat.nulls()[row] ? 0 : flat.values<ElementRange>()[row].size;
}

// One batch of output: for each row, its input row and which of that row's elements it holds.
struct Stretch {
  BufferPtr owners;
  PodVector<uint32_t> positions;

  uint32_t size() const { return positions.size(); }
  uint32_t owner(uint32_t row) const { return owners->as<uint32_t>()[row]; }
};

// Cuts the output for one input batch into stretches.
class StretchCutter {
 public:
  StretchCutter(std::span<const VectorPtr> collections, uint32_t rows, bool outer)
      : lengths_(rows, 0), outer_(outer) {
    for (const VectorPtr& collection : collections) {
      for (uint32_t row = 0; row < rows; ++row)
        lengths_[row] = std::max(lengths_[row], lengthAt(*collection, row));
    }
  }

  // Empty at the end.
  Stretch next() {
    Stretch stretch{makeBuffer(kBatchRows * sizeof(uint32_t)), PodVector<uint32_t>(kBatchRows)};
    auto* owners = stretch.owners->as<uint32_t>();
    uint32_t* positions = stretch.positions.data();
    uint32_t size = 0;
    while (row_ < lengths_.size() && size < kBatchRows) {
      const uint32_t length = std::max<uint32_t>(lengths_[row_], outer_);
      const uint32_t count = std::min(length - position_, kBatchRows - size);
      fill(owners + size, positions + size, count, row_, position_);
      size += count;
      position_ += count;
      if (position_ < length) break;
      position_ = 0;
      ++row_;
    }
    stretch.positions.resize(size);
    return stretch;
  }

  VectorPtr ordinality(const Stretch& stretch) const {
    MutableVectorPtr numbers = Vector::flat(Type::bigint(), stretch.size());
    std::ranges::transform(stretch.positions, numbers->mutableValues<int64_t>(),
                           [](uint32_t position) { return int64_t{position} + 1; });
    if (outer_) {
      uint8_t* nulls = numbers->mutableNulls();
      for (uint32_t row = 0; row < stretch.size(); ++row) nulls[row] = lengths_[stretch.owner(row)] == 0;
    }
    return numbers;
  }

 private:
  // In whole blocks, into the buffers' padding if need be: a short collection then costs no branch.
  static void fill(uint32_t* __restrict owners, uint32_t* __restrict positions, uint32_t count,
                   uint32_t owner, uint32_t first) {
    constexpr uint32_t kBlock = 8;
    for (uint32_t done = 0; done < count; done += kBlock) {
      for (uint32_t i = 0; i < kBlock; ++i) {
        owners[size_t{done} + i] = owner;
        positions[size_t{done} + i] = first + done + i;
      }
    }
  }

  PodVector<uint32_t> lengths_;
  bool outer_;
  uint32_t row_ = 0;
  uint32_t position_ = 0;
};

// The elements of one collection that a stretch holds.
class Picks {
 public:
  Picks(const Vector& collection, const Stretch& stretch)
      : columns_(&collection.children()), rows_(stretch.size()), missing_(makeBuffer(stretch.size())) {
    const auto* ranges = collection.values<ElementRange>();
    auto* missing = missing_->as<uint8_t>();
    for (uint32_t row = 0; row < stretch.size(); ++row) {
      const uint32_t owner = stretch.owner(row);
      const bool present = stretch.positions[row] < lengthAt(collection, owner);
      rows_[row] = present ? ranges[owner].offset + stretch.positions[row] : 0;
      missing[row] = !present;
    }
    const Vector& element = *collection.children().front();
    if (collection.type().is(TypeKind::kArray) && element.type().is(TypeKind::kRow)) enterRows(element);
    if (!std::memchr(missing, 1, stretch.size())) missing_ = nullptr;
  }

  VectorPtr column(size_t index) const {
    const VectorPtr& values = (*columns_)[index];
    if (values->size() == 0) return Vector::constant(Value::null(values->type()), rows_.size());
    const VectorPtr picked = take(values, rows_.first(rows_.size()));
    return missing_ ? withNulls(picked, missing_) : picked;
  }

 private:
  void enterRows(const Vector& elements) {
    columns_ = &elements.leaf().children();
    if (elements.size() == 0) return;
    for (size_t row = 0; row < rows_.size(); ++row) {
      missing_->as<uint8_t>()[row] |= elements.isNull(rows_[row]);
      rows_[row] = elements.leafRow(rows_[row]);
    }
  }

  const std::vector<VectorPtr>* columns_;
  PodVector<uint32_t> rows_;
  // The rows that get NULL; null if none does.
  BufferPtr missing_;
};

// Where an output column comes from.
struct Origin {
  enum class Kind : uint8_t { kInput, kElement, kOrdinality };

  Kind kind = Kind::kInput;
  size_t column = 0;
  size_t collection = 0;
};

Origin originOf(const Column& column, const Unnest& unnest, const Layout& input) {
  if (unnest.ordinality == column) return {Origin::Kind::kOrdinality};
  for (size_t i = 0; i < unnest.elements.size(); ++i) {
    if (std::ranges::count(unnest.elements[i], column) > 0) {
      return {Origin::Kind::kElement, positionOf(column.id, unnest.elements[i]), i};
    }
  }
  return {Origin::Kind::kInput, positionOf(column.id, input.columns())};
}

class Unnesting final : public StreamingOperator {
 public:
  Unnesting(const Unnest& unnest, const Layout& input, const Layout& output, QueryContext& query,
            BatchOperator& next)
      : StreamingOperator(next),
        query_(query),
        outer_(unnest.outer),
        evaluators_(query, [collections = unnest.collections, input] {
          return std::make_unique<Evaluator>(collections, input.columns());
        }) {
    for (const Column& column : output.columns()) origins_.push_back(originOf(column, unnest, input));
  }

  void push(size_t worker, Batch batch) override {
    std::vector<VectorPtr> collections = evaluators_[worker].evaluate(batch);
    for (VectorPtr& collection : collections) collection = flatten(collection);
    StretchCutter cutter(collections, batch.rows(), outer_);
    while (demand() != Demand::kNoMoreRows) {
      const Stretch stretch = cutter.next();
      if (stretch.size() == 0) return;
      query_.checkCancelled();
      pass(worker, outputOf(batch, collections, cutter, stretch));
    }
  }

 private:
  Batch outputOf(const Batch& input, std::span<const VectorPtr> collections, const StretchCutter& cutter,
                 const Stretch& stretch) const {
    std::vector<std::unique_ptr<Picks>> picks(collections.size());
    Batch output({}, stretch.size());
    for (const Origin& origin : origins_) {
      if (origin.kind == Origin::Kind::kInput) {
        output.addColumn(wrap(input.column(origin.column), stretch.owners, stretch.size()));
      } else if (origin.kind == Origin::Kind::kOrdinality) {
        output.addColumn(cutter.ordinality(stretch));
      } else {
        std::unique_ptr<Picks>& picked = picks[origin.collection];
        if (!picked) picked = std::make_unique<Picks>(*collections[origin.collection], stretch);
        output.addColumn(picked->column(origin.column));
      }
    }
    return output;
  }

  QueryContext& query_;
  bool outer_;
  std::vector<Origin> origins_;
  PerWorker<Evaluator> evaluators_;
};

}  // namespace

OperatorPtr makeUnnesting(const Unnest& unnest, const Layout& input, const Layout& output,
                          QueryContext& query, BatchOperator& next) {
  return std::make_unique<Unnesting>(unnest, input, output, query, next);
}

}  // namespace rubato
