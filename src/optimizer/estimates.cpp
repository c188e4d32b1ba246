#include "optimizer/estimates.h"

#include "optimizer/plan_history.h"
#include "optimizer/plan_tools.h"
#include "optimizer/statistics.h"
#include "plan/stage_result.h"

namespace rubato {
namespace {

// An anti join is written because some rows are expected to lack a match, whatever the keys suggest.
constexpr double kMinUnmatched = 0.1;
constexpr uint32_t kSampledRows = 32;
// Integers that spread wider are hashes, and their range says nothing of their number.
constexpr double kWidestKeyRange = 0x1p36;

ColumnStatistics unknownColumn(ColumnId id, const void* source, double rows) {
  const double most = std::max(rows, 1.0);
  return {.id = id, .domain = most, .distinct = most, .source = source, .sourceRows = most};
}

Statistics unknownColumns(const Plan& plan, double rows) {
  Statistics result{rows, {}};
  for (const Column& column : plan.outputs()) result.columns.push_back(unknownColumn(column.id, &plan, rows));
  return result;
}

ColumnStatistics withId(ColumnStatistics column, ColumnId id) {
  column.id = id;
  return column;
}

// Widens a column's statistics to those of more rows.
void include(ColumnStatistics& column, const ColumnStatistics& more) {
  column.domain = std::max(column.domain, more.domain);
  column.distinct = std::max(column.distinct, more.distinct);
  column.guessed |= more.guessed;
  column.sourceRows += more.sourceRows;
  if (column.range && more.range) {
    column.range = {std::min(column.range->low, more.range->low),
                    std::max(column.range->high, more.range->high)};
  } else {
    column.range.reset();
  }
}

void setRange(ColumnStatistics& column, const Type& type, std::optional<NumberRange> range) {
  column.range = range;
  if (range && !type.isFloating()) column.domain = std::min(column.domain, range->high - range->low + 1);
  column.distinct = column.domain;
}

// A stage's integers are most often a selection from the keys of a table, whose range a few rows show.
void sampleRange(const Vector& vector, ColumnStatistics& column) {
  if (!vector.type().isInteger() && !vector.type().is(TypeKind::kDate)) return;
  std::optional<NumberRange> range;
  const uint32_t samples = std::min(vector.size(), kSampledRows);
  for (uint64_t i = 0; i < samples; ++i) {
    const auto row = static_cast<uint32_t>(i * vector.size() / samples);
    if (vector.isNull(row)) continue;
    const auto value = static_cast<double>(vector.at<int64_t>(row));
    range = range ? NumberRange{std::min(range->low, value), std::max(range->high, value)}
                  : NumberRange{value, value};
  }
  if (!range || range->high - range->low > kWidestKeyRange) return;
  setRange(column, vector.type(), range);
  column.domain = range->high - range->low + 1;
  column.sourceRows = std::max(column.sourceRows, column.domain);
}

ColumnStatistics fromFooters(const Scan& scan, const ScanColumn& scanned, double rows) {
  const ColumnEstimate estimate = scan.table->estimateColumn(scanned.tableIndex);
  ColumnStatistics column = unknownColumn(scanned.column.id, &scan, rows);
  column.nullFraction = estimate.nullFraction;
  const std::optional<double> low = estimate.min ? numberOf(*estimate.min) : std::nullopt;
  const std::optional<double> high = estimate.max ? numberOf(*estimate.max) : std::nullopt;
  if (low && high && *low <= *high) setRange(column, scanned.column.type, NumberRange{*low, *high});
  if (estimate.distinctValues) {
    column.domain = std::clamp(*estimate.distinctValues, 1.0, column.domain);
    column.guessed = false;
  }
  column.distinct = column.domain;
  return column;
}

// How the two sides of a join meet.
struct Matching {
  // The share of all pairs that match.
  double selectivity = 1;
  // The shares of each side's rows whose keys the other side has.
  double keyed[2] = {1, 1};
};

// `both` has the columns of both sides, and is narrowed to what the matching pairs have.
Matching matchingOf(const Plan& plan, const Statistics& left, const Statistics& right, Statistics& both) {
  const ColumnSet leftColumns(plan.input(0)->outputs());
  Matching matching;
  Exprs others;
  std::vector<std::pair<std::pair<const void*, const void*>, CompositeKey>> composites;
  Exprs conjuncts = conjunctsOf(*plan.as<Join>());
  append(conjuncts, conjunctsOf(plan.as<Join>()->markTest));
  for (const ExprPtr& conjunct : conjuncts) {
    const std::optional<Equality> equality = asEqualityAcross(*conjunct, leftColumns);
    if (!equality) {
      others.push_back(conjunct);
      continue;
    }
    const ColumnStatistics a = left.of(*equality->left);
    const ColumnStatistics b = right.of(*equality->right);
    const double selectivity = equalitySelectivity(a, b);
    const double domain = std::min(domainAgainst(a, b), domainAgainst(b, a));
    matching.selectivity *= selectivity;
    matching.keyed[0] = std::min(matching.keyed[0], b.distinct * selectivity);
    matching.keyed[1] = std::min(matching.keyed[1], a.distinct * selectivity);
    const std::pair sources(a.source, b.source);
    auto composite =
        std::ranges::find_if(composites, [&](const auto& entry) { return entry.first == sources; });
    if (composite == composites.end()) composite = composites.insert(composite, {sources, {}});
    composite->second.add(a, b);
    for (const ExprPtr& side : {withoutRelabeling(equality->left), withoutRelabeling(equality->right)}) {
      ColumnStatistics* column = side->is(ExprKind::kColumn) ? both.find(side->column) : nullptr;
      if (!column) continue;
      column->domain = domain;
      column->distinct = std::min({a.distinct, b.distinct, domain});
    }
  }
  for (const auto& [sources, composite] : composites) matching.selectivity *= composite.correction();
  matching.selectivity *= applyConjuncts(others, both);
  return matching;
}

}  // namespace

class Estimator::Memo {
 public:
  explicit Memo(const OptimizerSettings& settings) : settings_(settings) {}

