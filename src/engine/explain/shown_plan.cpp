#include "engine/explain/shown_plan.h"

#include <algorithm>

namespace rubato::explain {
namespace {

bool readsTable(const Node& node) {
  return node.name == "TableScan" || node.name == "ScanFilter" ||
         std::ranges::any_of(node.children, readsTable);
}

}  // namespace

std::string Node::title() const {
  std::string text = name + "[";
  for (const auto& entry : descriptor) {
    text += fmt::format("{}{} = {}", &entry == descriptor.data() ? "" : ", ", entry.first, entry.second);
  }
  return text + "]";
}

std::string_view ShownPlan::partitioningOf(size_t fragment) const {
  return fragment > 0 && readsTable(fragments[fragment].root) ? "SOURCE" : "SINGLE";
}

}  // namespace rubato::explain
