#include "optimizer/estimates.h"

#include <cmath>
#include <deque>

#include "optimizer/estimate_errors.h"
#include "optimizer/key_links.h"
#include "optimizer/plan_history.h"
#include "optimizer/plan_tools.h"
#include "optimizer/sampling/estimate_source.h"
#include "plan/barrier.h"

namespace rubato {
namespace {

// An anti join is written because some rows are expected to lack a match, whatever the keys suggest.
constexpr double kMinUnmatched = 0.1;
// Of the columns that joins have made equal, so many are remembered.
constexpr size_t kMaxOrigins = 4;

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
  column = column.withoutSample();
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

ColumnStatistics columnOfScan(const Scan& scan, const ScanColumn& scanned, const ColumnEstimate& estimate,
                              double rows) {
  ColumnStatistics column = unknownColumn(scanned.column.id, &scan, rows);
  column.nullFraction = estimate.nullFraction;
  const std::optional<double> low = estimate.min ? numberOf(*estimate.min) : std::nullopt;
  const std::optional<double> high = estimate.max ? numberOf(*estimate.max) : std::nullopt;
  if (low && high && *low <= *high) column.setRange(scanned.column.type, NumberRange{*low, *high});
  if (estimate.distinctValues) {
    column.domain = std::clamp(*estimate.distinctValues, 1.0, column.domain);
    column.guessed = false;
  }
  column.distinct = column.domain;
  return column;
}

// The columns that joins have made equal, as they were before.
using Origins = std::vector<ColumnStatistics>;

Origins originsOf(const ColumnStatistics& column) {
  return column.origins ? *column.origins : Origins{column.measured()};
}

// How the two sides of a join meet.
class Matching {
 public:
  Matching(const Plan& plan, const Statistics& left, const Statistics& right) : sides_{&left, &right} {
    const ColumnSet leftColumns(plan.input(0)->outputs());
    Exprs conjuncts = conjunctsOf(*plan.as<Join>());
    append(conjuncts, conjunctsOf(plan.as<Join>()->markTest));
    for (const ExprPtr& conjunct : conjuncts) {
      if (const std::optional<Equality> equality = asEqualityAcross(*conjunct, leftColumns)) {
        keys_.push_back({{withoutRelabeling(equality->left), withoutRelabeling(equality->right)},
                         {originsOf(left.of(*equality->left)), originsOf(right.of(*equality->right))},
                         equality->nullsEqual});
      } else {
        others_.push_back(conjunct);
      }
    }
    KeyLinks links;
    for (size_t i = 0; i < keys_.size(); ++i) {
      for (const ColumnStatistics& a : keys_[i].origins[0]) {
        for (const ColumnStatistics& b : keys_[i].origins[1]) links.add(0, {&a, &b, i, keys_[i].nullsEqual});
      }
    }
    links.estimate(true);
    keySelectivity_ = std::exp(links.logSelectivity([](size_t /*partner*/) { return true; }));
  }

  // Returns the share of all pairs that match. `both` has the columns of both sides, and is narrowed to
  // what those pairs have.
  double narrow(Statistics& both, std::deque<Origins>& kept) const {
    for (const Key& key : keys_) narrowKey(key, both, kept);
    return keySelectivity_ * (others_.empty() ? 1 : applyConjuncts(others_, both));
  }

  // The share of one side's rows whose keys the other side has.
  double keyedShare(size_t side) const {
    const Statistics& other = *sides_[1 - side];
    Columns columns;
    double computed = 1;
    for (const Key& key : keys_) {
      const Expr& expr = *key.exprs[1 - side];
      if (expr.is(ExprKind::kColumn)) {
        addIfAbsent(columns, columnOf(expr));
      } else {
        computed *= other.of(expr).distinct;
      }
    }
    return std::min(std::min(computed * other.distinctValues(columns), other.rows) * keySelectivity_, 1.0);
  }

 private:
  struct Key {
    std::array<ExprPtr, 2> exprs;
    std::array<Origins, 2> origins;
    bool nullsEqual = false;
  };

