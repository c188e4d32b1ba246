#pragma once

#include "function/sql_json/path_item.h"

namespace rubato::json {

// Runs a path on one document after the other. Errors are results and not exceptions, as a query may well
// meet one on every row.
class PathEvaluator {
 public:
  PathEvaluator(Path path, Tree& tree) : path_(std::move(path)), tree_(tree) {}

  // A variable without a value is an empty sequence. False if the path fails; error() then says why.
  // Throws if it takes far more steps than the size of its inputs explains.
  bool run(const Node& root, std::span<const std::optional<Item>> variables, size_t inputBytes);
  std::span<const Item> items() const { return items_.first(items_.size()); }
  std::string_view error() const { return error_; }

 private:
  enum class Truth : uint8_t { kFalse, kTrue, kUnknown };

  // What @ and `last` stand for.
  struct Context {
    const Item* current = nullptr;
    int64_t last = -1;
  };

  // All of these push their results onto items_.
  bool evaluate(const PathNode& node, Context context);
  bool evaluateUnwrapped(const PathNode& node, Context context);
  bool applyToEach(const PathNode& node, Context context);
  bool apply(const PathNode& node, const Item& item, Context context, int64_t ordinal);
  bool member(const PathNode& node, const Item& item);
  void descendants(std::string_view key, const Node& parent);
  bool elements(const PathNode& node, const Item& item, Context context);
  bool keyValues(const Item& item, int64_t id);
  bool toFloating(const Item& item);
  bool arithmetic(const PathNode& node, Context context);
  bool pushNumber(const std::optional<Item>& number);
  void pushChildren(const Node& parent);
  bool push(const Item& item);

  // These leave items_ as it was.
  std::optional<Item> singleNumber(const PathNode& node, Context context, bool unwrap);
  std::optional<int64_t> subscript(const PathNode& node, Context context);
  Truth test(const PathNode& node, Context context);
  Truth connect(const PathNode& node, Context context);
  Truth testOperands(const PathNode& node, Context context);
  Truth compare(PathKind kind, std::span<const Item> left, std::span<const Item> right);
  Truth startsWith(std::span<const Item> texts, std::span<const Item> prefix) const;

  void drop(size_t begin, size_t end);
  void spend(int64_t steps);
  bool refuse(std::string_view why);

  Path path_;
  Tree& tree_;
  Calculator calculator_;
  Node root_;
  std::span<const std::optional<Item>> variables_;
  PodVector<Item> items_;
  int64_t budget_ = 0;
  std::string_view error_;
};

}  // namespace rubato::json
