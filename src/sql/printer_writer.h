#pragma once

#include <string>
#include <string_view>

#include "sql/extended_syntax.h"
#include "sql/json_syntax.h"

// What the printer's files share. A part is anything that has an overload of write(). Only a `const char*`
// and Keywords are written as they are: a std::string always becomes a quoted literal.
namespace rubato::printing {

// Collects tokens, and puts the spaces between them.
class Writer {
 public:
  template <typename... Parts>
  void operator()(const Parts&... parts) {
    (write(*this, parts), ...);
  }

  // Keywords and punctuation.
  void syntax(std::string_view text);
  void token(std::string_view text);
  void omitNextSpace() { spaceDue_ = false; }

  std::string text() && { return std::move(text_); }

 private:
  std::string text_;
  bool spaceDue_ = false;
};

// A field of the tree that holds keywords or an operator.
struct Keywords {
  std::string_view text;
};

inline std::vector<Keywords> keywordList(const std::vector<std::string>& fields) {
  std::vector<Keywords> list;
  list.reserve(fields.size());
  for (const std::string& field : fields) list.push_back({field});
  return list;
}

// A name that the tree keeps without its quoting.
struct BareName {
  std::string_view text;
};

struct NoSpace {};

// A part and the syntax around it, all left out if the part is absent or empty.
template <typename Part>
struct Clause {
  const char* before;
  const Part& part;
  const char* after;
};

template <typename Part>
Clause<Part> clause(const char* before, const Part& part, const char* after = "") {
  return {before, part, after};
}

template <typename Part>
Clause<Part> inParentheses(const Part& part) {
  return {"(", part, ")"};
}

inline const char* when(bool condition, const char* syntax) { return condition ? syntax : ""; }

// Whether the parser might take a name for a keyword at the start of an expression or a type.
bool mayBeKeyword(std::string_view name);

// ---- printer_writer.cpp ----

void write(Writer& out, const char* syntax);
void write(Writer& out, Keywords keywords);
void write(Writer& out, BareName name);
void write(Writer& out, NoSpace);
void write(Writer& out, const std::string& literal);
void write(Writer& out, int64_t number);
void write(Writer& out, const ast::Identifier& name);
void write(Writer& out, const ast::QualifiedName& name);
void write(Writer& out, const ast::TypeName& type);

// ---- printer_expressions.cpp ----

// For where the grammar takes no comparison or logic without parentheses.
struct ValueExpression {
  const ast::ExpressionPtr& node;

  explicit operator bool() const { return node != nullptr; }
};

void write(Writer& out, const ast::Expression& node);
void write(Writer& out, ValueExpression value);
void write(Writer& out, const ast::SortItem& item);
void write(Writer& out, const ast::Window& window);

// ---- printer_queries.cpp ----

void write(Writer& out, const ast::Query& query);
void write(Writer& out, const ast::Relation& relation);

// ---- printer_json.cpp ----

void writeJsonCall(Writer& out, const ast::Expression& node);
void write(Writer& out, const ast::JsonTable& table);

// ---- printer_extended.cpp ----

void write(Writer& out, const ast::Property& property);
void write(Writer& out, const ast::NamedExpression& measure);
// All but the measures.
void write(Writer& out, const ast::RowMatching& matching);
// All but the input.
void write(Writer& out, const ast::MatchRecognize& match);
void write(Writer& out, const ast::TableFunction& function);
void write(Writer& out, const ast::RoutineParameter& parameter);
void write(Writer& out, const ast::Routine& routine);
void write(Writer& out, const ast::QueryPrelude& prelude);

// ---- Parts made of parts ----

template <typename Part>
void write(Writer& out, const std::shared_ptr<Part>& part) {
  if (part) out(*part);
}

template <typename Part>
void write(Writer& out, const std::optional<Part>& part) {
  if (part) out(*part);
}

template <typename... Parts>
void write(Writer& out, const std::variant<Parts...>& choice) {
  std::visit([&](const auto& part) { out(part); }, choice);
}

template <typename Parts>
void writeSeparated(Writer& out, const Parts& parts, const char* separator) {
  for (size_t i = 0; i < parts.size(); ++i) out(when(i > 0, separator), parts[i]);
}

template <typename Part>
void write(Writer& out, const std::vector<Part>& parts) {
  writeSeparated(out, parts, ",");
}

template <typename Part>
void write(Writer& out, const Clause<Part>& clause) {
  if constexpr (requires { clause.part.empty(); }) {
    if (clause.part.empty()) return;
  } else if (!clause.part) {
    return;
  }
  out(clause.before, clause.part, clause.after);
}

}  // namespace rubato::printing