  void narrowKey(const Key& key, Statistics& both, std::deque<Origins>& kept) const {
    Origins& origins = kept.emplace_back(key.origins[0]);
    append(origins, key.origins[1]);
    std::ranges::sort(origins, {},
                      [](const ColumnStatistics& one) { return std::pair(one.distinct, one.id); });
    origins.resize(std::min(origins.size(), kMaxOrigins));
    const double domain = std::ranges::min(origins, {}, &ColumnStatistics::domain).domain;
    const double distinct =
        std::min({sides_[0]->of(*key.exprs[0]).distinct, sides_[1]->of(*key.exprs[1]).distinct, domain});
    for (const ExprPtr& expr : key.exprs) {
      ColumnStatistics* column = expr->is(ExprKind::kColumn) ? both.find(expr->column) : nullptr;
      if (!column) continue;
      column->isMeasured = true;
      column->domain = domain;
      column->distinct = distinct;
      column->origins = &origins;
      if (!key.nullsEqual) column->nullFraction = 0;
    }
  }

  std::array<const Statistics*, 2> sides_;
  std::vector<Key> keys_;
  Exprs others_;
  double keySelectivity_ = 1;
};

// For the side of an outer join that is NULL in a share of the rows, which its sample knows nothing of.
void pad(std::span<ColumnStatistics> columns, double share) {
  for (ColumnStatistics& column : columns) {
    column = column.withoutSample();
    column.nullFraction += (1 - column.nullFraction) * std::clamp(share, 0.0, 1.0);
  }
}

}  // namespace

class Estimator::Memo {
 public:
  explicit Memo(const OptimizerSettings& settings)
      : source_(settings.estimateSource), history_(settings.history) {}

  const Statistics& of(const PlanPtr& plan) {
    if (const auto found = known_.find(plan); found != known_.end()) return found->second;
    Statistics result =
        std::visit([&](const auto& operation) { return estimate(*plan, operation); }, plan->operation());
    if (history_ && !plan->as<Project>() && !plan->as<Materialized>() && !plan->as<Values>()) {
      const double seen = history_->rows(plan, result.rows);
      if (seen != result.rows) result.resize(seen);
    }
    return known_.emplace(plan, std::move(result)).first->second;
  }

 private:
  Statistics estimate(const Plan&, const Scan& scan) {
    Statistics result{source_ ? source_->rows(scan.table) : scan.table->estimateRows(), {}};
    const Sample* sample = source_ ? source_->sample(scan.table) : nullptr;
    result.columns.reserve(scan.columns.size());
    for (const ScanColumn& scanned : scan.columns) {
      const size_t index = scanned.tableIndex;
      ColumnStatistics& column = result.columns.emplace_back(
          source_ ? columnOfScan(scan, scanned, source_->column(scan.table, index), result.rows)
                  : columnOfScan(scan, scanned, scan.table->estimateColumn(index), result.rows));
      column.view = sample ? sample->whole() : nullptr;
      column.sampleIndex = static_cast<uint32_t>(index);
    }
    if (!scan.filters.empty()) result.resize(result.rows * applyConjuncts(scan.filters, result));
    return result;
  }

  static Statistics estimate(const Plan& plan, const Values& values) {
    Statistics result = unknownColumns(plan, static_cast<double>(values.rows.size()));
    for (ColumnStatistics& column : result.columns) column.selection = true;
    return result;
  }

