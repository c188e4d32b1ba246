// SHOW STATS and ANALYZE.
#include <cmath>
#include <numeric>

#include "base/text.h"
#include "engine/access/statement_access.h"
#include "engine/statements.h"
#include "engine/value_display.h"
#include "optimizer/estimates.h"
#include "optimizer/sampling/estimate_source.h"

namespace rubato {
namespace {

Value numberOrNull(std::optional<double> number) {
  return number ? Value::ofDouble(Type::doublePrecision(), *number) : Value::null(Type::doublePrecision());
}

// As Trino, it shows a decimal as a double.
Value boundText(const Type& type, std::optional<double> bound) {
  const double limit = type.physical() == Physical::kInt128 ? 1e38 : 0x1p63;
  if (!bound || !type.comparesAsStored() || type.physical() == Physical::kString)
    return Value::null(Type::varchar());
  Value value;
  if (type.isFloating()) {
    value = Value::ofDouble(type, *bound);
  } else if (type.is(TypeKind::kDecimal)) {
    value = Value::ofDouble(Type::doublePrecision(), *bound / std::pow(10.0, type.scale()));
  } else {
    value = Value::ofInteger(type, *bound >= limit ? static_cast<Int128>(limit) - 1
                                                   : static_cast<Int128>(std::max(*bound, -limit)));
  }
  std::string text;
  appendDisplayText(text, *Vector::constant(value, 1), 0);
  return Value::varchar(std::move(text));
}

std::optional<double> bytesOfText(const ColumnStatistics& column, double rows) {
  const SampledColumn* sampled = column.view ? column.view->sample->column(column.sampleIndex) : nullptr;
  if (!sampled || sampled->values->physical() != Physical::kString) return std::nullopt;
  return std::round(static_cast<double>(textBytes(*sampled->values)) / sampled->rows() * rows);
}

std::vector<Value> describeColumn(const std::string& name, const Column& output,
                                  const Statistics& statistics) {
  const double rows = std::round(statistics.rows);
  const ColumnStatistics column = statistics.of(output.id).measured();
  std::optional<double> bytes = 0;
  std::optional<double> distinct = 0;
  std::optional<double> nulls = 1;
  std::optional<NumberRange> range;
  if (rows > 0 && column.nullFraction < 1) {
    bytes = bytesOfText(column, rows);
    nulls = column.nullFraction;
    const double groups = std::min(column.distinct, statistics.distinctValues({&output, 1}));
    distinct = std::max(std::round(std::min(groups, rows * (1 - *nulls))), 1.0);
    range = column.range;
    const bool sampled = column.view && column.view->sample->keys(column.sampleIndex);
    if (column.guessed && !range && !sampled) distinct = nulls = std::nullopt;
  }
  return {Value::varchar(name),
          numberOrNull(bytes),
          numberOrNull(distinct),
          numberOrNull(nulls),
          numberOrNull(std::nullopt),
          boundText(output.type, range ? std::optional(range->low) : std::nullopt),
          boundText(output.type, range ? std::optional(range->high) : std::nullopt)};
}

BoundQuery bindSubject(const ast::ShowStats& show, StatementContext& context) {
  if (const auto* query = std::get_if<ast::QueryPtr>(&show.source))
    return bindQuery(**query, context.binding);
  const auto& name = std::get<ast::QualifiedName>(show.source);
  context.requireTable(name);
  const auto from =
      std::make_shared<ast::Relation>(ast::Relation{ast::TableReference{name}, context.position});
  return bindQuery({.body = ast::Select{.items = {{.star = true}}, .from = from}}, context.binding);
}

// Those that the property `columns` names, or else all.
std::vector<size_t> analyzedColumns(const ast::Analyze& analyze, const Table& table,
                                    const StatementContext& context) {
  const std::span<const ColumnSchema> columns = table.visibleColumns();
  std::vector<size_t> indexes(columns.size());
  std::iota(indexes.begin(), indexes.end(), 0);
  constexpr ErrorCode kCode = ErrorCode::kInvalidAnalyzeProperty;
  for (const ast::Property& property : analyze.properties) {
    const std::string& name = property.name.name;
    if (name == "partitions")
      context.refuse(ErrorCode::kNotSupported,
                     "ANALYZE reads whole tables; leave out the property 'partitions'");
    if (name != "columns")
      fail(kCode, "Catalog '{}' analyze property '{}' does not exist", table.name().catalog, name);
    if (!property.value) continue;
    const Value list = bindConstant(*property.value, context.binding);
    if (!list.type().is(TypeKind::kArray) || list.isNull())
      fail(kCode, "The analyze property 'columns' takes an array of names");
    indexes.clear();
    for (const Value& one : list.children()) {
      if (one.isNull() || !one.type().is(TypeKind::kVarchar))
        fail(kCode, "The analyze property 'columns' takes an array of names");
      const auto found = std::ranges::find(columns, asciiLower(one.asString()), &ColumnSchema::name);
      if (found == columns.end()) fail(kCode, "Invalid columns specified for analysis: [{}]", one.asString());
      indexes.push_back(found - columns.begin());
    }
    std::ranges::sort(indexes);
    indexes.erase(std::ranges::unique(indexes).begin(), indexes.end());
  }
  return indexes;
}

}  // namespace

void run(const ast::ShowStats& show, StatementContext& context) {
  const BoundQuery bound = bindSubject(show, context);
  if (EstimateSource* source = context.settings().estimateSource) source->allowSampling();
  const PlanPtr plan = context.optimized(bound.plan);
  Estimator estimator(context.settings());
  const Statistics& statistics = estimator.statistics(plan);
  ValueRows rows;
  for (size_t i = 0; i < bound.names.size(); ++i)
    rows.push_back(describeColumn(bound.names[i], plan->outputs()[i], statistics));
  const Value noText = Value::null(Type::varchar());
  const Value noNumber = numberOrNull(std::nullopt);
  rows.push_back(
      {noText, noNumber, noNumber, noNumber, numberOrNull(std::round(statistics.rows)), noText, noText});
  for (size_t i = 0; i < rows.size() && hidesValues(context); ++i) {
    for (Value& figure : std::span(rows[i]).subspan(1)) figure = Value::null(figure.type());
  }
  context.answer({{"column_name", Type::varchar()},
                  {"data_size", Type::doublePrecision()},
                  {"distinct_values_count", Type::doublePrecision()},
                  {"nulls_fraction", Type::doublePrecision()},
                  {"row_count", Type::doublePrecision()},
                  {"low_value", Type::varchar()},
                  {"high_value", Type::varchar()}},
                 rows);
}

void run(const ast::Analyze& analyze, StatementContext& context) {
  const TablePtr table = context.requireTable(analyze.table);
  if (table->view()) context.refuse(ErrorCode::kNotSupported, "Analyzing views is not supported");
  const std::vector<size_t> columns = analyzedColumns(analyze, *table, context);
  context.report.updateType = "ANALYZE";
  EstimateSource source(context.engine.tableKnowledge(), context.query);
  answerCount(static_cast<int64_t>(source.analyze(table, columns)), context);
}

}  // namespace rubato
