#include "analysis/choice.h"

#include <algorithm>

#include "analysis/analysis.h"
#include "base/text_parts.h"

namespace rubato::analysis {
namespace {

struct Choice {
  std::string_view name;
  uint32_t bits;
};

constexpr Choice kChoices[] = {
    {"syntax", 0},
    {"statementType", 0},
    {"valid", kValidity},
    {"errors", kValidity},
    {"tables", kInputs},
    {"predicates", kInputs | kPredicates},
    {"partitions", kInputs | kPartitions},
    {"inputs", kInputs | kPredicates | kPartitions},
    {"outputs", kOutputs},
    {"lineage", kLineage},
    {"fingerprint", kFingerprint},
    {"lastUpdate", kLastUpdate},
    {"cacheable", kCacheable},
    {"materializedView", kMaterializedView},
    {"estimate", kEstimate},
    {"subplans", kSubplans},
    {"all", kDefaultAnalyses},
};

uint32_t bitsOf(std::string_view name) {
  const auto* found = std::ranges::find(kChoices, name, &Choice::name);
  if (found != std::end(kChoices)) return found->bits;
  std::string known;
  for (const Choice& choice : kChoices) known += fmt::format("{}{}", known.empty() ? "" : ", ", choice.name);
  fail(ErrorCode::kInvalidArguments, "There is no analysis '{}'; choose among {}", name, known);
}

}  // namespace

uint32_t chooseAnalyses(std::string_view names) {
  uint32_t bits = 0;
  for (const std::string_view name : split(names, ",")) bits |= bitsOf(trim(name));
  return bits;
}

}  // namespace rubato::analysis
