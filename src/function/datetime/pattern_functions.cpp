// Printing and reading times by a pattern.
#include "function/datetime/temporal.h"
#include "function/datetime/time_pattern.h"

namespace rubato {
namespace {

using namespace datetime;

using Text = std::string_view;
using Compiler = TimePattern (*)(Text);

// Null, having failed the row, if the pattern is faulty.
const TimePattern* compiled(CheckedCall& call, Text text, Compiler compile) {
  const TimePattern& pattern = call.prepared(text, compile);
  if (pattern.error.empty()) return &pattern;
  call.invalidArgument("{}", pattern.error);
  return nullptr;
}

Text print(CheckedCall& call, const TimePattern& pattern, const ZonedTimestamp& time) {
  std::string& text = call.scratch();
  text.resize(pattern.maxPrintedSize);
  const char* end = printTime(text.data(), pattern, time);
  if (end) return call.copy({text.data(), static_cast<size_t>(end - text.data())});
  return call.fail(ErrorCode::kNotSupported, "The pattern letter z has no such name for {}; use Z or ZZZ",
                   zoneName(time.zone));
}

template <Compiler kCompile>
Text printTimestamp(CheckedCall& call, Timestamp time, Text format) {
  const TimePattern* pattern = compiled(call, format, kCompile);
  if (!pattern) return {};
  if (!pattern->hasZone) return print(call, *pattern, {time.rounded(3)});
  return call.invalidArgument(
      "format_datetime for TIMESTAMP type, cannot use 'Z' nor 'z' in format, as this type does not contain "
      "TZ "
      "information");
}

template <Compiler kCompile>
Text printZoned(CheckedCall& call, Int128 stored, Text format) {
  const TimePattern* pattern = compiled(call, format, kCompile);
  const ZonedTimestamp time = ZonedTimestamp::unpack(stored);
  return pattern ? print(call, *pattern, {time.instant.rounded(3), time.zone}) : Text();
}

std::optional<ZonedTimestamp> read(CheckedCall& call, Text text, Text format, Compiler compile) {
  const TimePattern* pattern = compiled(call, format, compile);
  if (!pattern) return std::nullopt;
  TextCursor cursor(text);
  ParsedFields fields;
  if (!readPattern(cursor, *pattern, fields) || !cursor.done()) {
    call.invalidArgument(R"(Invalid format: "{}" does not match "{}" at "{}")", text, format, cursor.rest());
    return std::nullopt;
  }
  const std::optional<ZonedTimestamp> time = fields.zoned(call.session().zone);
  if (!time) call.invalidArgument(R"(Cannot parse "{}": there is no such time)", text);
  return time;
}

Int128 readZoned(CheckedCall& call, Text text, Text format) {
  return read(call, text, format, compileJoda).value_or(ZonedTimestamp{}).pack();
}

// These do not take the session's zone, so they read in UTC, where the instant is the clock.

template <Compiler kCompile>
Timestamp readTimestamp(CheckedCall& call, Text text, Text format) {
  return read(call, text, format, kCompile).value_or(ZonedTimestamp{}).instant;
}

int64_t readDate(CheckedCall& call, Text text, Text format) {
  return readTimestamp<compileTeradata>(call, text, format).days();
}

void registerTeradataPatterns(FunctionRegistry& registry) {
  registry.scalar("to_char",
                  {"Prints by a Teradata pattern: yyyy, yy, mm, dd, hh24, hh, mi and ss.",
                   "to_char(TIMESTAMP '2024-02-29 13:05', 'dd/mm/yyyy hh24:mi')", "29/02/2024 13:05"},
                  {{"(timestamp with time zone, varchar) -> varchar", perRow<printZoned<compileTeradata>>}});
  registry.scalar("to_timestamp",
                  {"Reads by a pattern of to_char.", "to_timestamp('24/02/29 13', 'yy/mm/dd hh24')",
                   "2024-02-29 13:00:00.000"},
                  {{"(varchar, varchar) -> timestamp(3)", perRow<readTimestamp<compileTeradata>>}});
  registry.scalar("to_date",
                  {"Reads by a pattern of to_char.", "to_date('29.02.2024', 'dd.mm.yyyy')", "2024-02-29"},
                  {{"(varchar, varchar) -> date", perRow<readDate>}});
}

}  // namespace

void registerTimePatterns(FunctionRegistry& registry) {
  registry.scalar("date_format",
                  {"Prints by a MySQL pattern.",
                   "date_format(TIMESTAMP '2024-02-29 13:05', '%e %b %Y, %l:%i %p')", "29 Feb 2024, 1:05 PM"},
                  {{"(timestamp, varchar) -> varchar", perRow<printTimestamp<compileMySql>>},
                   {"(timestamp with time zone, varchar) -> varchar", perRow<printZoned<compileMySql>>}});
  registry.scalar(
      "date_parse",
      {"Reads by a MySQL pattern.", "date_parse('29/2/24', '%e/%c/%y')", "2024-02-29 00:00:00.000"},
      {{"(varchar, varchar) -> timestamp(3)", perRow<readTimestamp<compileMySql>>}});
  registry.scalar(
      "format_datetime",
      {"Prints by a Joda-Time pattern.",
       "format_datetime(TIMESTAMP '2024-02-29 13:05 Europe/Paris', 'EEE HH:mm ZZ')", "Thu 13:05 +01:00"},
      {{"(timestamp, varchar) -> varchar", perRow<printTimestamp<compileJoda>>},
       {"(timestamp with time zone, varchar) -> varchar", perRow<printZoned<compileJoda>>}});
  registry.scalar("parse_datetime",
                  {"Reads by a Joda-Time pattern.", "parse_datetime('2024-060 +0530', 'yyyy-DDD Z')",
                   "2024-02-29 00:00:00.000 +05:30"},
                  {{"(varchar, varchar) -> timestamp(3) with time zone", inSessionZone<readZoned>}});
  registerTeradataPatterns(registry);
}

}  // namespace rubato
