#include "engine/explain/io_plan.h"

#include <set>

#include "engine/explain/indented_json.h"
#include "optimizer/estimates.h"
#include "plan/canonical/fingerprint.h"

namespace rubato::explain {
namespace {

class IoWriter {
 public:
  IoWriter(const OptimizerSettings& settings, bool withEstimates)
      : estimator_(settings), withEstimates_(withEstimates) {}

  std::string write(const PlanPtr& plan, const Destination& destination) && {
    json_.object("", [&] {
      json_.array("inputTableColumnInfos", [&] { writeInputs(plan); });
      if (destination.table) writeTable("outputTable", *destination.table);
      writeEstimate(plan);
    });
    return json_.take();
  }

 private:
  void writeInputs(const PlanPtr& plan) {
    if (plan->as<Shared>() && !sharedSeen_.insert(plan->as<Shared>()->id).second) return;
    // A table that takes no filters has them just above its scan.
    const auto* filter = plan->as<Filter>();
    const auto* scan = (filter ? plan->input() : plan)->as<Scan>();
    if (!scan) {
      for (const PlanPtr& input : plan->inputs()) writeInputs(input);
    } else if (const PlanPtr pushed = scan->table->pushedPlan()) {
      writeInputs(pushed);
    } else if (scan->table->isTemporary()) {
      for (const PlanPtr& part : scan->table->definingPlans()) writeInputs(part);
    } else if (inputsSeen_.insert(fingerprintOf(*plan).hash).second) {
      std::vector<ExprPtr> conjuncts = conjunctsOf(filter ? filter->predicate : nullptr);
      conjuncts.insert(conjuncts.end(), scan->filters.begin(), scan->filters.end());
      json_.object("", [&] {
        writeTable("table", scan->table->name());
        json_.object("constraint", [&] { writeConstraint(*scan, staticDomainsOf(conjuncts)); });
        writeEstimate(plan);
      });
    }
  }

  void writeTable(std::string_view key, const TableName& name) {
    json_.object(key, [&] {
      json_.text("catalog", name.catalog);
      json_.object("schemaTable", [&] {
        json_.text("schema", name.schema);
        json_.text("table", name.table);
      });
    });
  }

  void writeConstraint(const Scan& scan, const std::vector<ColumnDomain>& domains) {
    const bool none =
        std::ranges::any_of(domains, [](const ColumnDomain& column) { return column.domain.isNone(); });
    json_.boolean("none", none);
    json_.array("columnConstraints", [&] {
      for (const ScanColumn& scanned : scan.columns) {
        const auto found = std::ranges::find(domains, scanned.column, &ColumnDomain::column);
        if (none || found == domains.end()) continue;
        json_.object("", [&] {
          json_.text("columnName", scan.table->columns()[scanned.tableIndex].name);
          json_.text("type", scanned.column.type.toString());
          json_.object("domain", [&] { writeDomain(found->domain); });
        });
      }
    });
  }

  void writeDomain(const Domain& domain) {
    json_.boolean("nullsAllowed", domain.hasNull());
    json_.array("ranges", [&] {
      for (const ValueRange& range : domain.ranges()) {
        json_.object("", [&] {
          writeBound("low", range.low, range.lowIncluded, "ABOVE");
          writeBound("high", range.high, range.highIncluded, "BELOW");
        });
      }
    });
  }

  void writeBound(std::string_view key, const std::optional<Value>& value, bool included,
                  std::string_view open) {
    json_.object(key, [&] {
      if (value) json_.text("value", valueText(*value));
      json_.text("bound", value && included ? "EXACTLY" : open);
    });
  }

  // The costs are those of the whole subplan.
  const Estimate& totalOf(const PlanPtr& plan) {
    if (const auto known = totals_.find(plan.get()); known != totals_.end()) return known->second;
    const auto rowsOf = [&](const PlanPtr& part) { return estimator_.rows(part); };
    Estimate total = estimateOf(*plan, rowsOf, rowsOf(plan));
    for (const PlanPtr& input : plan->inputs()) {
      if (plan->as<Shared>() && totals_.contains(input.get())) continue;
      total.cpu += totalOf(input).cpu;
      total.memory += totalOf(input).memory;
    }
    return totals_[plan.get()] = total;
  }

  void writeEstimate(const PlanPtr& plan) {
    const Estimate& total = totalOf(plan);
    const auto figure = [&](std::string_view key, double value) {
      withEstimates_ ? json_.number(key, value) : json_.text(key, "NaN");
    };
    json_.object("estimate", [&] {
      figure("outputRowCount", total.rows);
      figure("outputSizeInBytes", total.bytes);
      figure("cpuCost", total.cpu);
      figure("maxMemory", total.memory);
      figure("networkCost", 0);
    });
  }

  IndentedJson json_;
  Estimator estimator_;
  bool withEstimates_;
  std::set<uint32_t> sharedSeen_;
  std::set<PlanHash> inputsSeen_;
  std::unordered_map<const Plan*, Estimate> totals_;
};

}  // namespace

std::string describeInputsAndOutput(const PlanPtr& plan, const Destination& destination,
                                    const OptimizerSettings& settings, bool withEstimates) {
  return IoWriter(settings, withEstimates).write(plan, destination);
}

}  // namespace rubato::explain
