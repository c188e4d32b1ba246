#pragma once

#include <vector>

#include "expr/node_graph.h"
#include "vector/batch.h"

namespace rubato {

// The rows that nodes are computed on: a batch, the entries of a dictionary, or some rows of another
// frame. Results are dense, with one row for each row of the frame, which has at least one. Frames nest
// like calls, and a frame remembers the shared nodes' results until it ends.
class Frame {
 public:
  explicit Frame(const Batch& batch) : batch_(&batch), size_(batch.rows()) {}
  // The rows ascend, and outlive the frame.
  Frame(const Frame& parent, Rows rows)
      : parent_(&parent), root_(parent.root_), rows_(rows), size_(static_cast<uint32_t>(rows.size())) {}
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame();

  uint32_t size() const { return size_; }

  // In any encoding but lazy, and perhaps narrow.
  Outcome evaluate(Node& node);
  // The same, but flat or constant.
  Outcome evaluateDecoded(Node& node);
  // On some of the rows, which ascend.
  Outcome evaluateOn(Node& node, Rows rows);

 private:
  // `entries` stands for whichever column is read.
  Frame(VectorPtr entries, uint32_t size) : entries_(std::move(entries)), size_(size) {}

  Outcome evaluateAnew(Node& node);
  Outcome evaluateConstant(Node& node) const;
  Outcome evaluateEntries(Node& node, const Vector& encoded);
  // Our rows of an outcome of this frame or an enclosing one.
  Outcome ownRows(const Outcome& outcome, const Frame& enclosing) const;

  const Batch* batch_ = nullptr;
  VectorPtr entries_;
  const Frame* parent_ = nullptr;
  const Frame* root_ = this;
  Rows rows_;
  uint32_t size_;
  std::vector<Node*> remembered_;
};

// Computes a node that is not a column from its arguments.
Outcome computeNode(Node& node, Frame& frame);
// AND, OR and CASE, which compute their arguments only for the rows that need them.
Outcome computeLogical(Node& node, Frame& frame);
Outcome computeCase(Node& node, Frame& frame);

// Null if there are none.
std::shared_ptr<const RowErrors> shareErrors(RowErrors errors);
// TRY: a flat vector in which the failed rows are NULL.
VectorPtr nullWhereFailed(const Outcome& outcome);

}  // namespace rubato
