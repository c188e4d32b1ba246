#pragma once

#include <deque>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "expr/dictionary_memo.h"
#include "expr/domain_matcher.h"
#include "expr/expr.h"

// The evaluator's own form of expressions.
namespace rubato {

class Frame;

// What an expression gave for some rows. A failed row holds a value that is safe to read.
struct Outcome {
  VectorPtr vector;
  // Null if no row failed.
  std::shared_ptr<const RowErrors> errors;
};

// One distinct subexpression, with all that one thread keeps about it.
struct Node {
  struct Remembered {
    const Frame* frame;
    Outcome outcome;
    // The vector, flattened when first asked for.
    VectorPtr flat;
  };

  ExprPtr expr;
  std::vector<Node*> arguments;
  // The same for every row.
  bool constant = false;
  // Cannot fail, and costs less on all rows than picking out the rows that need it.
  bool cheap = false;
  // Wanted in more than one place.
  bool shared = false;
  // Set if it is a function of just this column.
  Node* soleColumn = nullptr;

  size_t position = 0;                   // kColumn
  std::unique_ptr<ScalarKernel> kernel;  // kCall
  std::unique_ptr<DomainMatcher> list;   // kIn
  bool listHasNull = false;

  Outcome constantRow;
  DictionaryMemo<Outcome> entries;
  // For the frames now open, the innermost last.
  std::vector<Remembered> remembered;
};

// Turns trees into nodes, one for each distinct subexpression. COALESCE becomes CASE, and IN becomes OR
// unless its list is of literals.
class NodeGraph {
 public:
  NodeGraph(std::span<const ExprPtr> expressions, std::span<const Column> layout);

  const std::vector<Node*>& roots() const { return roots_; }

 private:
  Node* add(const ExprPtr& expr, std::span<const Column> layout);
  Node* intern(const ExprPtr& expr, std::vector<Node*> arguments, std::span<const Column> layout);

  std::deque<Node> nodes_;
  std::vector<Node*> roots_;
  std::unordered_map<ExprPtr, Node*> byAddress_;
  std::unordered_multimap<size_t, Node*> byHash_;
};

}  // namespace rubato
