// The share of rows that a filter keeps: first by formulas on each column's bounds and counts, then as far as
// the sample contradicts those.
#include <cmath>

#include "expr/key_set.h"
#include "optimizer/key_links.h"
#include "optimizer/sampling/sample.h"

namespace rubato {
namespace {

// Guesses for where the statistics say nothing.
constexpr double kUnknownEquality = 0.1;
constexpr double kUnknownRange = 0.3;
constexpr double kUnknownPattern = 0.1;
constexpr double kUnknownPredicate = 0.25;
// Past this many ranges, more conjuncts on a column are ignored: each would cost time for every range.
constexpr size_t kMaxRanges = 32;

double shareOfOneValue(const ColumnStatistics& column, const Type& type) {
  // A text column of unknown cardinality that is compared with a literal is most often a category.
  const bool unknown = column.guessed && (!column.range || type.isFloating());
  return std::max(1 / column.domain, unknown ? kUnknownEquality : 0);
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
  if (range.isPoint()) return shareOfOneValue(column, type);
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
  const bool listed = std::ranges::all_of(ranges, &ValueRange::isPoint);
  column.narrowTo(listed ? static_cast<double>(ranges.size()) : column.domain * values);
  column.guessed &= !listed;
  column.selection |= listed;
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
  const ColumnStatistics left = statistics.of(*compare.arguments[0]).measured();
  const double equal = compare.arguments[1]->is(ExprKind::kLiteral)
                           ? shareOfOneValue(left, compare.arguments[0]->type)
                           : equalitySelectivity(left, statistics.of(*compare.arguments[1]).measured());
  return compare.comparison == Comparison::kEqual ? equal : std::max(1 - equal, kUnknownEquality);
}

Statistics statisticsOf(const Columns& columns, const Statistics& statistics) {
  Statistics result{statistics.rows, {}};
  for (const Column& column : columns) result.columns.push_back(statistics.of(column.id));
  return result;
}

// For a predicate that no domain describes.
double selectivityOf(const ExprPtr& predicate, const Statistics& statistics) {
  const auto ofPart = [&](const ExprPtr& part) {
    Statistics scratch = statisticsOf(columnsOf({&part, 1}), statistics);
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
      // No column is narrowed, so the join that it comes from counts those rows out.
      return 1;
    default:
      return predicate->isOperator(Operator::kLike) ? kUnknownPattern : kUnknownPredicate;
  }
}

// Conjuncts whose share is estimated together: all that a domain of one column describes, or any other one.
struct FilterPart {
  Exprs conjuncts;
  Columns columns;
  std::optional<Domain> domain;

  // The keys of a runtime filter on a column.
  const KeySet* keys() const {
    const Expr& first = *conjuncts[0];
    return first.is(ExprKind::kInKeySet) && first.arguments[0]->is(ExprKind::kColumn) ? first.keys.get()
                                                                                      : nullptr;
  }
  bool listsValues() const {
    return domain ? std::ranges::all_of(domain->ranges(), &ValueRange::isPoint) && !domain->hasNull()
                  : keys() != nullptr;
  }
};

// Runtime filters come last, as their share depends on what the others leave of a column.
std::vector<FilterPart> partsOf(std::span<const ExprPtr> conjuncts) {
  std::vector<FilterPart> parts;
  std::vector<FilterPart> runtime;
  std::unordered_map<ColumnId, size_t> partOfColumn;
  for (const ExprPtr& conjunct : conjuncts) {
    FilterPart part{{conjunct}, columnsOf({&conjunct, 1})};
    if (conjunct->is(ExprKind::kInKeySet)) {
      if (part.keys()) runtime.push_back(std::move(part));
      continue;
    }
    std::vector<ColumnDomain> found;
    if (part.columns.size() == 1) found = domainsOf(conjunct);
    if (found.size() == 1 && found[0].exact) {
      const auto [entry, isNew] = partOfColumn.try_emplace(part.columns[0].id, parts.size());
      if (!isNew) {
        FilterPart& same = parts[entry->second];
        if (same.domain->ranges().size() >= kMaxRanges) continue;
        same.domain = same.domain->intersect(found[0].domain);
        same.conjuncts.push_back(conjunct);
        continue;
      }
      part.domain = std::move(found[0].domain);
    }
    parts.push_back(std::move(part));
  }
  append(parts, runtime);
  return parts;
}

std::optional<NumberRange> rangeOf(const KeySet& keys) {
  const std::vector<ValueRange>& ranges = keys.bounds().ranges();
  if (ranges.empty() || !ranges.front().low || !ranges.back().high) return std::nullopt;
  const std::optional<double> low = numberOf(*ranges.front().low);
  const std::optional<double> high = numberOf(*ranges.back().high);
  return low && high ? std::optional(NumberRange{*low, *high}) : std::nullopt;
}

// Each key that lies within the column's bounds is taken to be one of its values.
double shareOfKeys(const KeySet& keys, const ColumnStatistics& column) {
  auto inside = static_cast<double>(keys.size());
  if (const std::optional<NumberRange> range = rangeOf(keys); range && column.range) {
    const double overlap = std::max(range->intersect(*column.range).width(), 0.0);
    inside = std::min(inside * overlap / range->width(), column.domain * overlap / column.range->width());
  }
  return std::min(std::max(inside, 0.5) / column.domain, 1.0) * (1 - column.nullFraction);
}

// Afterwards the column has no values but the keys, so the join that they come from drops no more rows.
void restrictToKeys(const KeySet& keys, double share, ColumnStatistics& column) {
  column.narrowTo(std::min(column.domain * share / std::max(1 - column.nullFraction, share),
                           static_cast<double>(keys.size())));
  column.nullFraction = 0;
  column.guessed = false;
  column.selection = true;
  if (const std::optional<NumberRange> range = rangeOf(keys); range && column.range) {
    if (range->intersect(*column.range).width() >= 1) column.range = range->intersect(*column.range);
  }
}

// Applies the parts of a filter to some statistics, one by one.
class FilterEstimate {
 public:
  explicit FilterEstimate(Statistics& statistics) : statistics_(statistics) {}

