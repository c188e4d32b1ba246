#include "engine/explain/shown_plan.h"

namespace rubato::explain {
namespace {

// For a field of a record's label, in quotes.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '&') {
      result += "&amp;";
    } else if (static_cast<unsigned char>(c) < ' ') {
      result += c == '\n' ? "\\n" : " ";
    } else {
      if (std::string_view("\\\"{}|<>").find(c) != std::string_view::npos) result += '\\';
      result += c;
    }
  }
  return result;
}

std::string_view colorOf(const Node& node) {
  if (node.name.find("Scan") != std::string::npos || node.name == "Values") return "deepskyblue";
  if (node.name.ends_with("Join")) return "orange";
  if (node.name == "Aggregate") return "chartreuse3";
  return node.source || node.name == "LocalExchange" ? "gold" : "white";
}

class GraphWriter {
 public:
  std::string write(const ShownPlan& plan) && {
    text_ = fmt::format("digraph {}_plan {{\n", plan.distributed ? "distributed" : "logical");
    std::vector<size_t> roots;
    for (size_t i = 0; i < plan.fragments.size(); ++i) {
      text_ += fmt::format("subgraph cluster_{} {{\nlabel = \"{}\"\n", i, plan.partitioningOf(i));
      roots.push_back(writeNode(plan.fragments[i].root));
      text_ += "}\n";
    }
    for (const auto& [reader, fragment] : sources_) edges_.emplace_back(reader, roots[fragment]);
    for (const auto& [from, to] : edges_) text_ += fmt::format("plannode_{} -> plannode_{};\n", from, to);
    return text_ + "}\n";
  }

 private:
  size_t writeNode(const Node& node) {
    const size_t number = ++nodes_;
    std::string facts;
    for (const std::string& detail : node.details) facts += escaped(detail) + "\\n";
    if (node.estimate) facts += fmt::format("Estimate: {:.0f} rows\\n", node.estimate->rows);
    if (node.actual) facts += fmt::format("Output: {} rows\\n", node.actual->rows);
    text_ += fmt::format(
        "plannode_{}[label=\"{{{}{}{}}}\", style=\"rounded, filled\", shape=record, fillcolor={}];\n", number,
        escaped(node.title()), facts.empty() ? "" : "|", facts, colorOf(node));
    if (node.source) sources_.emplace_back(number, *node.source);
    for (const Node& child : node.children) {
      const size_t input = writeNode(child);
      edges_.emplace_back(number, input);
    }
    return number;
  }

  std::string text_;
  size_t nodes_ = 0;
  std::vector<std::pair<size_t, size_t>> edges_;
  // From a node to a fragment.
  std::vector<std::pair<size_t, size_t>> sources_;
};

}  // namespace

std::string asGraphviz(const ShownPlan& plan) { return GraphWriter().write(plan); }

}  // namespace rubato::explain