  const Statistics& of(const PlanPtr& plan) {
    if (const auto found = known_.find(plan); found != known_.end()) return found->second;
    Statistics result =
        std::visit([&](const auto& operation) { return estimate(*plan, operation); }, plan->operation());
    if (settings_.history) {
      if (const double seen = settings_.history->rows(plan, result.rows); seen != result.rows)
        result.resize(seen);
    }
    return known_.emplace(plan, std::move(result)).first->second;
  }

 private:
  static Statistics estimate(const Plan&, const Scan& scan) {
    Statistics result{scan.table->estimateRows(), {}};
    for (const ScanColumn& column : scan.columns)
      result.columns.push_back(fromFooters(scan, column, result.rows));
    if (!scan.filters.empty()) result.resize(result.rows * applyConjuncts(scan.filters, result));
    return result;
  }

  static Statistics estimate(const Plan& plan, const Values& values) {
    return unknownColumns(plan, static_cast<double>(values.rows.size()));
  }

  static Statistics estimate(const Plan& plan, const Materialized& materialized) {
    Statistics result = unknownColumns(plan, static_cast<double>(materialized.result->rows()));
    for (size_t i = 0; i < result.columns.size() && result.rows > 0; ++i) {
      sampleRange(*materialized.result->data().column(i), result.columns[i]);
    }
    return result;
  }

  Statistics estimate(const Plan& plan, const Filter& filter) {
    Statistics result = of(plan.input());
    result.resize(result.rows * applyConjuncts(conjunctsOf(filter.predicate), result));
    return result;
  }

  Statistics estimate(const Plan& plan, const Project& project) {
    const Statistics& input = of(plan.input());
    Statistics result{input.rows, {}};
    for (size_t i = 0; i < project.columns.size(); ++i) {
      result.columns.push_back(withId(input.of(*project.expressions[i]), project.columns[i].id));
    }
    return result;
  }

  Statistics estimate(const Plan& plan, const Expand& expand) {
    const Statistics& input = of(plan.input());
    Statistics result{input.rows * static_cast<double>(expand.projections.size()), {}};
    for (size_t i = 0; i < expand.columns.size(); ++i) {
      ColumnStatistics column = withId(input.of(*expand.projections[0][i]), expand.columns[i].id);
      for (const Exprs& projection : std::span(expand.projections).subspan(1))
        include(column, input.of(*projection[i]));
      result.columns.push_back(column);
    }
    return result;
  }

  static std::optional<NumberRange> rangeOf(const AggregateCall& call, const Statistics& input,
                                            double groupRows) {
    const AggregateKind kind = call.function->kind;
    if (kind == AggregateKind::kCount) return NumberRange{1, 2 * groupRows};
    if (kind == AggregateKind::kOther || call.arguments.size() != 1) return std::nullopt;
    const std::optional<NumberRange> range = input.of(*call.arguments[0]).range;
    if (!range || kind != AggregateKind::kSum) return range;
    return NumberRange{range->low * groupRows, range->high * groupRows};
  }

  Statistics estimate(const Plan& plan, const Aggregate& aggregate) {
    const Statistics& input = of(plan.input());
    const double groups = std::max(input.distinctValues(aggregate.keys), 1.0);
    Statistics result{groups, {}};
    for (const Column& key : aggregate.keys) {
      ColumnStatistics& column = result.columns.emplace_back(input.of(key.id));
      column.source = &plan;
      column.sourceRows = std::max(groups, column.domain);
    }
    for (const AggregateCall& call : aggregate.calls) {
      ColumnStatistics& column = result.columns.emplace_back(unknownColumn(call.output.id, &plan, groups));
      setRange(column, call.output.type, rangeOf(call, input, input.rows / groups));
      // Results are no foreign keys.
      column.guessed = false;
    }
    result.resize(groups);
    return result;
  }

