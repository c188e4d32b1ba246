#include "optimizer/key_links.h"

#include <cmath>

#include "optimizer/sampling/sample.h"

namespace rubato {
namespace {

using KeyPairs = std::span<const KeyLinks::KeyPair>;
using Side = const ColumnStatistics* KeyLinks::KeyPair::*;

constexpr double kLeastSelectivity = 1e-30;

// The domain of a column that is compared with another. A foreign key has no more values than the key
// that it refers to, however many its rows and range would allow.
double domainAgainst(const ColumnStatistics& column, const ColumnStatistics& other) {
  if (!column.guessed || other.selection || other.domain >= column.domain) return column.domain;
  // A column that repeats its values is no key, and may hold just some of those that it refers to.
  if (!other.guessed && other.domain * 2 <= other.sourceRows * other.narrowed) return column.domain;
  const double wider =
      column.range && other.range ? std::max(column.range->width() / other.range->width(), 1.0) : 1;
  return std::min(column.domain, other.domain * wider);
}

// One side of some keys, with its sample if all of the columns are in one.
struct KeySide {
  KeySide(KeyPairs pairs, Side side, bool sampled) : sourceRows((pairs[0].*side)->sourceRows) {
    view = sampled ? (pairs[0].*side)->view : nullptr;
    for (const KeyLinks::KeyPair& pair : pairs) {
      const ColumnStatistics& column = *(pair.*side);
      if (column.view != view) view = nullptr;
      if (view) indexes.push_back(column.sampleIndex);
      narrowed *= column.narrowed;
      if (!pair.nullsEqual) present = std::min(present, 1 - column.nullFraction);
    }
    if (view) keys = view->sample->keys(indexes);
  }

  // Filters on the keys leave at least as great a share of the combinations as of the rows.
  double keptShare() const { return std::max(narrowed, narrowed < 1 && view ? view->share : 0); }
  double leastCombinations() const { return keys ? keys->leastDistinct() * keptShare() : 0; }
  double mostCombinations() const {
    return (keys && keys->conclusive() ? keys->distinct() : sourceRows) * keptShare();
  }
  bool isComparable() const { return keys && !keys->clustered(); }

