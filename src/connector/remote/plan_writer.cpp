#include "connector/remote/plan_writer.h"

#include "connector/remote/expression_writer.h"
#include "connector/remote/remote_table.h"

namespace rubato::remote {
namespace {

// The FROM and WHERE of a query. Its columns read those of the tables in FROM; none is a constant.
struct Relation {
  std::string from;
  bool isJoin = false;
  std::vector<std::string> where;
  Terms columns;

  std::string clauses() const {
    return " FROM " + from + (where.empty() ? "" : " WHERE " + joinedWith(" AND ", where));
  }
};

using MaybeRelation = std::optional<Relation>;

std::vector<Term> termsOf(const Relation& relation, std::span<const Column> columns) {
  std::vector<Term> terms;
  for (const Column& column : columns) terms.push_back(relation.columns.at(column.id));
  return terms;
}

std::string selectOf(std::span<const Term> terms, const Relation& relation) {
  std::vector<std::string> items;
  for (const Term& term : terms) items.push_back(term.sql + " AS " + outputName(items.size()));
  return "SELECT " + (items.empty() ? "1" : joinedWith(", ", items)) + relation.clauses();
}

bool isSorted(const Plan& plan) {
  return plan.as<Sort>() ||
         ((plan.as<Project>() || plan.as<Filter>() || plan.as<Limit>()) && isSorted(*plan.input()));
}

class PlanWriter {
 public:
  explicit PlanWriter(const Database& database)
      : dialect_(database.dialect()), options_(database.pushdownOptions()) {}

  std::optional<RemoteQuery> query(const Plan& plan) && {
    const MaybeRelation relation = write(plan);
    if (!relation) return {};
    std::vector<Term> outputs = termsOf(*relation, plan.outputs());
    // These end in a subquery of just their outputs.
    const bool whole = plan.as<Aggregate>() || plan.as<Sort>() || plan.as<Limit>();
    return RemoteQuery{whole ? lastSubquery_ : selectOf(outputs, *relation), std::move(outputs),
                       std::move(sources_)};
  }

 private:
  MaybeRelation write(const Plan& plan) {
    if (const auto* scan = plan.as<Scan>()) return writeScan(*scan);
    if (plan.as<Join>()) return writeJoin(plan);
    MaybeRelation input = plan.inputs().size() == 1 ? write(*plan.input()) : std::nullopt;
    if (!input) return {};
    if (const auto* filter = plan.as<Filter>())
      return filtered(std::move(*input), conjunctsOf(filter->predicate));
    if (const auto* project = plan.as<Project>()) return writeProject(*project, std::move(*input));
    if (plan.as<Aggregate>()) return writeAggregate(plan, *input);
    if (plan.as<Sort>()) return writeTopN(plan, *input);
    if (plan.as<Limit>()) return writeLimit(plan, *input);
    return {};
  }

  std::string newAlias() { return fmt::format("t{}", ++aliases_); }

  Relation subquery(std::span<const Column> columns, std::vector<Term> terms, const Relation& input,
                    const std::string& tail = "") {
    const std::string alias = newAlias();
    lastSubquery_ = selectOf(terms, input) + tail;
    Relation relation{fmt::format("({}) {}", lastSubquery_, alias)};
    for (size_t i = 0; i < terms.size(); ++i) {
      terms[i].sql = alias + "." + outputName(i);
      relation.columns[columns[i].id] = std::move(terms[i]);
    }
    return relation;
  }

  Relation subquery(const Plan& plan, const Relation& input, const std::string& tail = "") {
    return subquery(plan.outputs(), termsOf(input, plan.outputs()), input, tail);
  }

  std::optional<std::vector<std::string>> predicates(const Terms& columns,
                                                     std::span<const ExprPtr> conjuncts) const {
    std::vector<std::string> written;
    for (const ExprPtr& conjunct : conjuncts) {
      std::optional<Term> term = ExpressionWriter(dialect_, columns).value(*conjunct);
      if (!term || !term->exact) return {};
      written.push_back(std::move(term->sql));
    }
    return written;
  }

  MaybeRelation filtered(Relation relation, std::span<const ExprPtr> conjuncts) const {
    const auto written = predicates(relation.columns, conjuncts);
    if (!written) return {};
    relation.where.insert(relation.where.end(), written->begin(), written->end());
    return relation;
  }

  MaybeRelation writeScan(const Scan& scan) {
    const auto& table = static_cast<const RemoteTable&>(*scan.table);
    sources_.insert(sources_.end(), table.sources().begin(), table.sources().end());
    const std::string alias = newAlias();
    Relation relation{table.from() + " " + alias};
    for (const ScanColumn& column : scan.columns) {
      Term& term = relation.columns[column.column.id] = table.term(column.tableIndex, alias + ".");
      term.counted = table.estimateColumn(column.tableIndex).distinctValues.has_value();
    }
    return filtered(std::move(relation), scan.filters);
  }

  MaybeRelation writeProject(const Project& project, Relation input) {
    std::vector<Term> terms;
    bool computes = false;
    for (const ExprPtr& expr : project.expressions) {
      std::optional<Term> term = ExpressionWriter(dialect_, input.columns).output(*expr);
      if (!term) return {};
      terms.push_back(std::move(*term));
      computes |= !expr->is(ExprKind::kColumn);
    }
    if (computes) return subquery(project.columns, std::move(terms), input);
    for (size_t i = 0; i < terms.size(); ++i) input.columns[project.columns[i].id] = std::move(terms[i]);
    return input;
  }