  Statistics limited(const Plan& plan, std::optional<int64_t> count) {
    Statistics result = of(plan.input());
    if (count) result.resize(std::min(result.rows, static_cast<double>(*count)));
    return result;
  }

  Statistics estimate(const Plan& plan, const Sort& sort) { return limited(plan, sort.limit); }
  Statistics estimate(const Plan& plan, const Limit& limit) { return limited(plan, limit.count); }

  Statistics estimate(const Plan& plan, const Window& window) {
    Statistics result = of(plan.input());
    const double partitionRows =
        std::max(result.rows / std::max(result.distinctValues(window.partition), 1.0), 1.0);
    for (const WindowCall& call : window.calls) {
      const bool numbersRows = call.function.kind <= WindowKind::kDenseRank;
      result.columns.push_back(
          unknownColumn(call.output.id, &plan, numbersRows ? partitionRows : result.rows));
      if (numbersRows) result.columns.back().range = {1, partitionRows};
    }
    return result;
  }

  Statistics estimate(const Plan& plan, const Unnest& /*unnest*/) {
    // Nothing is known of the sizes of collections.
    constexpr double kElementsPerRow = 4;
    Statistics result = of(plan.input());
    result.rows *= kElementsPerRow;
    for (const Column& column : std::span(plan.outputs()).subspan(plan.input()->outputs().size())) {
      result.columns.push_back(unknownColumn(column.id, &plan, result.rows));
    }
    return result;
  }

  Statistics estimate(const Plan& plan, const Shared& shared) {
    const Statistics& input = of(plan.input());
    Statistics result{input.rows, {}};
    for (size_t i = 0; i < shared.columns.size(); ++i) {
      result.columns.push_back(withId(input.of(plan.input()->outputs()[i].id), shared.columns[i].id));
    }
    return result;
  }

  Statistics estimate(const Plan& plan, const UnionAll& all) {
    Statistics result;
    for (size_t branch = 0; branch < all.sources.size(); ++branch) {
      const Statistics& input = of(plan.input(branch));
      result.rows += input.rows;
      for (size_t i = 0; i < all.columns.size(); ++i) {
        const ColumnStatistics column = withId(input.of(all.sources[branch][i].id), all.columns[i].id);
        if (branch == 0) {
          result.columns.push_back(column);
        } else {
          include(result.columns[i], column);
        }
      }
    }
    return result;
  }

  Statistics estimate(const Plan& plan, const Join& join) {
    const Statistics& left = of(plan.input(0));
    const Statistics& right = of(plan.input(1));
    Statistics unmatched{std::max(left.rows, right.rows), left.columns};
    append(unmatched.columns, right.columns);
    Statistics matched = unmatched;
    const Matching matching = matchingOf(plan, left, right, matched);
    const double pairs = left.rows * right.rows * matching.selectivity;
    const double leftMatched = std::min(left.rows * matching.keyed[0], pairs);
    const double rightMatched = std::min(right.rows * matching.keyed[1], pairs);
    const auto sized = [&](Statistics& columns, double rows) {
      std::erase_if(columns.columns, [outputs = ColumnSet(plan.outputs())](const ColumnStatistics& column) {
        return !outputs.contains(column.id);
      });
      columns.resize(rows);
      return std::move(columns);
    };
    switch (join.kind) {
      case JoinKind::kInner:
        return sized(matched, pairs);
      case JoinKind::kLeft:
        return sized(unmatched, pairs + left.rows - leftMatched);
      case JoinKind::kRight:
        return sized(unmatched, pairs + right.rows - rightMatched);
      case JoinKind::kFull:
        return sized(unmatched, pairs + left.rows - leftMatched + right.rows - rightMatched);
      case JoinKind::kSemi:
        return sized(matched, leftMatched);
      case JoinKind::kRightSemi:
        return sized(matched, rightMatched);
      case JoinKind::kAnti:
        return sized(unmatched, std::max(left.rows - leftMatched, left.rows * kMinUnmatched));
      case JoinKind::kRightAnti:
        return sized(unmatched, std::max(right.rows - rightMatched, right.rows * kMinUnmatched));
      case JoinKind::kMark:
        unmatched.columns.push_back(
            {.id = join.mark.id,
             .domain = 2,
             .distinct = 2,
             .trueFraction = std::min(leftMatched / std::max(left.rows, 1.0), 1 - kMinUnmatched)});
        return sized(unmatched, left.rows);
      default:
        return sized(unmatched, left.rows);
    }
  }

  OptimizerSettings settings_;
  std::unordered_map<PlanPtr, Statistics> known_;
};

Estimator::Estimator(const OptimizerSettings& settings) : memo_(std::make_unique<Memo>(settings)) {}
Estimator::~Estimator() = default;

double Estimator::rows(const PlanPtr& plan) { return statistics(plan).rows; }

double Estimator::distinctValues(const PlanPtr& plan, std::span<const Column> columns) {
  return statistics(plan).distinctValues(columns);
}

const Statistics& Estimator::statistics(const PlanPtr& plan) { return memo_->of(plan); }

}  // namespace rubato