  const SampleView* view = nullptr;
  std::vector<uint32_t> indexes;
  const KeyCounts* keys = nullptr;
  double sourceRows;
  double narrowed = 1;
  // The share of rows without NULL.
  double present = 1;
};

// The share of a side's rows whose key lies in a part of its range. A filter that leaves the sample few rows
// is taken to ask for rows that exist: a month of a calendar is one in which there were sales.
double shareWithin(const ColumnStatistics& column, const KeySide& side, const NumberRange& part,
                   double even) {
  if (!side.isComparable() || even > 0.99) return even;
  Sample& sample = *side.view->sample;
  const double rows = sample.rowsOf(*side.view) * side.present;
  const double inside = (sample.within(column.sampleIndex, part) & side.view->rows).count();
  if (side.view->hash == 0 || sample.unseen() == 0 || column.narrowed < 1) {
    return rows < 1 ? even : std::min(weighHits(inside, even * rows, sample.unseen()) / rows, 1.0);
  }
  return std::min((inside + 1) / (rows + 1), 1.0);
}

// For a key of which one side spans much more than the other, as a calendar does.
std::optional<double> selectivityInOverlap(const KeyLinks::KeyPair& pair, const KeySide& own,
                                           const KeySide& other) {
  const ColumnStatistics& a = *pair.own;
  const ColumnStatistics& b = *pair.other;
  if (!a.range || !b.range) return std::nullopt;
  const NumberRange overlap = a.range->intersect(*b.range);
  if (overlap.width() < 1) return equalitySelectivity(a, b) * kOutOfRange;
  const double aPart = overlap.width() / a.range->width();
  const double bPart = overlap.width() / b.range->width();
  if (std::min(aPart, bPart) > 0.5) return std::nullopt;
  const double values = std::max({domainAgainst(a, b) * aPart, domainAgainst(b, a) * bPart, 1.0});
  return shareWithin(a, own, overlap, aPart) * shareWithin(b, other, overlap, bPart) / values;
}

// Several equalities between two tables are one key, which has no more values than the smaller table has
// rows unless a sample shows more.
double compositeSelectivity(KeyPairs pairs, const KeySide& own, const KeySide& other) {
  double product = 1;
  double strongest = 1;
  for (const KeyLinks::KeyPair& pair : pairs) {
    const double values = 1 / equalitySelectivity(*pair.own, *pair.other);
    product = std::min(product * values, kMaxEstimatedRows);
    strongest = std::max(strongest, values);
  }
  const double combinations = std::max({std::min(own.mostCombinations(), other.mostCombinations()),
                                        own.leastCombinations(), other.leastCombinations()});
  return 1 / std::max(strongest, std::min(product, combinations));
}

// Joins the two samples.
double weighMatches(const SampleView& a, const KeySide& aSide, const SampleView& b, const KeySide& bSide,
                    double expected) {
  const double pairs = 1.0 * a.sample->rowsOf(a) * b.sample->rowsOf(b);
  if (pairs == 0) return expected;
  const KeyMatches matches = Sample::match(a, aSide.indexes, b, bSide.indexes);
  // A row is sure to be sampled along with itself, which two rows are not.
  const double selves = matches.sameRows * (1 - a.sample->unseen()) / pairs;
  const double others = std::max(expected - selves, expected / 100);
  return selves + weighHits(matches.pairs, others * pairs, matches.unit) / pairs;
}

double logSelectivityOf(KeyPairs pairs, bool compareSamples) {
  const KeySide own(pairs, &KeyLinks::KeyPair::own, compareSamples);
  const KeySide other(pairs, &KeyLinks::KeyPair::other, compareSamples);
  const std::optional<double> inOverlap =
      pairs.size() == 1 ? selectivityInOverlap(pairs[0], own, other) : std::nullopt;
  double selectivity =
      (inOverlap ? *inOverlap : compositeSelectivity(pairs, own, other)) * own.present * other.present;
  if (own.isComparable() && other.isComparable() &&
      std::ranges::none_of(pairs, &KeyLinks::KeyPair::nullsEqual)) {
    // The whole samples show skew best. Their filtered rows then show whether the filters favour some keys.
    const bool filtered = own.view->hash != 0 || other.view->hash != 0;
    if (filtered && !inOverlap && own.narrowed == 1 && other.narrowed == 1)
      selectivity =
          weighMatches(*own.view->sample->whole(), own, *other.view->sample->whole(), other, selectivity);
    selectivity = weighMatches(*own.view, own, *other.view, other, selectivity);
  }
  return std::log(std::clamp(selectivity, kLeastSelectivity, 1.0));
}

}  // namespace

double equalitySelectivity(const ColumnStatistics& a, const ColumnStatistics& b) {
  return 1 / std::max({domainAgainst(a, b), domainAgainst(b, a), 1.0});
}

void KeyLinks::add(size_t partner, KeyPair pair) {
  if (pair.key >= kMaxKeys) return;
  const uint64_t key = uint64_t{1} << pair.key;
  auto link = std::ranges::find_if(links_, [&](const Link& one) {
    return one.partner == partner && one.pairs[0].own->source == pair.own->source &&
           one.pairs[0].other->source == pair.other->source;
  });
  if (link == links_.end()) link = links_.insert(link, {.partner = partner});
  if (link->keys & key) return;
  link->keys |= key;
  link->pairs.push_back(pair);
  allKeys_ |= key;
}

void KeyLinks::estimate(bool compareSamples) {
  compareSamples_ = compareSamples;
  for (Link& link : links_) {
    // A sample's counts serve again if its columns come in the same order.
    std::ranges::sort(link.pairs, {}, [](const KeyPair& pair) { return pair.own->sampleIndex; });
    link.logSelectivity = logSelectivityOf(link.pairs, compareSamples);
  }
  // Partners have been narrowed to their common values, so the one that drops the fewest rows is nearest the
  // truth.
  std::ranges::sort(links_, std::greater(), [](const Link& link) {
    return std::tuple(std::popcount(link.keys), link.logSelectivity, link.partner);
  });
}

double KeyLinks::logSelectivityGiven(const Link& link, uint64_t matching) const {
  for (const auto& [keys, known] : link.given) {
    if (keys == matching) return known;
  }
  std::vector<KeyPair> pairs = link.pairs;
  std::erase_if(pairs, [&](const KeyPair& pair) { return (matching >> pair.key & 1) == 0; });
  const double rest = std::min(link.logSelectivity - logSelectivityOf(pairs, compareSamples_), 0.0);
  return link.given.emplace_back(matching, rest).second;
}

}  // namespace rubato