  Statistics estimate(const Plan& plan, const Materialized& materialized) {
    Statistics result = unknownColumns(plan, static_cast<double>(materialized.result->rows()));
    const Sample* sample = source_ ? source_->sample(materialized.result) : nullptr;
    for (uint32_t i = 0; i < result.columns.size(); ++i) {
      result.columns[i].selection = true;
      result.columns[i].view = sample ? sample->whole() : nullptr;
      result.columns[i].sampleIndex = i;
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
      ColumnStatistics& column = result.columns.emplace_back(input.of(key.id).measured().withoutSample());
      column.narrowed = 1;
      column.source = &plan;
      column.sourceRows = std::max(groups, column.domain);
    }
    for (const AggregateCall& call : aggregate.calls) {
      ColumnStatistics& column = result.columns.emplace_back(unknownColumn(call.output.id, &plan, groups));
      column.setRange(call.output.type, rangeOf(call, input, input.rows / groups));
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
  Statistics estimate(const Plan& plan, const Limit& limit) {
    // No expression may be tried on a sample of hidden rows or values.
    return isBarrier(limit) ? unknownColumns(plan, of(plan.input()).rows) : limited(plan, limit.count);
  }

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
    Statistics both{std::max(left.rows, right.rows), {}};
    both.columns.reserve(left.columns.size() + right.columns.size() + 1);
    append(both.columns, left.columns);
    append(both.columns, right.columns);
    const Matching matching(plan, left, right);
    const bool onlyMatches =
        join.kind == JoinKind::kInner || join.kind == JoinKind::kSemi || join.kind == JoinKind::kRightSemi;
    Statistics scratch = onlyMatches ? Statistics() : both;
    const double pairs = left.rows * right.rows * matching.narrow(onlyMatches ? both : scratch, origins_);
    const auto matched = [&](size_t side) {
      return std::min((side == 0 ? left : right).rows * matching.keyedShare(side), pairs);
    };
    const double rows = joinedRows(join, {left.rows, right.rows}, pairs, matched);
    const std::span<ColumnStatistics> columns = both.columns;
    if (join.kind == JoinKind::kRight || join.kind == JoinKind::kFull)
      pad(columns.first(left.columns.size()), 1 - pairs / std::max(rows, 1.0));
    if (join.kind == JoinKind::kLeft || join.kind == JoinKind::kFull || join.kind == JoinKind::kSingle)
      pad(columns.last(right.columns.size()), 1 - pairs / std::max(rows, 1.0));
    if (join.kind == JoinKind::kMark) {
      const double marked = std::min(matched(0) / std::max(left.rows, 1.0), 1 - kMinUnmatched);
      both.columns.push_back({.id = join.mark.id, .domain = 2, .distinct = 2, .trueFraction = marked});
    }
    const ColumnSet outputs(plan.outputs());
    std::erase_if(both.columns, [&](const ColumnStatistics& column) { return !outputs.contains(column.id); });
    both.resize(rows);
    return both;
  }

  // `matched` gives the rows of a side that have a match.
  static double joinedRows(const Join& join, std::array<double, 2> rows, double pairs,
                           FunctionRef<double(size_t)> matched) {
    const auto unmatched = [&](size_t side) { return rows[side] - matched(side); };
    switch (join.kind) {
      case JoinKind::kInner:
        return pairs;
      case JoinKind::kLeft:
        return pairs + unmatched(0);
      case JoinKind::kRight:
        return pairs + unmatched(1);
      case JoinKind::kFull:
        return pairs + unmatched(0) + unmatched(1);
      case JoinKind::kSemi:
        return matched(0);
      case JoinKind::kRightSemi:
        return matched(1);
      case JoinKind::kAnti:
        return std::max(unmatched(0), rows[0] * kMinUnmatched);
      case JoinKind::kRightAnti:
        return std::max(unmatched(1), rows[1] * kMinUnmatched);
      default:
        return rows[0];
    }
  }

  EstimateSource* source_;
  PlanHistory* history_;
  std::deque<Origins> origins_;
  std::unordered_map<PlanPtr, Statistics> known_;
};

Estimator::Estimator(const OptimizerSettings& settings) : memo_(std::make_unique<Memo>(settings)) {
  if (settings.estimateErrorSeed != 0) errors_ = std::make_unique<EstimateErrors>(settings.estimateErrorSeed);
}

Estimator::~Estimator() = default;

double Estimator::rows(const PlanPtr& plan) {
  const double rows = statistics(plan).rows;
  return errors_ && !EstimateErrors::isExact(*plan) ? errors_->distort(rows, errors_->keyOf(plan)) : rows;
}

double Estimator::distinctValues(const PlanPtr& plan, std::span<const Column> columns) {
  const double values = statistics(plan).distinctValues(columns);
  if (!errors_) return values;
  return std::min(errors_->distort(values, factKey(errors_->keyOf(plan), columns.size())), rows(plan));
}

const Statistics& Estimator::statistics(const PlanPtr& plan) { return memo_->of(plan); }

}  // namespace rubato
