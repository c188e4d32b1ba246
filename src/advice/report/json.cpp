#include "advice/report/sections.h"
#include "analysis/json_out.h"

namespace rubato::advice {
namespace {

using analysis::JsonOut;

void writeFraction(std::string_view key, std::optional<double> number, JsonOut& json) {
  number ? json.value(key, Value::ofDouble(Type::doublePrecision(), *number)) : json.null(key);
}

void writeLog(const LogSummary& log, JsonOut& json) {
  json.integer("statements", log.statements);
  json.integer("failed", log.failed);
  json.integer("invalid", log.invalid);
  json.integer("badLines", log.badLines);
  json.integer("repeatedRuns", log.repeatedRuns);
  writeFraction("days", log.days, json);
  json.objects("problems", log.problems, [&](const LogProblem& problem) {
    json.text("place", problem.place);
    json.text("message", problem.message);
  });
}

void writeOption(const LayoutOption& option, JsonOut& json) {
  json.text("kind", nameOf(option.kind));
  json.text("column", option.column);
  json.integer("bytesReadPerWeek", std::llround(option.readBytes));
  json.integer("bytesSavedPerWeek", std::llround(option.savedBytes));
  json.integer("rewriteBytes", std::llround(option.rewriteBytes));
  writeFraction("paybackDays", option.paybackDays(), json);
  json.text("copy", option.rewrite.copy);
  json.texts("sql", option.rewrite.statements);
  json.texts("notes", option.rewrite.notes);
}

void writeTable(const TableAdvice& table, JsonOut& json) {
  json.text("table", table.table);
  json.integer("scans", table.scans);
  json.integer("rows", std::llround(table.rows));
  json.integer("storedBytes", std::llround(table.storedBytes));
  json.integer("bytesReadPerWeek", std::llround(table.readBytes));
  const LayoutOption* advised = table.advised();
  if (advised) {
    json.object("advice", [&] { writeOption(*advised, json); });
  } else {
    json.null("advice");
    json.text("reason", table.reason);
  }
  json.objects("alternatives", std::span(table.options).subspan(advised ? 1 : 0),
               [&](const LayoutOption& option) { writeOption(option, json); });
  json.objects("unreadColumns", table.unreadColumns, [&](const UnreadColumn& column) {
    json.text("name", column.name);
    column.bytes ? json.integer("storedBytes", std::llround(*column.bytes)) : json.null("storedBytes");
  });
}

void writeRepeats(std::string_view key, std::string_view detail, std::span<const Repeat> repeats,
                  JsonOut& json) {
  json.objects(key, repeats, [&](const Repeat& repeat) {
    json.text("fingerprint", repeat.fingerprint);
    json.integer("runs", repeat.runs);
    if (!detail.empty()) {
      json.integer("queries", repeat.queries);
      json.text(detail, repeat.detail);
    }
    json.integer("loggedBytes", repeat.loggedBytes);
    json.texts("tables", repeat.tables);
    json.text("example", repeat.example);
  });
}

}  // namespace

std::string asJson(const Report& report) {
  std::string out;
  JsonOut json(out);
  json.object("", [&] {
    json.text("target", nameOf(report.target));
    json.object("log", [&] { writeLog(report.log, json); });
    json.objects("tables", report.tables, [&](const TableAdvice& table) { writeTable(table, json); });
    writeRepeats("duplicates", "", report.duplicates, json);
    writeRepeats("viewCandidates", "column", report.viewCandidates, json);
    writeRepeats("sharedSubplans", "operation", report.sharedSubplans, json);
  });
  return out + '\n';
}

}  // namespace rubato::advice
