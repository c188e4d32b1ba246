// Which values of each table's columns matter. The optimizer has already moved every conjunct down to the
// scans and copied it across equalities.
#include <algorithm>

#include "analysis/analyses.h"
#include "analysis/guesses.h"
#include "analysis/subject.h"

namespace rubato::analysis {
namespace {

// A guessed column gets the type that it is compared as.
ExprPtr withGuessedTypes(const ExprPtr& expr) {
  if (expr->isOperator(Operator::kCast) && expr->arguments[0]->is(ExprKind::kColumn)) {
    return makeColumn({expr->arguments[0]->column, expr->type.isText() ? Type::varchar() : expr->type});
  }
  if (expr->is(ExprKind::kCall)) return expr;
  std::vector<ExprPtr> arguments;
  arguments.reserve(expr->arguments.size());
  for (const ExprPtr& argument : expr->arguments) arguments.push_back(withGuessedTypes(argument));
  return withArguments(expr, std::move(arguments));
}

bool compareAlike(const Type& a, const Type& b) { return a == b || (a.isInteger() && b.isInteger()); }

// Conjuncts that take a column for values of unlike types are left out, which only widens the domains.
ExprPtr guessedPredicate(const Read& read) {
  std::vector<ExprPtr> kept;
  std::unordered_map<ColumnId, Type> types;
  for (const ExprPtr& filter : read.filters) {
    ExprPtr typed = withGuessedTypes(filter);
    bool consistent = true;
    forEachColumn(*typed, [&](const Column& column) {
      if (column.type.is(TypeKind::kUnknown)) return;
      consistent &= compareAlike(types.try_emplace(column.id, column.type).first->second, column.type);
    });
    if (consistent) kept.push_back(std::move(typed));
  }
  return replaceColumns(makeAnd(std::move(kept)), [&](ColumnId id) {
    return types.contains(id) ? makeColumn({id, types[id]}) : nullptr;
  });
}

TableUse useOf(const Read& read) {
  TableUse use{.scan = read.plan, .filters = read.filters};
  std::vector<ColumnDomain> domains =
      domainsOf(isStandIn(read.table()) ? guessedPredicate(read) : makeAnd(read.filters));
  for (const auto& [column, index] : read.scan().columns) {
    use.columns.push_back(index);
    const auto found = std::ranges::find(domains, column, &ColumnDomain::column);
    if (found == domains.end() || found->domain.isAll()) continue;
    use.predicates.push_back({read.table().columns()[index].name, std::move(found->domain)});
  }
  return use;
}

// A row matters if it does to any use.
std::vector<Predicate> commonPredicates(std::span<const TableUse> uses) {
  std::vector<Predicate> common = uses.front().predicates;
  for (const TableUse& use : uses.subspan(1)) {
    for (auto& [column, domain] : common) {
      const auto other = std::ranges::find(use.predicates, column, &Predicate::column);
      const bool restricts =
          other != use.predicates.end() && compareAlike(domain.type(), other->domain.type());
      domain = restricts ? domain.unite(other->domain) : Domain::all(domain.type());
    }
  }
  std::erase_if(common, [](const Predicate& predicate) { return predicate.domain.isAll(); });
  return common;
}

void find(Subject& subject, Result& result) {
  for (const Read& read : subject.reads()) {
    const auto input = std::ranges::find(result.inputs, read.table().name(), &Input::name);
    if (input != result.inputs.end()) input->uses.push_back(useOf(read));
  }
  for (Input& input : result.inputs) {
    if (!input.uses.empty()) input.predicates = commonPredicates(input.uses);
  }
}

void writeBound(std::string_view key, const std::optional<Value>& bound, JsonOut& json) {
  bound ? json.value(key, *bound) : json.null(key);
}

void writeList(std::span<const Predicate> predicates, JsonOut& json) {
  json.objects("predicates", predicates, [&](const Predicate& predicate) {
    const Domain& domain = predicate.domain;
    json.text("column", predicate.column);
    json.text("type", domain.type().toString());
    json.array("values", [&] {
      for (const ValueRange& range : domain.ranges()) {
        if (range.isPoint()) json.value("", *range.low);
      }
    });
    json.array("ranges", [&] {
      for (const ValueRange& range : domain.ranges()) {
        if (range.isPoint()) continue;
        json.object("", [&] {
          writeBound("low", range.low, json);
          json.boolean("lowInclusive", range.low && range.lowIncluded);
          writeBound("high", range.high, json);
          json.boolean("highInclusive", range.high && range.highIncluded);
        });
      }
    });
    json.boolean("nullAllowed", domain.hasNull());
  });
}

}  // namespace

void writePredicates(const Input& input, JsonOut& json) {
  writeList(input.predicates, json);
  json.objects("scans", input.uses, [&](const TableUse& use) {
    const std::vector<ColumnSchema>& columns = use.scan->as<Scan>()->table->columns();
    json.array("columns", [&] {
      for (const size_t index : use.columns) json.text("", displayColumn(columns[index].name));
    });
    writeList(use.predicates, json);
  });
}

const Analysis kPredicatesAnalysis{"predicates", kPredicates, find, nullptr};

}  // namespace rubato::analysis
