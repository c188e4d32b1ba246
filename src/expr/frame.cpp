#include "expr/frame.h"

#include "expr/row_assembly.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

// Row i gets the error of row sourceOf(i).
std::shared_ptr<const RowErrors> mapErrors(const std::shared_ptr<const RowErrors>& errors, uint32_t size,
                                           FunctionRef<uint32_t(uint32_t)> sourceOf) {
  if (!errors) return nullptr;
  RowErrors mapped;
  for (uint32_t row = 0; row < size; ++row) {
    if (const RowErrors::ErrorPtr& error = errors->at(sourceOf(row))) mapped.add(row, error);
  }
  return shareErrors(std::move(mapped));
}

Outcome repeat(const Outcome& row, uint32_t size) {
  return {Vector::constant(row.vector, size), mapErrors(row.errors, size, [](uint32_t) { return 0U; })};
}

}  // namespace

Frame::~Frame() {
  for (Node* node : remembered_) node->remembered.pop_back();
}

Outcome Frame::evaluate(Node& node) {
  if (node.constant) return evaluateConstant(node);
  if (!node.shared) return evaluateAnew(node);
  const Node::Remembered* known = node.remembered.empty() ? nullptr : &node.remembered.back();
  if (known && known->frame == this) return known->outcome;
  Outcome outcome =
      known && known->frame->root_ == root_ ? ownRows(known->outcome, *known->frame) : evaluateAnew(node);
  node.remembered.push_back({this, outcome});
  remembered_.push_back(&node);
  return outcome;
}

Outcome Frame::evaluateDecoded(Node& node) {
  Outcome outcome = evaluate(node);
  if (!outcome.vector->isDictionary()) return outcome;
  VectorPtr unshared;
  VectorPtr& flat = node.shared ? node.remembered.back().flat : unshared;
  if (!flat) flat = flatten(outcome.vector);
  return {flat, std::move(outcome.errors)};
}

Outcome Frame::evaluateOn(Node& node, Rows rows) {
  return rows.size() == size_ ? evaluate(node) : Frame(*this, rows).evaluate(node);
}

Outcome Frame::evaluateAnew(Node& node) {
  if (node.expr->is(ExprKind::kColumn)) {
    return ownRows({root_->batch_ ? root_->batch_->column(node.position) : root_->entries_}, *root_);
  }
  if (node.soleColumn) {
    const VectorPtr column = evaluate(*node.soleColumn).vector;
    if (!column->isFlat()) return evaluateEntries(node, *column);
  }
  return computeNode(node, *this);
}

Outcome Frame::evaluateConstant(Node& node) const {
  if (!node.constantRow.vector) {
    Frame oneRow(nullptr, 1);
    const Outcome outcome = computeNode(node, oneRow);
    node.constantRow = {singleRow(outcome.vector), outcome.errors};
  }
  return repeat(node.constantRow, size_);
}

Outcome Frame::evaluateEntries(Node& node, const Vector& encoded) {
  const Outcome* entries = node.entries.get(encoded, [&](const VectorPtr& base) {
    Frame frame(base, base->size());
    const Outcome outcome = computeNode(node, frame);
    return Outcome{flatten(outcome.vector), outcome.errors};
  });
  if (!entries) return computeNode(node, *this);
  if (encoded.isConstant()) return repeat(*entries, size_);
  return {Vector::dictionary(entries->vector, encoded.buffer(), size_),
          mapErrors(entries->errors, size_, [&](uint32_t row) { return encoded.indices()[row]; })};
}

Outcome Frame::ownRows(const Outcome& outcome, const Frame& enclosing) const {
  if (&enclosing == this) return outcome;
  Rows rows = rows_;
  PodVector<uint32_t> composed;
  for (const Frame* frame = parent_; frame != &enclosing; frame = frame->parent_) {
    PodVector<uint32_t> outer(size_);
    gather(frame->rows_.data(), sizeof(uint32_t), rows, outer.data());
    composed = std::move(outer);
    rows = composed.first(size_);
  }
  return {take(outcome.vector, rows),
          mapErrors(outcome.errors, size_, [&](uint32_t row) { return rows[row]; })};
}

std::shared_ptr<const RowErrors> shareErrors(RowErrors errors) {
  return errors.empty() ? nullptr : std::make_shared<RowErrors>(std::move(errors));
}

VectorPtr nullWhereFailed(const Outcome& outcome) {
  if (!outcome.errors) return flatten(outcome.vector);
  PodVector<uint8_t> failed(outcome.vector->size());
  for (uint32_t row = 0; row < failed.size(); ++row) failed[row] = outcome.errors->at(row) != nullptr;
  return withNulls(outcome.vector, failed.release());
}

}  // namespace rubato
