// Hashes by which statements that do the same, or the same but for their literals, find each other.
#include "plan/canonical/fingerprint.h"

#include "analysis/analyses.h"
#include "analysis/subject.h"
#include "base/text.h"
#include "sql/lexer.h"
#include "sql/printer.h"
#include "type/value_text.h"

namespace rubato::analysis {
namespace {

using grammar::Token;
using grammar::TokenKind;

bool isLiteral(const Token& token) {
  return token.kind >= TokenKind::kString && token.kind <= TokenKind::kDouble;
}

// For what has no plan. The printer has settled spacing and comments.
PlanHash hashOfTokens(std::string_view sql, HashDetail detail) {
  const PlanHash anyLiteral = hashText("literal");
  const PlanHash comma = hashText(",");
  std::vector<PlanHash> parts;
  grammar::Lexer lexer(sql);
  for (Token token = lexer.next(); token.kind != TokenKind::kEnd; token = lexer.next()) {
    if (!isLiteral(token)) {
      parts.push_back(hashText(asciiLower(token.text)));
    } else if (detail == HashDetail::kExact) {
      parts.push_back(hashText(token.text));
    } else if (parts.size() > 1 && parts.back() == comma && parts[parts.size() - 2] == anyLiteral) {
      parts.pop_back();
    } else {
      parts.push_back(anyLiteral);
    }
  }
  return hashList(parts);
}

PlanHash hashOf(Subject& subject, HashDetail detail) {
  const Work& work = subject.work;
  PlanHash hash;
  if (work.plan) {
    hash = fingerprintOf(*subject.normalized(), detail).hash;
    if (std::holds_alternative<ast::QueryPtr>(subject.statement.node)) return hash;
    hash = hashParts(hash, subject.statement.name, hashOfTokens(work.clauses, detail));
  } else {
    // What its names mean depends on the session.
    const Session& session = subject.context.session;
    hash = hashParts(hashOfTokens(printSql(subject.statement), detail), session.catalog, session.schema);
    if (detail == HashDetail::kExact) {
      for (const Value& value : subject.context.binding.parameters)
        hash = hashParts(hash, toSqlLiteral(value));
    }
  }
  for (const Output& output : work.outputs) {
    hash = hashParts(hash, output.operation, output.name);
    for (const std::string& column : output.columns) hash = hashParts(hash, column);
  }
  return hash;
}

void find(Subject& subject, Result& result) {
  result.fingerprint = {hashOf(subject, HashDetail::kExact), hashOf(subject, HashDetail::kShape)};
}

void write(const Result& result, uint32_t /*asked*/, JsonOut& json) {
  if (!result.fingerprint) return json.null("fingerprint");
  json.object("fingerprint", [&] {
    json.text("exact", result.fingerprint->exact.toString());
    json.text("shape", result.fingerprint->shape.toString());
  });
}

}  // namespace

const Analysis kFingerprintAnalysis{"fingerprint", kFingerprint, find, write};

}  // namespace rubato::analysis
