#include "cli/advise_command.h"

#include "advice/advise.h"
#include "cli/file_io.h"
#include "cli/terminal_text.h"

namespace rubato {

int runAdvise(Engine& engine, const Session& session, const AdviseOptions& options) {
  const advice::Report report =
      advice::advise(engine, session,
                     {.logs = options.logs,
                      .target = options.target == "trino" ? advice::Target::kTrino : advice::Target::kRubato,
                      .days = options.days > 0 ? std::optional(options.days) : std::nullopt,
                      .listed = options.top});
  Output output([] {});
  output.text() = options.format == "JSON"   ? advice::asJson(report)
                  : options.format == "HTML" ? advice::asHtml(report)
                                             : printable(advice::asText(report));
  try {
    output.flush();
  } catch (const Error&) {
    if (!output.closedByReader()) throw;
  }
  const advice::LogSummary& log = report.log;
  if (log.statements > log.failed + log.invalid) return kExitSuccess;
  writeStandardError("rubato: the log has no statement that can be used\n");
  return kExitFailedStatement;
}

}  // namespace rubato