  MaybeRelation writeAggregate(const Plan& plan, const Relation& input) {
    const Aggregate& aggregate = *plan.as<Aggregate>();
    if (!options_.aggregations || plan.outputs().empty()) return {};
    ExpressionWriter writer(dialect_, input.columns);
    std::vector<Term> terms;
    std::string groupBy;
    for (const Column& key : aggregate.keys) {
      std::optional<Term> term = writer.groupKey(key);
      if (!term) return {};
      term->counted |= aggregate.keys.size() == 1;
      terms.push_back(std::move(*term));
      groupBy += fmt::format("{} {}", groupBy.empty() ? " GROUP BY" : ",", terms.size());
    }
    for (const AggregateCall& call : aggregate.calls) {
      std::optional<Term> term = writer.aggregate(call);
      if (!term) return {};
      terms.push_back(std::move(*term));
    }
    return subquery(plan.outputs(), std::move(terms), input, groupBy);
  }

  MaybeRelation writeTopN(const Plan& plan, const Relation& input) {
    const Sort& sort = *plan.as<Sort>();
    if (!options_.topN || !sort.limit) return {};
    std::vector<std::string> keys;
    for (const SortKey& key : sort.keys) {
      const std::optional<Term> term = ExpressionWriter(dialect_, input.columns).sortKey(key.column);
      if (!term) return {};
      keys.push_back(dialect_.sortKey(*term, key.descending, key.nullsFirst));
    }
    return subquery(plan, input, fmt::format(" ORDER BY {} LIMIT {}", joinedWith(", ", keys), *sort.limit));
  }

  // A subquery's order is lost, so it cannot choose the rows of a limit around it.
  MaybeRelation writeLimit(const Plan& plan, const Relation& input) {
    const Limit& limit = *plan.as<Limit>();
    if (!limit.count || isSorted(plan)) return {};
    const std::string offset = limit.offset > 0 ? fmt::format(" OFFSET {}", limit.offset) : "";
    return subquery(plan, input, fmt::format(" LIMIT {}{}", *limit.count, offset));
  }

  // The join's tests. It needs an equality that the database can hash or look up.
  std::optional<std::vector<std::string>> joinTests(const Join& join, const Terms& columns) const {
    std::vector<ExprPtr> tests = conjunctsOf(join.condition);
    bool counted = false;
    for (const JoinKey& key : join.keys) {
      if (key.nullsEqual || key.left.type.isFloating()) return {};
      tests.push_back(makeCompare(Comparison::kEqual, makeColumn(key.left), makeColumn(key.right)));
      counted |= columns.at(key.left.id).counted || columns.at(key.right.id).counted;
    }
    // Without a count of distinct keys, no estimate shows whether the join multiplies rows.
    const bool mayMultiply = !counted && join.kind < JoinKind::kSemi;
    return join.keys.empty() || mayMultiply ? std::nullopt : predicates(columns, tests);
  }

  MaybeRelation writeJoin(const Plan& plan) {
    const Join& join = *plan.as<Join>();
    const JoinKind kind = join.kind;
    if (!options_.joins || kind == JoinKind::kFull || kind == JoinKind::kSingle || kind == JoinKind::kMark)
      return {};
    const bool flips =
        kind == JoinKind::kRight || kind == JoinKind::kRightSemi || kind == JoinKind::kRightAnti;
    const bool outer = kind == JoinKind::kLeft || kind == JoinKind::kRight;
    const Plan& secondPlan = *plan.input(flips ? 0 : 1);
    MaybeRelation first = write(*plan.input(flips ? 1 : 0));
    MaybeRelation second = first ? write(secondPlan) : std::nullopt;
    if (!first || !second) return {};
    if (outer) second = subquery(secondPlan, *second);
    for (auto& [id, term] : second->columns) {
      term.nullable |= outer;
      first->columns[id] = term;
    }
    const auto tests = joinTests(join, first->columns);
    if (!tests) return {};
    if (kind >= JoinKind::kSemi) {
      const bool anti = kind == JoinKind::kAnti || kind == JoinKind::kRightAnti;
      second->where.insert(second->where.end(), tests->begin(), tests->end());
      first->where.push_back(fmt::format("{}EXISTS (SELECT 1{})", anti ? "NOT " : "", second->clauses()));
      return first;
    }
    first->from +=
        fmt::format(" {}JOIN {} ON {}", outer ? "LEFT " : "",
                    second->isJoin ? "(" + second->from + ")" : second->from, joinedWith(" AND ", *tests));
    first->isJoin = true;
    first->where.insert(first->where.end(), second->where.begin(), second->where.end());
    return first;
  }

  const Dialect& dialect_;
  const PushdownOptions& options_;
  std::vector<SourceTable> sources_;
  std::string lastSubquery_;
  int aliases_ = 0;
};

}  // namespace

std::string outputName(size_t position) { return fmt::format("c{}", position); }

std::optional<RemoteQuery> writePlan(const Plan& plan, const Database& database) {
  return PlanWriter(database).query(plan);
}

}  // namespace rubato::remote
