#include "advice/log/sql_log.h"

#include "base/text_parts.h"
#include "sql/lexer.h"
#include "sql/limits.h"
#include "sql/parser.h"

namespace rubato::advice {
namespace {

// What follows a bad statement is split again, so little is split at a time.
constexpr size_t kBlockBytes = 8 << 10;

std::optional<ast::Statement> tryToParse(std::string_view sql) {
  try {
    return parseStatement(sql);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// The first semicolon that ends a line, or npos.
size_t findLineEndingSemicolon(std::string_view sql) {
  for (size_t at = sql.find(';'); at != sql.npos; at = sql.find(';', at + 1)) {
    const size_t next = sql.find_first_not_of(" \t\r", at + 1);
    if (next != sql.npos && sql[next] == '\n') return at;
  }
  return sql.npos;
}

bool hasTokens(std::string_view sql) { return grammar::Lexer(sql).next().kind != grammar::TokenKind::kEnd; }

}  // namespace

void SqlLog::addLine(std::string_view line, const LogPlace& place) {
  if (text_.empty()) place_ = place;
  text_ += line;
  if (text_.size() >= std::max(drainAt_, kBlockBytes)) drain(false);
}

void SqlLog::drain(bool atEnd) {
  while (takeStatements(atEnd)) {
  }
  text_.erase(0, std::exchange(done_, 0));
  drainAt_ = 2 * text_.size();
}

// True if it stopped at a bad statement, and the rest has to be split again.
bool SqlLog::takeStatements(bool atEnd) {
  const std::string_view rest = std::string_view(text_).substr(done_);
  const Script script = splitStatements(rest);
  for (const std::string_view sql : script.statements) {
    if (takeUnclosed(sql)) return true;
    take(sql);
  }
  if (script.unfinished.empty()) {
    moveTo(rest.end());
  } else if (atEnd || script.unfinished.size() > kMaxStatementBytes) {
    if (takeUnclosed(script.unfinished)) return true;
    takeUnterminated(script.unfinished);
  } else {
    moveTo(script.unfinished.begin());
  }
  return false;
}

// A quote or comment that is not closed would swallow the statements after it.
bool SqlLog::takeUnclosed(std::string_view sql) {
  const size_t end = findLineEndingSemicolon(sql);
  if (end == sql.npos || tryToParse(sql)) return false;
  take(sql.substr(0, end));
  return true;
}

// It is one statement, or else one a line.
void SqlLog::takeUnterminated(std::string_view sql) {
  std::vector<std::string_view> lines = split(sql, "\n");
  std::erase_if(lines, [](std::string_view line) { return !hasTokens(line); });
  constexpr size_t kLinesTried = 8;
  const std::span tried = std::span(lines).first(std::min(lines.size(), kLinesTried));
  const size_t whole = std::ranges::count_if(tried, [](auto line) { return tryToParse(line).has_value(); });
  if (2 * whole <= tried.size() || tryToParse(sql)) lines = {sql};
  for (const std::string_view line : lines) take(trim(line));
  moveTo(sql.end());
}

void SqlLog::take(std::string_view sql) {
  moveTo(sql.begin());
  QueryEvent event{.sql = std::string(sql), .catalog = session_.catalog, .schema = session_.schema};
  if (const std::optional<std::string> name = executedName(sql); name && session_.prepared.contains(*name))
    event.preparedSql = session_.prepared[*name];
  visitor_.query(std::move(event), place_);
  applyToSession(sql);
  moveTo(sql.end());
}

void SqlLog::moveTo(const char* position) {
  const std::string_view passed(text_.data() + done_, position);
  place_.line += std::ranges::count(passed, '\n');
  done_ += passed.size();
}

void SqlLog::applyToSession(std::string_view sql) {
  const grammar::Token first = grammar::Lexer(sql).next();
  if (!first.is("USE") && !first.is("PREPARE")) return;
  const std::optional<ast::Statement> statement = tryToParse(sql);
  if (!statement) return;
  if (const auto* use = std::get_if<ast::Use>(&statement->node)) {
    const std::vector<ast::Identifier>& parts = use->schema.parts;
    session_.moveTo(parts.size() > 1 ? parts.front().name : "", parts.back().name);
  } else if (const auto* prepare = std::get_if<ast::Prepare>(&statement->node)) {
    session_.prepared[prepare->name.name] = prepare->sql;
  }
}

}  // namespace rubato::advice
