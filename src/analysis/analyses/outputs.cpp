// What a statement writes, creates, changes or drops.
#include "analysis/analyses.h"
#include "analysis/subject.h"

namespace rubato::analysis {
namespace {

void find(Subject& subject, Result& result) {
  if (!subject.work.onlyExplained) result.outputs = subject.work.outputs;
}

void write(const Result& result, uint32_t /*asked*/, JsonOut& json) {
  json.objects("outputs", result.outputs, [&](const Output& output) {
    json.text("kind", output.kind);
    json.text("name", output.name);
    const bool isRelation = output.kind == "table" || output.kind.ends_with("view");
    isRelation ? json.text("table", output.name) : json.null("table");
    json.text("operation", output.operation);
    json.texts("columns", output.columns);
  });
}

}  // namespace

const Analysis kOutputsAnalysis{"outputs", kOutputs, find, write};

}  // namespace rubato::analysis
