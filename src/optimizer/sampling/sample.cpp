#include "optimizer/sampling/sample.h"

#include "expr/evaluator.h"
#include "vector/vector_builder.h"

namespace rubato {
namespace {

bool hasRuntimeFilter(const Expr& expr) {
  return expr.is(ExprKind::kInKeySet) || std::ranges::any_of(expr.arguments, [](const ExprPtr& argument) {
           return hasRuntimeFilter(*argument);
         });
}

std::optional<RowMask> trueRows(const VectorPtr& booleans) {
  if (!booleans) return std::nullopt;
  RowMask mask;
  for (uint32_t row = 0; row < booleans->size(); ++row) {
    if (booleans->at<uint8_t>(row) && !booleans->isNull(row)) mask.add(row);
  }
  return mask;
}

// Flat, and charged to no statement. Null if it is too large to keep.
VectorPtr keptCopy(const Vector& vector) {
  if (textBytes(vector) > kMaxSampledText) return nullptr;
  const MemoryScope scope(MemoryPool::process());
  VectorBuilder copy(vector.type());
  copy.append(vector);
  return copy.finish();
}

uint64_t bitsOf(double number) { return std::bit_cast<uint64_t>(number); }

}  // namespace

Sample::Sample(Source source, TableKnowledge& knowledge)
    : source_(std::move(source)), knowledge_(knowledge), whole_{this, RowMask::firstRows(kMaxSampleRows)} {}

const SampleView* Sample::view(const RowMask& rows, double share) {
  const uint64_t hash = rows.hash() | 1;
  return &views_.try_emplace(factKey(hash, bitsOf(share)), SampleView{this, rows, share, hash}).first->second;
}

uint64_t Sample::keyOf(std::span<const uint32_t> columns) {
  uint64_t key = source_.identity;
  for (const uint32_t index : columns) {
    if (index >= kFirstDerived) {
      Derived& derived = derived_[index - kFirstDerived];
      if (derived.key == 0) derived.key = keyOf(derived.expr, derived.columns, derived.indexes);
      key = factKey(key, derived.key);
      continue;
    }
    if (index >= columnKeys_.size()) columnKeys_.resize(index + 1);
    if (columnKeys_[index] == 0) columnKeys_[index] = source_.columnKey(index);
    key = factKey(key, columnKeys_[index]);
  }
  return key;
}

// Another statement has other ids for the same columns.
uint64_t Sample::keyOf(const ExprPtr& expr, std::span<const Column> columns,
                       std::span<const uint32_t> indexes) {
  const ExprPtr anonymous = replaceColumns(expr, [&](ColumnId id) {
    const size_t position = positionOf(id, columns);
    return makeColumn({static_cast<ColumnId>(position), columns[position].type});
  });
  return factKey(keyOf(indexes), anonymous->hash);
}

uint32_t Sample::derive(const Expr& expr, std::span<const Column> columns,
                        std::span<const uint32_t> indexes) {
  const auto [entry, isNew] =
      derivedIndexes_.try_emplace(factKey(expr.hash, keyOf(indexes)), kFirstDerived + derived_.size());
  if (isNew)
    derived_.push_back(
        {std::make_shared<Expr>(expr), {columns.begin(), columns.end()}, {indexes.begin(), indexes.end()}});
  return entry->second;
}

std::optional<SampledColumn> Sample::draw(uint32_t index) {
  if (index < kFirstDerived) return source_.draw(index);
  const Derived& derived = derived_[index - kFirstDerived];
  if (!hasAll(derived.columns, derived.indexes)) return std::nullopt;
  SampledColumn result = *first_;
  const VectorPtr values = evaluate(derived.expr, derived.columns, derived.indexes);
  result.values = values ? keptCopy(*values) : nullptr;
  return result;
}

const SampledColumn* Sample::column(uint32_t index) {
  if (const auto found = columns_.find(index); found != columns_.end()) return found->second.get();
  const uint64_t key = factKey(Fact::kColumn, keyOf({&index, 1}));
  std::shared_ptr<const SampledColumn> column = knowledge_.find<SampledColumn>(key);
  if (std::optional<SampledColumn> drawn = column ? std::nullopt : draw(index)) {
    const size_t bytes = drawn->bytes();
    column = knowledge_.keep(key, std::move(*drawn), bytes);
  }
  // The rows differ if the table has changed under one version.
  if (column && (!column->values || column->rows() == 0 || (first_ && column->rows() != rows())))
    column = nullptr;
  if (!first_) first_ = column.get();
  return (columns_[index] = column).get();
}

const KeyCounts* Sample::keys(std::span<const uint32_t> columns) {
  const uint64_t key = factKey(Fact::kKeys, keyOf(columns));
  if (const auto found = keys_.find(key); found != keys_.end()) return found->second.get();
  std::shared_ptr<const KeyCounts>& counts = keys_[key];
  std::vector<const SampledColumn*> sampled;
  for (const uint32_t index : columns) {
    if (!sampled.emplace_back(column(index))) return nullptr;
  }
  counts = knowledge_.find<KeyCounts>(key);
  if (!counts) {
    KeyCounts made(sampled);
    const size_t bytes = made.bytes();
    counts = knowledge_.keep(key, std::move(made), bytes);
  }
  return counts.get();
}

bool Sample::hasAll(std::span<const Column> columns, std::span<const uint32_t> indexes) {
  for (size_t i = 0; i < columns.size(); ++i) {
    const SampledColumn* sampled = column(indexes[i]);
    if (!sampled || sampled->values->type() != columns[i].type) return false;
  }
  return true;
}

// Null if it fails.
VectorPtr Sample::evaluate(const ExprPtr& expr, std::span<const Column> columns,
                           std::span<const uint32_t> indexes) {
  Batch batch({}, rows());
  for (const uint32_t index : indexes) batch.addColumn(column(index)->values);
  // The query itself may never bring a failing row this far.
  const ExprPtr safe = expr->canFail ? makeTry(expr) : expr;
  try {
    return Evaluator({&safe, 1}, columns).evaluate(batch).front();
  } catch (const Error&) {
    return nullptr;
  }
}

const RowMask* Sample::test(const ExprPtr& predicate, std::span<const Column> columns,
                            std::span<const uint32_t> indexes) {
  const auto [entry, isNew] = tested_.try_emplace(predicate.get(), Tested{predicate});
  std::optional<RowMask>& rows = entry->second.rows;
  if (isNew && hasAll(columns, indexes)) {
    const auto compute = [&] { return trueRows(evaluate(predicate, columns, indexes)); };
    rows = hasRuntimeFilter(*predicate)
               ? compute()
               : knowledge_.remember(factKey(Fact::kTest, keyOf(predicate, columns, indexes)), compute);
  }
  return rows ? &*rows : nullptr;
}

RowMask Sample::within(uint32_t index, NumberRange range) {
  return knowledge_.remember(
      factKey(Fact::kWithin, keyOf({&index, 1}), bitsOf(range.low), bitsOf(range.high)), [&] {
        const Vector& values = *column(index)->values;
        RowMask mask;
        for (uint32_t row = 0; row < values.size(); ++row) {
          const std::optional<double> number = numberAt(values, row);
          if (number && *number >= range.low && *number <= range.high) mask.add(row);
        }
        return mask;
      });
}

double Sample::distinct(const SampleView& view, std::span<const uint32_t> columns) {
  return knowledge_.remember(factKey(Fact::kDistinct, keyOf(columns), view.hash),
                             [&] { return keys(columns)->distinctAmong(view.rows); });
}

KeyMatches Sample::match(const SampleView& a, std::span<const uint32_t> aColumns, const SampleView& b,
                         std::span<const uint32_t> bColumns) {
  const uint64_t aKey = factKey(a.sample->keyOf(aColumns), a.hash);
  const uint64_t bKey = factKey(b.sample->keyOf(bColumns), b.hash);
  TableKnowledge& knowledge = (a.sample->source_.wishSketch ? b : a).sample->knowledge_;
  return knowledge.remember(factKey(Fact::kMatches, std::min(aKey, bKey), std::max(aKey, bKey)), [&] {
    return a.sample->keys(aColumns)->match(a.rows, *b.sample->keys(bColumns), b.rows,
                                           a.sample->source_.identity == b.sample->source_.identity);
  });
}

}  // namespace rubato