  void apply(const FilterPart& part) {
    ColumnStatistics* column = part.domain || part.keys() ? statistics_.find(part.columns[0].id) : nullptr;
    if (column) *column = column->measured();
    // A unique column has one row for each wanted value at most, whatever the sample happens to hold.
    const bool lookup =
        column && part.listsValues() && !column->guessed && column->domain >= kNearlyAll * column->sourceRows;
    const std::optional<Tested> tested = test(part);
    const double expected = formulaShare(part, column, tested.has_value());
    const double share = tested ? note(*tested, expected, lookup ? expected : 1) : expected;
    if (!tested || tested->sorted) unsampledShare_ *= share;
    if (column && part.keys()) restrictToKeys(*part.keys(), share, *column);
  }

  // The share that passes all parts. Those on one sample are counted together, which shows correlation.
  double finish() {
    double share = unsampledShare_;
    for (const Narrowing& one : narrowings_) {
      Sample& sample = *one.from->sample;
      const bool alone = one.parts == 1 && one.from->hash == 0;
      const double joint =
          alone ? one.share : std::min(weigh(sample, one.rows, one.from->share * one.share, 1), one.least);
      share *= joint / one.from->share;
      const SampleView* narrowed = sample.view(one.rows, joint);
      for (ColumnStatistics& column : statistics_.columns) {
        if (column.source == one.source && column.view == one.from) column.view = narrowed;
      }
    }
    return share;
  }

 private:
  struct Tested {
    const void* source = nullptr;
    const SampleView* view = nullptr;
    RowMask rows;
    bool sorted = false;
  };
  struct Narrowing {
    const void* source = nullptr;
    const SampleView* from = nullptr;
    RowMask rows;
    // The product of the parts' shares, and the least of them.
    double share = 1;
    double least = 1;
    size_t parts = 0;
  };

  static double weigh(const Sample& sample, const RowMask& rows, double expected, double rowsPerHit) {
    const double all = sample.rows();
    const double share = weighHits(rows.count(), expected * all, sample.unseen() * rowsPerHit) / all;
    return std::clamp(share, kLeastShare, 1.0);
  }

  // Nothing unless one sample has all of the part's columns.
  std::optional<Tested> test(const FilterPart& part) {
    Tested tested;
    std::vector<uint32_t> indexes;
    for (const Column& one : part.columns) {
      const ColumnStatistics* column = statistics_.find(one.id);
      if (!column || !column->view) return std::nullopt;
      if (tested.view && (column->view != tested.view || column->source != tested.source))
        return std::nullopt;
      tested.source = column->source;
      tested.view = column->view;
      indexes.push_back(column->sampleIndex);
    }
    if (!tested.view) return std::nullopt;
    Sample& sample = *tested.view->sample;
    tested.rows = sample.whole()->rows;
    for (const ExprPtr& conjunct : part.conjuncts) {
      const RowMask* rows = conjunct->deterministic ? sample.test(conjunct, part.columns, indexes) : nullptr;
      if (!rows) return std::nullopt;
      tested.rows = tested.rows & *rows;
    }
    tested.sorted = sample.windowRows() > 1 && std::ranges::any_of(indexes, [&](uint32_t index) {
                      return sample.keys(index)->sorted();
                    });
    return tested;
  }

  double formulaShare(const FilterPart& part, ColumnStatistics* column, bool tested) const {
    if (column) return part.domain ? restrict(*part.domain, *column) : shareOfKeys(*part.keys(), *column);
    if (part.domain) return kUnknownPredicate;
    if (!tested) return selectivityOf(part.conjuncts[0], statistics_);
    // The whole has been tested, so its branches need not be.
    Statistics plain = statisticsOf(part.columns, statistics_);
    for (ColumnStatistics& one : plain.columns) one = one.measured().withoutSample();
    return selectivityOf(part.conjuncts[0], plain);
  }

  // Returns the part's own share.
  double note(const Tested& tested, double expected, double most) {
    const Sample& sample = *tested.view->sample;
    const double share =
        std::min(weigh(sample, tested.rows, expected, tested.sorted ? sample.windowRows() : 1),
                 sample.unseen() > 0 ? most : 1);
    // Whole windows pass or fail, so the rows that are left would be no fair sample.
    if (tested.sorted) return share;
    auto one = std::ranges::find_if(narrowings_, [&](const Narrowing& other) {
      return other.source == tested.source && other.from == tested.view;
    });
    if (one == narrowings_.end())
      one = narrowings_.insert(one, {.source = tested.source,
                                     .from = tested.view,
                                     .rows = tested.view->rows,
                                     .least = tested.view->share});
    one->rows = one->rows & tested.rows;
    one->share *= share;
    one->least = std::min(one->least, share);
    ++one->parts;
    return share;
  }

  static constexpr double kLeastShare = 1e-15;
  static constexpr double kNearlyAll = 0.9;

  Statistics& statistics_;
  double unsampledShare_ = 1;
  std::vector<Narrowing> narrowings_;
};

}  // namespace

double applyConjuncts(std::span<const ExprPtr> conjuncts, Statistics& statistics) {
  FilterEstimate estimate(statistics);
  for (const FilterPart& part : partsOf(conjuncts)) estimate.apply(part);
  return estimate.finish();
}

}  // namespace rubato
