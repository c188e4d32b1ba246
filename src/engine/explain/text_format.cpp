#include "engine/explain/shown_plan.h"
#include "plan/plan_text.h"

namespace rubato::explain {
namespace {

// Three digits or so, in the largest unit that leaves a whole part.
std::string scaled(double amount, double step, std::initializer_list<std::string_view> units) {
  const std::string_view* unit = units.begin();
  for (; amount >= step && unit + 1 != units.end(); ++unit) amount /= step;
  return fmt::format("{:.{}f}{}", amount, unit == units.begin() ? 0 : 2, *unit);
}

std::string sizeText(double bytes) { return scaled(bytes, 1024, {"B", "kB", "MB", "GB", "TB", "PB"}); }
std::string costText(double bytes) { return scaled(bytes, 1024, {"", "k", "M", "G", "T", "P"}); }
std::string timeText(double nanos) { return scaled(nanos, 1000, {"ns", "us", "ms", "s"}); }
std::string rowsText(int64_t rows) { return fmt::format("{} row{}", rows, rows == 1 ? "" : "s"); }

std::vector<std::string> linesBelow(const Node& node) {
  const auto typed = [](const Symbol& symbol) { return symbol.name + ":" + symbol.type; };
  std::vector<std::string> lines = {"Layout: [" + listOf(node.outputs, typed) + "]"};
  if (const std::optional<Estimate>& estimate = node.estimate) {
    lines.push_back(fmt::format("Estimates: {{rows: {:.0f} ({}), cpu: {}, memory: {}, network: 0B}}",
                                estimate->rows, sizeText(estimate->bytes), costText(estimate->cpu),
                                sizeText(estimate->memory)));
  }
  if (const std::optional<Measurement>& actual = node.actual) {
    lines.push_back(fmt::format("CPU: {}, Peak memory: {}, Output: {}{}", timeText(actual->nanos),
                                sizeText(actual->peakBytes), rowsText(actual->rows),
                                actual->complete ? "" : " (stopped early)"));
    if (const std::optional<ReaderProfile>& reader = actual->reader) {
      lines.push_back(
          fmt::format("Physical input: {}, Skipped: {} of {} files, {} of {} row groups, {} in zones",
                      sizeText(reader->readBytes), reader->skippedFiles, reader->files, reader->skippedGroups,
                      reader->groups, rowsText(reader->zoneSkippedRows)));
    }
  }
  lines.insert(lines.end(), node.details.begin(), node.details.end());
  return lines;
}

class TextWriter {
 public:
  std::string write(const ShownPlan& plan) && {
    if (const std::optional<StatementRun>& run = plan.run) {
      text_ += fmt::format("Planning: {}, Execution: {}, Scanned: {}, Physical input: {}, Peak memory: {}\n",
                           timeText(run->planningNanos), timeText(run->executionNanos),
                           rowsText(run->scannedRows), sizeText(run->readBytes), sizeText(run->peakBytes));
    }
    if (!plan.distributed) writeTree(plan.fragments[0].root, "", "");
    for (size_t i = 0; plan.distributed && i < plan.fragments.size(); ++i) writeFragment(plan, i);
    return std::move(text_);
  }

 private:
  // A line break in a name or a literal does not leave the tree.
  void writeLine(std::string_view indent, std::string_view line, std::string_view laterIndent) {
    text_ += indent;
    for (const char c : line) {
      text_ += c;
      if (c == '\n') text_ += laterIndent;
    }
    text_ += '\n';
  }

  void writeFragment(const ShownPlan& plan, size_t number) {
    const std::string indent = "    ";
    const auto line = [&](const std::string& text) { writeLine(indent, text, indent); };
    const Fragment& fragment = plan.fragments[number];
    text_ += fmt::format("Fragment {} [{}]\n", number, plan.partitioningOf(number));
    if (const std::optional<FragmentRun>& run = fragment.run) {
      for (const std::string& reason : run->replans) line("Re-planned: " + reason);
      line("Elapsed: " + timeText(run->nanos) + (run->stoppedEarly ? ", stopped early" : ""));
    }
    line("Output layout: [" +
         listOf(fragment.root.outputs, [](const Symbol& symbol) { return symbol.name; }) + "]");
    line(fmt::format("Output partitioning: {} []", number == 0 ? "SINGLE" : "BROADCAST"));
    writeTree(fragment.root, indent, indent);
    text_ += '\n';
  }

  void writeTree(const Node& node, const std::string& titleIndent, const std::string& indent) {
    const std::string detailIndent = indent + (node.children.empty() ? "    " : "│   ");
    writeLine(titleIndent, node.title(), detailIndent);
    for (const std::string& line : linesBelow(node)) writeLine(detailIndent, line, detailIndent);
    for (const Node& child : node.children) {
      const bool last = &child == &node.children.back();
      writeTree(child, indent + (last ? "└─ " : "├─ "), indent + (last ? "   " : "│  "));
    }
  }

  std::string text_;
};

}  // namespace

std::string asText(const ShownPlan& plan) { return TextWriter().write(plan); }

}  // namespace rubato::explain
