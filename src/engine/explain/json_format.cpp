#include "engine/explain/indented_json.h"
#include "engine/explain/shown_plan.h"

namespace rubato::explain {
namespace {

class JsonWriter {
 public:
  std::string write(const ShownPlan& plan) && {
    if (!plan.distributed) {
      writeNode("", plan.fragments[0].root);
    } else if (plan.run) {
      json_.object("", [&] { writeRun(plan); });
    } else {
      json_.object("", [&] {
        for (size_t i = 0; i < plan.fragments.size(); ++i)
          writeNode(std::to_string(i), plan.fragments[i].root);
      });
    }
    return json_.take();
  }

 private:
  void writeMillis(std::string_view key, int64_t nanos) {
    json_.number(key, static_cast<double>(nanos) / 1e6);
  }

  void writeTexts(std::string_view key, const std::vector<std::string>& texts) {
    json_.array(key, [&] {
      for (const std::string& text : texts) json_.text("", text);
    });
  }

  void writeRun(const ShownPlan& plan) {
    writeMillis("planningMillis", plan.run->planningNanos);
    writeMillis("executionMillis", plan.run->executionNanos);
    json_.integer("scannedRows", plan.run->scannedRows);
    json_.integer("physicalInputBytes", plan.run->readBytes);
    json_.integer("peakMemoryBytes", plan.run->peakBytes);
    json_.array("fragments", [&] {
      for (size_t i = 0; i < plan.fragments.size(); ++i)
        json_.object("", [&] { writeFragment(i, plan.fragments[i]); });
    });
  }

  void writeFragment(size_t number, const Fragment& fragment) {
    const FragmentRun run = fragment.run.value_or(FragmentRun());
    json_.text("id", std::to_string(number));
    writeTexts("replans", run.replans);
    writeMillis("elapsedMillis", run.nanos);
    json_.boolean("stoppedEarly", run.stoppedEarly);
    writeNode("root", fragment.root);
  }

  void writeNode(std::string_view key, const Node& node) {
    json_.object(key, [&] {
      json_.text("id", std::to_string(nodes_++));
      json_.text("name", node.name);
      json_.object("descriptor", [&] {
        for (const auto& [name, value] : node.descriptor) json_.text(name, value);
      });
      json_.array("outputs", [&] {
        for (const Symbol& symbol : node.outputs) json_.object("", [&] { writeSymbol(symbol); });
      });
      writeTexts("details", node.details);
      json_.array("estimates", [&] {
        if (node.estimate) json_.object("", [&] { writeEstimate(*node.estimate); });
      });
      if (node.actual) json_.object("actual", [&] { writeActual(*node.actual); });
      json_.array("children", [&] {
        for (const Node& child : node.children) writeNode("", child);
      });
    });
  }

  void writeSymbol(const Symbol& symbol) {
    json_.text("symbol", symbol.name);
    json_.text("type", symbol.type);
  }

  void writeEstimate(const Estimate& estimate) {
    json_.number("outputRowCount", estimate.rows);
    json_.number("outputSizeInBytes", estimate.bytes);
    json_.number("cpuCost", estimate.cpu);
    json_.number("memoryCost", estimate.memory);
    json_.number("networkCost", 0);
  }

  void writeActual(const Measurement& actual) {
    json_.integer("outputRowCount", actual.rows);
    json_.boolean("complete", actual.complete);
    writeMillis("cpuMillis", actual.nanos);
    json_.integer("peakMemoryBytes", actual.peakBytes);
    if (!actual.reader) return;
    json_.integer("physicalInputBytes", actual.reader->readBytes);
    json_.integer("files", actual.reader->files);
    json_.integer("skippedFiles", actual.reader->skippedFiles);
    json_.integer("rowGroups", actual.reader->groups);
    json_.integer("skippedRowGroups", actual.reader->skippedGroups);
    json_.integer("rowsSkippedInZones", actual.reader->zoneSkippedRows);
  }

  IndentedJson json_;
  size_t nodes_ = 0;
};

}  // namespace

std::string asJson(const ShownPlan& plan) { return JsonWriter().write(plan); }

}  // namespace rubato::explain
