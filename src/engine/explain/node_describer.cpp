#include "engine/explain/node_describer.h"

#include "engine/explain/concealment.h"
#include "expr/key_set.h"
#include "optimizer/runtime_filters.h"
#include "plan/barrier.h"
#include "plan/stage_result.h"
#include "type/value_text.h"

namespace rubato::explain {
namespace {

constexpr size_t kMaxValuesShown = 10;
// A guess at the bytes of a string or a nested value.
constexpr int32_t kVariableWidth = 20;

double bytesOf(const Plan& plan, double rows) {
  double width = 0;
  for (const Column& column : plan.outputs()) {
    const Type& type = column.type;
    const int32_t variable = type.isText() ? std::min(type.length(), kVariableWidth) : kVariableWidth;
    // With a byte for NULL, and four for an offset.
    width += type.physical() == Physical::kBool     ? 2
             : type.physical() == Physical::kInt128 ? 17
             : type.physical() < Physical::kString  ? 9
                                                    : 5 + variable;
  }
  return width * rows;
}

std::string tableText(const TableName& name) {
  return name.catalog.empty() ? name.table : fmt::format("{}:{}:{}", name.catalog, name.schema, name.table);
}

std::string rangeText(const ValueRange& range) {
  if (range.isPoint()) return "[" + valueText(*range.low) + "]";
  return fmt::format(
      "{}{}, {}{}", range.low && range.lowIncluded ? '[' : '(', range.low ? valueText(*range.low) : "<min>",
      range.high ? valueText(*range.high) : "<max>", range.high && range.highIncluded ? ']' : ')');
}

std::string domainText(const Domain& domain) {
  const std::string_view null = !domain.hasNull() ? "" : domain.ranges().empty() ? "NULL" : "NULL, ";
  return fmt::format("[{}{}]", null, listOf(domain.ranges(), rangeText));
}

Node above(Node input, Node node) {
  node.children.push_back(std::move(input));
  return node;
}

}  // namespace

Estimate estimateOf(const Plan& plan, FunctionRef<double(const PlanPtr&)> rowsOf, double rows) {
  Estimate estimate{.rows = rows, .bytes = bytesOf(plan, rows)};
  double lastInput = 0;
  for (const PlanPtr& input : plan.inputs()) estimate.cpu += lastInput = bytesOf(*input, rowsOf(input));
  if (const auto* scan = plan.as<Scan>()) estimate.cpu = bytesOf(plan, scan->table->estimateRows());
  if (plan.as<Join>() || plan.as<Window>()) estimate.memory = lastInput;
  if (plan.as<Aggregate>() || plan.as<Sort>()) estimate.memory = estimate.bytes;
  return estimate;
}

std::vector<ColumnDomain> staticDomainsOf(std::vector<ExprPtr> conjuncts) {
  std::erase_if(conjuncts, isRuntimeFilter);
  std::vector<ColumnDomain> domains = domainsOf(makeAnd(std::move(conjuncts)));
  std::erase_if(domains, [](const ColumnDomain& column) { return column.domain.isAll(); });
  return domains;
}

std::string valueText(const Value& value) {
  const Type& type = value.type();
  if (type.isText()) return value.asString();
  if (type.physical() >= Physical::kString) return toSqlLiteral(value);
  std::string text;
  if (type.isFloating()) {
    appendDoubleText(text, type, value.asDouble());
  } else {
    appendIntegerText(text, type, value.asInt128());
  }
  return text;
}

Node NodeDescriber::describe(const Plan& plan) {
  std::vector<Symbol> outputs = symbolsOf(plan.outputs());
  Node node =
      std::visit([this](const auto& operation) { return this->describe(operation); }, plan.operation());
  node.outputs = std::move(outputs);
  return node;
}

Node NodeDescriber::remoteSource(const Plan& plan, size_t fragment) {
  return {.name = "RemoteSource",
          .descriptor = {{"sourceFragmentIds", fmt::format("[{}]", fragment)}},
          .outputs = symbolsOf(plan.outputs()),
          .source = fragment};
}

Node NodeDescriber::withExchanges(const Plan& plan, Node node) {
  const auto* aggregate = plan.as<Aggregate>();
  const auto* sort = plan.as<Sort>();
  if (!aggregate && !sort && !plan.as<Window>()) return node;
  Node input = std::move(node.children[0]);
  node.children.clear();
  if (aggregate || (sort && sort->limit)) {
    Node partial = node;
    if (aggregate) {
      partial.descriptor.insert(partial.descriptor.begin(), {"type", "PARTIAL"});
      node.descriptor.insert(node.descriptor.begin(), {"type", "FINAL"});
    } else {
      partial.name = "TopNPartial";
    }
    input = above(std::move(input), std::move(partial));
  }
  const std::vector<Column> keys = aggregate ? aggregate->keys
                                   : sort    ? std::vector<Column>()
                                             : plan.as<Window>()->partition;
  return above(exchange(std::move(input), keys), std::move(node));
}

Node NodeDescriber::delivered(const Plan& plan, Node node, const Destination& destination) {
  std::vector<std::string> names = destination.columnNames;
  if (destination.table) {
    const std::vector<Symbol> count = {{"rows", "bigint"}};
    const std::string target = tableText(*destination.table);
    node =
        above(std::move(node), {.name = "TableWriter", .descriptor = {{"table", target}}, .outputs = count});
    node =
        above(std::move(node), {.name = "TableCommit", .descriptor = {{"target", target}}, .outputs = count});
    names = {"rows"};
  }
  const auto itself = [](const std::string& name) { return name; };
  Node output{.name = "Output",
              .descriptor = {{"columnNames", "[" + listOf(names, itself) + "]"}},
              .outputs = node.outputs};
  if (node.estimate)
    output.estimate = {.rows = node.estimate->rows, .bytes = bytesOf(plan, node.estimate->rows)};
  for (size_t i = 0; i < std::min(names.size(), output.outputs.size()); ++i) {
    if (names[i] != output.outputs[i].name)
      output.details.push_back(names[i] + " := " + output.outputs[i].name);
  }
  return above(std::move(node), std::move(output));
}

std::vector<Symbol> NodeDescriber::symbolsOf(const std::vector<Column>& columns) {
  std::vector<Symbol> symbols;
  symbols.reserve(columns.size());
  for (const Column& column : columns) symbols.push_back({text_.text(column), column.type.toString()});
  return symbols;
}

std::string NodeDescriber::assignment(const Column& column, const std::string& value) {
  return text_.text(column) + " := " + value;
}

Node NodeDescriber::exchange(Node input, const std::vector<Column>& keys) {
  Node node{.name = "LocalExchange",
            .descriptor = {{"partitioning", keys.empty() ? "SINGLE" : "HASH"}},
            .outputs = input.outputs};
  if (!keys.empty()) node.descriptor.emplace_back("arguments", text_.text(keys));
  if (input.estimate) node.estimate = {.rows = input.estimate->rows, .bytes = input.estimate->bytes};
  return above(std::move(input), std::move(node));
}

void NodeDescriber::describeFilters(const std::vector<ExprPtr>& conjuncts, Node& node) {
  std::vector<ExprPtr> written;
  std::vector<ExprPtr> runtime;
  for (const ExprPtr& conjunct : conjuncts)
    (isRuntimeFilter(conjunct) ? runtime : written).push_back(conjunct);
  if (!written.empty())
    node.descriptor.emplace_back("filterPredicate", text_.text(makeAnd(std::move(written))));
  const auto keysOf = [&](const ExprPtr& filter) {
    return text_.text(filter->arguments[0]) +
           (filter->keys ? fmt::format(" in {} keys", filter->keys->size()) : "");
  };
  if (!runtime.empty()) node.descriptor.emplace_back("dynamicFilters", "{" + listOf(runtime, keysOf) + "}");
}

Node NodeDescriber::describe(const Scan& scan) {
  const Table& table = *scan.table;
  Node node{.name = scan.filters.empty() ? "TableScan" : "ScanFilter",
            .descriptor = {{"table", tableText(table.name())}}};
  describeFilters(scan.filters, node);
  const std::vector<ColumnDomain> domains = staticDomainsOf(scan.filters);
  for (const ScanColumn& scanned : scan.columns) {
    const ColumnSchema& stored = table.columns()[scanned.tableIndex];
    node.details.push_back(
        assignment(scanned.column, fmt::format("{}:{}:{}", stored.name, stored.type,
                                               stored.partitionKey ? "PARTITION_KEY" : "REGULAR")));
    const auto pushed = std::ranges::find(domains, scanned.column, &ColumnDomain::column);
    if (pushed != domains.end()) node.details.push_back("    :: " + domainText(pushed->domain));
    if (const std::string parts = table.describeSubfields(scanned.tableIndex); !parts.empty()) {
      node.details.push_back("    subfields: " + parts);
    }
  }
  if (const std::optional<std::string> remote = table.remoteQuery(scan))
    node.details.push_back("Remote query: " + *remote);
  return node;
}

Node NodeDescriber::describe(const Values& values) {
  Node node{.name = "Values"};
  const size_t shown = std::min(values.rows.size(), kMaxValuesShown);
  for (size_t i = 0; i < shown; ++i) node.details.push_back("(" + text_.list(values.rows[i]) + ")");
  if (shown < values.rows.size())
    node.details.push_back(fmt::format("and {} more", values.rows.size() - shown));
  return node;
}

Node NodeDescriber::describe(const Materialized& leaf) {
  return {.name = "StoredRows", .descriptor = {{"count", std::to_string(leaf.result->rows())}}};
}

Node NodeDescriber::describe(const Filter& filter) {
  Node node{.name = "Filter"};
  describeFilters(conjunctsOf(filter.predicate), node);
  return node;
}

Node NodeDescriber::describe(const Project& project) {
  Node node{.name = "Project"};
  for (size_t i = 0; i < project.columns.size(); ++i) {
    const ExprPtr& expr = project.expressions[i];
    if (expr->is(ExprKind::kColumn) && expr->column == project.columns[i].id) continue;
    node.details.push_back(assignment(project.columns[i], text_.text(expr)));
  }
  return node;
}

Node NodeDescriber::describe(const Expand& expand) {
  Node node{.name = "GroupId", .descriptor = {{"symbols", text_.text(expand.columns)}}};
  for (const std::vector<ExprPtr>& projection : expand.projections)
    node.details.push_back("(" + text_.list(projection) + ")");
  return node;
}

Node NodeDescriber::describe(const Aggregate& aggregate) {
  Node node{.name = "Aggregate"};
  if (!aggregate.keys.empty()) node.descriptor.emplace_back("keys", text_.text(aggregate.keys));
  for (const AggregateCall& call : aggregate.calls) node.details.push_back(text_.text(call));
  return node;
}

Node NodeDescriber::describe(const Sort& sort) {
  Node node{.name = sort.limit ? "TopN" : "Sort"};
  if (sort.limit) node.descriptor.emplace_back("count", std::to_string(*sort.limit));
  node.descriptor.emplace_back("orderBy", orderText(sort.keys));
  return node;
}

std::string NodeDescriber::orderText(const std::vector<SortKey>& keys) {
  const auto keyText = [&](const SortKey& key) {
    return fmt::format("{} {} NULLS {}", text_.text(key.column), key.descending ? "DESC" : "ASC",
                       key.nullsFirst ? "FIRST" : "LAST");
  };
  return "[" + listOf(keys, keyText) + "]";
}

Node NodeDescriber::describe(const Limit& limit) {
  if (isBarrier(limit)) return {.name = std::string(kBarrierName)};
  Node node{.name = limit.count ? "Limit" : "Offset"};
  node.descriptor.emplace_back("count", std::to_string(limit.count.value_or(limit.offset)));
  if (limit.count && limit.offset > 0) node.descriptor.emplace_back("offset", std::to_string(limit.offset));
  return node;
}

Node NodeDescriber::describe(const Window& window) {
  Node node{.name = window.maxRank ? "TopNRanking" : "Window"};
  if (!window.partition.empty()) node.descriptor.emplace_back("partitionBy", text_.text(window.partition));
  if (!window.order.empty()) node.descriptor.emplace_back("orderBy", orderText(window.order));
  if (window.maxRank) node.descriptor.emplace_back("limit", std::to_string(*window.maxRank));
  for (const WindowCall& call : window.calls) node.details.push_back(text_.text(call));
  return node;
}

Node NodeDescriber::describe(const Unnest& unnest) {
  Node node{.name = unnest.outer ? "LeftJoin Unnest" : "CrossJoin Unnest",
            .descriptor = {{"unnest", text_.text(unnest.collections)}}};
  if (unnest.ordinality) node.descriptor.emplace_back("ordinality", text_.text(*unnest.ordinality));
  return node;
}

Node NodeDescriber::describe(const Shared& shared) {
  return {.name = "Shared", .descriptor = {{"id", std::to_string(shared.id)}}};
}

Node NodeDescriber::describe(const Join& join) {
  Node node{.name = joinName(join)};
  std::string criteria;
  for (const JoinKey& key : join.keys)
    criteria += (criteria.empty() ? "(" : " AND (") + text_.text(key) + ")";
  if (!criteria.empty()) node.descriptor.emplace_back("criteria", std::move(criteria));
  if (join.condition) node.descriptor.emplace_back("filter", text_.text(join.condition));
  // All workers probe one table.
  node.descriptor.emplace_back("distribution", "REPLICATED");
  if (join.kind == JoinKind::kMark) {
    node.details.push_back(
        assignment(join.mark, join.markTest ? "any match has " + text_.text(join.markTest) : "has a match"));
  }
  return node;
}

Node NodeDescriber::describe(const UnionAll& all) {
  Node node{.name = "Union"};
  for (const std::vector<Column>& sources : all.sources)
    node.details.push_back("(" + text_.list(sources) + ")");
  return node;
}

}  // namespace rubato::explain
