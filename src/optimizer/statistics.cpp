#include "optimizer/statistics.h"

#include <cmath>

#include "expr/domain.h"

namespace rubato {
namespace {

// Guesses for where the statistics say nothing.
constexpr double kUnknownEquality = 0.1;
constexpr double kUnknownRange = 0.3;
constexpr double kUnknownPattern = 0.1;
constexpr double kUnknownPredicate = 0.25;
// Bounds can be guesses too, so a range outside of them still gets this share.
constexpr double kOutOfRange = 1e-4;
// Past this many ranges, more conjuncts on a column are ignored: each would cost time for every range.
constexpr size_t kMaxRanges = 32;

double shareOfOneValue(const ColumnStatistics& column, const Type& type) {
  // A text column of unknown cardinality that is compared with a literal is most often a category.
  const bool unknown = column.guessed && (!column.range || type.isFloating());
  return std::max(1 / column.domain, unknown ? kUnknownEquality : 0);
}

bool isPoint(const ValueRange& range) {
  return range.low && range.high && range.low->compare(*range.high) == 0;
}

NumberRange clipped(const ValueRange& range, NumberRange bounds, double step) {
  if (const auto low = range.low ? numberOf(*range.low) : std::nullopt) {
    bounds.low = std::max(bounds.low, *low + (range.lowIncluded ? 0 : step));
  }
  if (const auto high = range.high ? numberOf(*range.high) : std::nullopt) {
    bounds.high = std::min(bounds.high, *high - (range.highIncluded ? 0 : step));
  }
  return bounds;
}

double stepOf(const Type& type) { return type.isFloating() ? 0 : 1; }

double shareOfRange(const ValueRange& range, const ColumnStatistics& column, const Type& type) {
  if (isPoint(range)) return shareOfOneValue(column, type);
  if (!range.low && !range.high) return 1;
  if (!column.range) return kUnknownRange;
  const double step = stepOf(type);
  const NumberRange part = clipped(range, *column.range, step);
  if (part.high < part.low) return kOutOfRange;
  const double width = column.range->high - column.range->low + step;
  return width > 0 ? std::max((part.high - part.low + step) / width, 1 / column.domain) : 1;
}

// Of the values that are not NULL.
double shareOfValues(const Domain& domain, const ColumnStatistics& column) {
  if (domain.type().is(TypeKind::kBoolean)) {
    const auto has = [&](bool value) {
      return domain.overlaps(
          Domain::of(domain.type(), {{Value::boolean(value), Value::boolean(value)}}, false));
    };
    return (has(true) ? column.trueFraction : 0) + (has(false) ? 1 - column.trueFraction : 0);
  }
  const auto total = [&](const std::vector<ValueRange>& ranges) {
    double share = 0;
    for (const ValueRange& range : ranges) share += shareOfRange(range, column, domain.type());
    return std::min(share, 1.0);
  };
  const std::vector<ValueRange>& ranges = domain.ranges();
  const bool excludesSome = ranges.size() > 1 && !ranges.front().low && !ranges.back().high;
  return excludesSome ? std::max(1 - total(domain.complement().ranges()), kUnknownEquality) : total(ranges);
}

double restrict(const Domain& domain, ColumnStatistics& column) {
  const double values = shareOfValues(domain, column);
  const double nulls = domain.hasNull() ? std::max(column.nullFraction, kOutOfRange) : 0;
  const double share = std::min(values * (1 - column.nullFraction) + nulls, 1.0);
  const std::vector<ValueRange>& ranges = domain.ranges();
  column.nullFraction = share > 0 ? std::min(nulls / share, 1.0) : 0;
  column.domain = std::max(column.domain * values, 1.0);
  if (std::ranges::all_of(ranges, isPoint)) {
    column.domain = std::max<double>(ranges.size(), 1);
    column.guessed = false;
  }
  column.distinct = std::min(column.distinct, column.domain);
  if (column.range && !ranges.empty()) {
    const ValueRange span{ranges.front().low, ranges.back().high, ranges.front().lowIncluded,
                          ranges.back().highIncluded};
    const NumberRange rest = clipped(span, *column.range, stepOf(domain.type()));
    if (rest.low <= rest.high) column.range = rest;
  }
  return share;
}

double comparisonSelectivity(const Expr& compare, const Statistics& statistics) {
  if (compare.comparison != Comparison::kEqual && compare.comparison != Comparison::kNotEqual &&
      compare.comparison != Comparison::kDistinct) {
    return kUnknownRange;
  }
  const ColumnStatistics left = statistics.of(*compare.arguments[0]);
  const double equal = compare.arguments[1]->is(ExprKind::kLiteral)
                           ? shareOfOneValue(left, compare.arguments[0]->type)
                           : equalitySelectivity(left, statistics.of(*compare.arguments[1]));
  return compare.comparison == Comparison::kEqual ? equal : std::max(1 - equal, kUnknownEquality);
}

// For a predicate that no domain describes.
double selectivityOf(const ExprPtr& predicate, const Statistics& statistics) {
  const auto ofPart = [&](const ExprPtr& part) {
    Statistics scratch{statistics.rows, {}};
    for (const Column& column : columnsOf({&part, 1})) scratch.columns.push_back(statistics.of(column.id));
    return applyConjuncts(conjunctsOf(part), scratch);
  };
  switch (predicate->kind) {
    case ExprKind::kLiteral:
      return predicate->isTrue() ? 1 : 0;
    case ExprKind::kOr: {
      double rejected = 1;
      for (const ExprPtr& branch : predicate->arguments) rejected *= 1 - ofPart(branch);
      return 1 - rejected;
    }
    case ExprKind::kNot: {
      if (const auto equality = asEquality(*predicate))
        return ofPart(makeEquality(equality->left, equality->right));
      return std::max(1 - ofPart(predicate->arguments[0]), kUnknownEquality);
    }
    case ExprKind::kCompare:
      return comparisonSelectivity(*predicate, statistics);
    case ExprKind::kIn: {
      const Expr& value = *predicate->arguments[0];
      return std::min(shareOfOneValue(statistics.of(value), value.type) * (predicate->arguments.size() - 1),
                      1.0);
    }
    case ExprKind::kIsNull:
      return kUnknownEquality;
    case ExprKind::kInKeySet:
      // The join that it comes from counts those rows out.
      return 1;
    default:
      return predicate->isOperator(Operator::kLike) ? kUnknownPattern : kUnknownPredicate;
  }
}

}  // namespace

ColumnStatistics* Statistics::find(ColumnId id) {
  const auto found = std::ranges::find(columns, id, &ColumnStatistics::id);
  return found == columns.end() ? nullptr : &*found;
}

ColumnStatistics Statistics::of(ColumnId id) const {
  const auto found = std::ranges::find(columns, id, &ColumnStatistics::id);
  const double most = std::max(rows, 1.0);
  return found != columns.end() ? *found : ColumnStatistics{.id = id, .domain = most, .distinct = most};
}

ColumnStatistics Statistics::of(const Expr& expr) const {
  if (expr.is(ExprKind::kColumn)) return of(expr.column);
  if (expr.is(ExprKind::kLiteral)) return {.guessed = false};
  if (isRelabeling(expr)) return of(*expr.arguments[0]);
  // A function has no more results than there are combinations of its arguments.
  ColumnStatistics result;
  for (const ExprPtr& argument : expr.arguments) {
    const ColumnStatistics one = of(*argument);
    result.domain = std::min(result.domain * one.domain, std::max({rows, result.domain, one.domain}));
    result.distinct = std::min(result.distinct * one.distinct, std::max(rows, 1.0));
    result.sourceRows = std::max(result.sourceRows, one.sourceRows);
  }
  if (expr.type.is(TypeKind::kBoolean)) result.domain = result.distinct = 2;
  return result;
}

double Statistics::distinctValues(std::span<const Column> of) const {
  // The columns of one source have no more combinations than it has rows.
  std::vector<std::pair<const void*, double>> bySource;
  for (const Column& one : of) {
    const ColumnStatistics column = this->of(one.id);
    auto entry = std::ranges::find(bySource, column.source, &std::pair<const void*, double>::first);
    if (!column.source || entry == bySource.end()) {
      bySource.emplace_back(column.source, column.distinct);
    } else {
      entry->second = std::min(entry->second * column.distinct, column.sourceRows);
    }
  }
  double combinations = 1;
  for (const auto& [source, distinct] : bySource)
    combinations = std::min(combinations * distinct, kMaxEstimatedRows);
  return std::min(combinations, rows);
}

void Statistics::resize(double newRows) {
  rows = std::clamp(newRows, 1.0, kMaxEstimatedRows);
  for (ColumnStatistics& column : columns) column.distinct = std::min(column.distinct, rows);
}

std::optional<double> numberOf(const Value& value) {
  if (value.isNull() || value.type().physical() == Physical::kString || !value.type().comparesAsStored())
    return std::nullopt;
  if (!value.type().isFloating()) return static_cast<double>(value.asInt128());
  return std::isfinite(value.asDouble()) ? std::optional(value.asDouble()) : std::nullopt;
}

double applyConjuncts(std::span<const ExprPtr> conjuncts, Statistics& statistics) {
  double share = 1;
  std::vector<ColumnDomain> domains;
  for (const ExprPtr& conjunct : conjuncts) {
    std::vector<ColumnDomain> found;
    if (columnsOf({&conjunct, 1}).size() == 1) found = domainsOf(conjunct);
    if (found.size() != 1 || !found[0].exact) {
      share *= selectivityOf(conjunct, statistics);
    } else if (const auto same = std::ranges::find(domains, found[0].column, &ColumnDomain::column);
               same != domains.end()) {
      if (same->domain.ranges().size() < kMaxRanges) same->domain = same->domain.intersect(found[0].domain);
    } else {
      domains.push_back(std::move(found[0]));
    }
  }
  for (const ColumnDomain& one : domains) {
    ColumnStatistics* column = statistics.find(one.column.id);
    share *= column ? restrict(one.domain, *column) : kUnknownPredicate;
  }
  return share;
}

double domainAgainst(const ColumnStatistics& column, const ColumnStatistics& other) {
  if (!column.guessed || other.domain >= column.domain) return column.domain;
  // A handful of values is a list of wanted ones rather than a table of all.
  double bound = other.guessed || other.domain * 2 > other.sourceRows ? other.domain : column.domain;
  if (column.range && other.range) {
    const auto width = [](const NumberRange& range) { return range.high - range.low + 1; };
    bound = other.domain * std::max(width(*column.range) / width(*other.range), 1.0);
  }
  return std::min(column.domain, bound);
}

double equalitySelectivity(const ColumnStatistics& a, const ColumnStatistics& b) {
  return 1 / std::max(domainAgainst(a, b), domainAgainst(b, a));
}

void CompositeKey::add(const ColumnStatistics& a, const ColumnStatistics& b) {
  const double values = 1 / equalitySelectivity(a, b);
  product_ = std::min(product_ * values, kMaxEstimatedRows);
  strongest_ = std::max(strongest_, values);
  keyRows_ = std::max(keyRows_, std::min(a.sourceRows, b.sourceRows));
}

double CompositeKey::correction() const {
  return product_ / std::max(strongest_, std::min(product_, keyRows_));
}

}  // namespace rubato
