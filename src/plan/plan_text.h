#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "plan/plan.h"

namespace rubato {

template <typename Items, typename ToText>
std::string listOf(const Items& items, ToText toText) {
  std::string text;
  for (const auto& item : items) {
    if (&item != &*std::begin(items)) text += ", ";
    text += toText(item);
  }
  return text;
}

// "LeftJoin", "CrossJoin".
std::string joinName(const Join& join);

// The parts of plan nodes as text, with a name of its own for each column.
class PlanText {
 public:
  explicit PlanText(const PlanIds& ids) : ids_(ids) {}

  // So that the tables' columns get the plain names, in the order of the scans.
  void nameScannedColumns(const Plan& plan);

  std::string text(const Column& column);
  std::string text(const ScanColumn& column);
  std::string text(const ExprPtr& expr);
  std::string text(const SortKey& key);
  std::string text(const JoinKey& key);
  std::string text(const AggregateCall& call);
  std::string text(const FrameBound& bound);
  std::string text(const WindowFrame& frame);
  std::string text(const WindowCall& call);
  template <typename T>
  std::string text(const std::vector<T>& items) {
    return "[" + list(items) + "]";
  }
  template <typename Items>
  std::string list(const Items& items) {
    return listOf(items, [&](const auto& item) { return text(item); });
  }
  // Nothing for a null expression.
  std::string clause(std::string_view keyword, const ExprPtr& expr);

 private:
  const std::string& name(ColumnId id);

  const PlanIds& ids_;
  std::unordered_map<ColumnId, std::string> names_;
  std::unordered_map<std::string, int> uses_;
  std::unordered_set<std::string> taken_;
  std::unordered_set<uint32_t> namedShared_;
};

}  // namespace rubato
