#include "advice/advise.h"

#include <future>

#include "advice/layout/layout_advice.h"
#include "advice/workload.h"

namespace rubato::advice {
namespace {

Report makeReport(Engine& engine, const Session& defaults, const AdviceOptions& options) {
  Workload workload(engine, defaults);
  for (const std::string& path : options.logs) readQueryLog(path, workload);
  workload.finish();

  Report report{.target = options.target, .log = workload.summary()};
  report.log.days = options.days.value_or(report.log.days);
  workload.repeats().list(options.listed, report);
  for (const auto& [name, use] : workload.tables())
    report.tables.push_back(adviseTable(engine, use, options.target, 7 / report.log.days));
  std::ranges::stable_sort(report.tables, std::greater(), [](const TableAdvice& table) {
    return std::pair(table.advised() ? table.advised()->savedBytes : 0, table.readBytes);
  });
  return report;
}

}  // namespace

Report advise(Engine& engine, const Session& defaults, const AdviceOptions& options) {
  // A new thread has a stack that is deep enough for any statement.
  return std::async(std::launch::async, [&] { return makeReport(engine, defaults, options); }).get();
}

}  // namespace rubato::advice
