// Queries and relations.
#include "sql/printer_writer.h"

namespace rubato::printing {
namespace {

using ast::Relation;
using MatchPtr = std::shared_ptr<const ast::MatchRecognize>;

// The order in which the parts of a relation may follow one another without parentheses.
enum class Layer : uint8_t { kPrimary, kAlias, kMatch, kAliasOfMatch, kSample, kJoin };

Layer layerOf(const Relation& relation) {
  if (const auto* aliased = std::get_if<ast::AliasedRelation>(&relation.node)) {
    return std::holds_alternative<MatchPtr>(aliased->input->node) ? Layer::kAliasOfMatch : Layer::kAlias;
  }
  if (std::holds_alternative<MatchPtr>(relation.node)) return Layer::kMatch;
  if (std::holds_alternative<ast::SampledRelation>(relation.node)) return Layer::kSample;
  return std::holds_alternative<ast::Join>(relation.node) ? Layer::kJoin : Layer::kPrimary;
}

void writeInput(Writer& out, const Relation& input, Layer parent) {
  const bool parentheses = layerOf(input) >= parent;
  out(when(parentheses, "("), input, when(parentheses, ")"));
}

struct RelationWriter {
  Writer& out;
  Layer layer;

  void operator()(const ast::TableReference& table) const {
    out(table.name);
    if (!table.period) return;
    out(table.period->version ? "FOR VERSION" : "FOR TIMESTAMP", table.period->before ? "BEFORE" : "AS OF",
        ValueExpression{table.period->point});
  }
  void operator()(const ast::FileReference& files) const { out(files.path); }
  void operator()(const ast::DerivedTable& derived) const {
    out(when(derived.lateral, "LATERAL"), "(", derived.query, ")");
  }
  void operator()(const ast::Unnest& unnest) const {
    out("UNNEST(", unnest.arguments, ")", when(unnest.withOrdinality, "WITH ORDINALITY"));
  }
  void operator()(const ast::AliasedRelation& aliased) const {
    writeInput(out, *aliased.input, layer);
    out("AS", aliased.alias, inParentheses(aliased.columns));
  }
  void operator()(const ast::SampledRelation& sampled) const {
    writeInput(out, *sampled.input, layer);
    out("TABLESAMPLE", sampled.bernoulli ? "BERNOULLI (" : "SYSTEM (", sampled.percentage, ")");
  }
  void operator()(const ast::Join& join) const {
    constexpr const char* kTypes[] = {"CROSS JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"};
    out(join.left, when(join.natural, "NATURAL"), kTypes[static_cast<size_t>(join.type)]);
    writeInput(out, *join.right, layer);
    out(clause("ON", join.on), clause("USING (", join.usingColumns, ")"));
  }
  void operator()(const MatchPtr& match) const {
    writeInput(out, *match->input, layer);
    out(match);
  }
  void operator()(const std::shared_ptr<const ast::TableFunction>& function) const { out(function); }
  void operator()(const std::shared_ptr<const ast::JsonTable>& table) const { out(table); }
};

void writeFrom(Writer& out, const Relation& relation) {
  const auto* join = std::get_if<ast::Join>(&relation.node);
  if (!join || join->type != ast::JoinType::kCross || join->natural) return out(relation);
  writeFrom(out, *join->left);
  out(",", join->right);
}

void writeGroupingSet(Writer& out, const ast::Expressions& set) {
  const bool bare = set.size() == 1 && !set[0]->is(ast::ExpressionKind::kLambda);
  out(when(!bare, "("), set, when(!bare, ")"));
}

void writeBody(Writer& out, const ast::Select& select) {
  out("SELECT", when(select.distinct, "DISTINCT"), select.items);
  if (select.from) {
    out("FROM");
    writeFrom(out, *select.from);
  }
  out(clause("WHERE", select.where));
  if (select.groupBy) out("GROUP BY", when(select.groupBy->distinct, "DISTINCT"), select.groupBy->elements);
  out(clause("HAVING", select.having), clause("WINDOW", select.windows));
}

void writeBody(Writer& out, const ast::Values& values) { out("VALUES", values.rows); }

void writeBody(Writer& out, const ast::SetOperation& operation) {
  constexpr const char* kOperators[] = {"UNION", "INTERSECT", "EXCEPT"};
  out(operation.operands.front());
  for (size_t i = 1; i < operation.operands.size(); ++i) {
    out(kOperators[static_cast<size_t>(operation.op)], when(operation.all, "ALL"));
    if (operation.corresponding) out("CORRESPONDING", clause("BY (", *operation.corresponding, ")"));
    out(operation.operands[i]);
  }
}

void writeBody(Writer& out, const ast::QueryPtr& inner) { out("(", inner, ")"); }

void writeLimit(Writer& out, const ast::RowLimit& limit) {
  if (!limit.fetch) return out("LIMIT", limit.count, when(!limit.count, "ALL"));
  out("FETCH FIRST", limit.count, limit.withTies ? "ROWS WITH TIES" : "ROWS ONLY");
}

}  // namespace

void write(Writer& out, const ast::SelectItem& item) {
  if (!item.star) return out(item.expression, clause("AS", item.aliases));
  if (!item.expression) return out("*");
  const bool name = item.expression->is(ast::ExpressionKind::kName);
  out(when(!name, "("), item.expression, when(!name, ")"), ".*", clause("AS (", item.aliases, ")"));
}

void write(Writer& out, const ast::GroupingElement& element) {
  constexpr const char* kOpenings[] = {"", "ROLLUP (", "CUBE (", "GROUPING SETS ("};
  out(kOpenings[static_cast<size_t>(element.kind)]);
  for (size_t i = 0; i < element.sets.size(); ++i) {
    out(when(i > 0, ","));
    writeGroupingSet(out, element.sets[i]);
  }
  out(when(element.kind != ast::GroupingElement::Kind::kSimple, ")"));
}

void write(Writer& out, const ast::NamedWindow& named) { out(named.name, "AS", named.window); }

void write(Writer& out, const ast::NamedQuery& named) {
  out(named.name, inParentheses(named.columns), "AS (", named.query, ")");
}

void write(Writer& out, const ast::Query& query) {
  out(query.prelude, clause(query.recursive ? "WITH RECURSIVE" : "WITH", query.with));
  std::visit([&](const auto& body) { writeBody(out, body); }, query.body);
  out(clause("ORDER BY", query.orderBy), clause("OFFSET", query.offset));
  if (query.limit) writeLimit(out, *query.limit);
}

void write(Writer& out, const Relation& relation) {
  std::visit(RelationWriter{out, layerOf(relation)}, relation.node);
}

}  // namespace rubato::printing
