#include "optimizer/sampling/key_counts.h"

#include <cmath>

#include "vector/row_order.h"

namespace rubato {
namespace {

// So many repeats give the number of values to within a factor of two.
constexpr double kConclusiveRepeats = 8;
// A chance that two rows of a window are equal.
constexpr double kFillsWindow = 0.1;

double pairsAmong(double count) { return count * (count - 1) / 2; }

void cover(std::optional<NumberRange>& range, double value) {
  range = range ? NumberRange{std::min(range->low, value), std::max(range->high, value)}
                : NumberRange{value, value};
}

}  // namespace

// The most likely factor on the expectation, if lumps of hits are a Poisson count and the factor is
// log-normal.
double weighHits(double hits, double expected, double unit) {
  constexpr double kDeviations = 2.5;
  // Of the factor's logarithm: formulas are commonly off by 10x.
  constexpr double kVariance = 5;
  constexpr double kPlenty = 16;
  constexpr int kNewtonSteps = 6;
  // That none was found leaves room for a part of one.
  constexpr double kLeastHits = 0.3;
  // A count falls short by less than it overshoots, as its spread shrinks with it.
  const double spread = hits > expected ? std::sqrt(expected) : (std::sqrt(expected) + std::sqrt(hits)) / 2;
  if (std::abs(hits - expected) <= kDeviations * std::sqrt(unit) * spread) return expected;
  if (hits >= kPlenty * unit || expected <= 0) return std::max(hits, std::min(expected, kLeastHits));
  const double lumps = hits / unit;
  const double foreseen = expected / unit;
  double logFactor = std::log(std::max(lumps, std::min(foreseen, 1.0)) / foreseen);
  for (int step = 0; step < kNewtonSteps; ++step) {
    const double mean = foreseen * std::exp(logFactor);
    logFactor += (lumps - mean - logFactor / kVariance) / (mean + 1 / kVariance);
  }
  // However little was foreseen, a hit shows that there are such rows.
  return std::max(expected * std::exp(logFactor), std::min(hits, unit) / 10);
}

std::optional<double> numberAt(const Vector& flat, uint32_t row) {
  if (flat.isNull(row) || !flat.type().comparesAsStored()) return std::nullopt;
  if (flat.physical() == Physical::kInt64) return static_cast<double>(flat.values<int64_t>()[row]);
  if (flat.physical() == Physical::kInt128) return static_cast<double>(flat.values<Int128>()[row]);
  if (flat.physical() != Physical::kDouble || !std::isfinite(flat.values<double>()[row])) return std::nullopt;
  return flat.values<double>()[row];
}

KeyCounts::KeyCounts(std::span<const SampledColumn* const> columns) : unseen_(columns[0]->unseen()) {
  group(columns);
  countRepeats(*columns[0]);
  if (columns.size() == 1 && columns[0]->values->physical() != Physical::kString) findRange(*columns[0]);
}

size_t KeyCounts::bytes() const {
  return 2 * groupOfRow_.size() + 8 * hashOfGroup_.capacity() + 2 * slots_.size();
}

size_t KeyCounts::slotOf(uint64_t hash) const {
  const size_t last = slots_.size() - 1;
  size_t slot = hash & last;
  while (slots_[slot] != kNoGroup && hashOfGroup_[slots_[slot]] != hash) slot = (slot + 1) & last;
  return slot;
}

void KeyCounts::group(std::span<const SampledColumn* const> columns) {
  const uint32_t rows = columns[0]->rows();
  PodVector<uint64_t> hashes(rows);
  PodVector<uint64_t> own(rows);
  std::fill_n(hashes.data(), rows, 0);
  groupOfRow_.assign(rows, 1);
  for (const SampledColumn* column : columns) {
    hashRows(*column->values, own.data(), false);
    for (uint32_t row = 0; row < rows; ++row) hashes[row] = hashes[row] * 0x9E3779B97F4A7C15ULL + own[row];
    const uint8_t* nulls = column->values->nulls();
    for (uint32_t row = 0; nulls && row < rows; ++row) groupOfRow_[row] &= !nulls[row];
  }
  slots_.resize(std::bit_ceil(size_t{3} * rows + 1));
  hashOfGroup_.reserve(rows + 1);
  hashOfGroup_.push_back(0);
  for (uint32_t row = 0; row < rows; ++row) {
    if (groupOfRow_[row] == kNoGroup) continue;
    uint16_t& group = slots_[slotOf(hashes[row])];
    if (group == kNoGroup) {
      group = static_cast<uint16_t>(hashOfGroup_.size());
      hashOfGroup_.push_back(hashes[row]);
    }
    groupOfRow_[row] = group;
  }
}

// The chance that two rows of the table are equal is one over the number of values, or more if they are
// skewed. Pairs within a window stand only for the few pairs of the table that are as close.
void KeyCounts::countRepeats(const SampledColumn& column) {
  Frequencies all{};
  Frequencies inWindow{};
  double rows = 0;
  double windowRows = 0;
  double repeats = 0;
  double nearRepeats = 0;
  double nearPairs = 0;
  for (uint32_t row = 0; row < groupOfRow_.size(); ++row) {
    const uint16_t group = groupOfRow_[row];
    const bool windowed = !column.windows.empty();
    if (windowed && row > 0 && column.windows[row] != column.windows[row - 1]) {
      inWindow.fill(0);
      windowRows = 0;
    }
    if (group == kNoGroup) continue;
    ++rows;
    repeats += all[group]++;
    if (!windowed) continue;
    nearRepeats += inWindow[group]++;
    nearPairs += windowRows++;
  }
  if (!groupOfRow_.empty()) nullFraction_ = 1 - rows / static_cast<double>(groupOfRow_.size());
  const double population = std::max(column.population * (1 - nullFraction_), 1.0);
  const double farPairs = std::max(pairsAmong(rows) - nearPairs, 1.0);
  const double farRepeats = repeats - nearRepeats;
  const double nearRate = nearRepeats / std::max(nearPairs, 1.0);
  const auto values = [&](double far) {
    return 1 / (1 / population + nearRate * column.windowShare + far / farPairs);
  };
  clustered_ = nearRepeats >= kConclusiveRepeats && nearRate > 4 * farRepeats / farPairs;
  sorted_ = clustered_ && nearRate > kFillsWindow / 10;
  conclusive_ = unseen_ == 0 || repeats >= kConclusiveRepeats || farPairs / population >= kConclusiveRepeats;
  distinct_ = distinctAmong(RowMask::firstRows(groupOfRow_.size()));
  if (!column.windows.empty()) {
    windowBias_ = std::max(values(std::max(farRepeats - 1, 0.0)) / distinct_, 1.0);
    distinct_ *= windowBias_;
  }
  leastDistinct_ = conclusive_ ? distinct_ : values(farRepeats + 3);
  // A value that fills a window may go on far beyond it.
  if (nearRate > kFillsWindow) leastDistinct_ = distinct_ / windowBias_;
}

void KeyCounts::findRange(const SampledColumn& column) {
  std::vector<std::optional<NumberRange>> windows(column.windows.empty() ? 0 : column.windows.back() + 1);
  for (uint32_t row = 0; row < column.rows(); ++row) {
    const std::optional<double> number = numberAt(*column.values, row);
    if (!number) continue;
    cover(range_, *number);
    if (!windows.empty()) cover(windows[column.windows[row]], *number);
  }
  std::erase(windows, std::nullopt);
  double widths = 0;
  for (const std::optional<NumberRange>& window : windows) widths += window ? window->width() : 0;
  // A skewed column has narrow windows too, but those overlap.
  if (range_ && windows.size() > 1 && widths < 2 * range_->width() && range_->width() > 2)
    clustered_ = sorted_ = true;
}

void KeyCounts::count(const RowMask& rows, Frequencies& frequencies) const {
  std::fill_n(frequencies.begin(), hashOfGroup_.size(), 0);
  rows.forEach([&](uint32_t row) { frequencies[row < groupOfRow_.size() ? groupOfRow_[row] : kNoGroup]++; });
  frequencies[kNoGroup] = 0;
}

// Chao and Lin's estimator for sampling without replacement: values seen once suggest unseen ones.
double KeyCounts::distinctAmong(const RowMask& rows) const {
  Frequencies frequencies;
  count(rows, frequencies);
  double seen = 0;
  double once = 0;
  double twice = 0;
  for (const uint16_t frequency : std::span(frequencies).first(hashOfGroup_.size())) {
    seen += frequency > 0;
    once += frequency == 1;
    twice += frequency == 2;
  }
  if (unseen_ == 0 || once == 0) return windowBias_ * std::max(seen, 1.0);
  // One or two rare values among common ones are no sign of a long tail.
  if (once < kConclusiveRepeats && once < seen) twice += 1;
  return windowBias_ * (seen + once * once / (2 * twice + once * (1 - unseen_) / unseen_));
}

KeyMatches KeyCounts::match(const RowMask& rows, const KeyCounts& other, const RowMask& otherRows,
                            bool sameTable) const {
  if (hashOfGroup_.size() > other.hashOfGroup_.size()) return other.match(otherRows, *this, rows, sameTable);
  Frequencies own;
  Frequencies theirs;
  count(rows, own);
  other.count(otherRows, theirs);
  // A row that was sampled by chance on one side brings a hit for each of its partners on the other.
  const auto partners = [](std::span<const uint16_t> frequencies) {
    uint32_t sum = 0;
    uint32_t squares = 0;
    for (const uint32_t frequency : frequencies) {
      sum += frequency;
      squares += frequency * frequency;
    }
    return sum > 0 ? 1.0 * squares / sum : 1;
  };
  const auto unit = [&](double ownPartners, double theirPartners) {
    return unseen_ * theirPartners + other.unseen_ * ownPartners - unseen_ * other.unseen_;
  };
  KeyMatches matches;
  double variance = 0;
  for (size_t group = 1; group < hashOfGroup_.size(); ++group) {
    if (own[group] == 0) continue;
    const double found = theirs[other.slots_[other.slotOf(hashOfGroup_[group])]];
    matches.pairs += own[group] * found;
    variance += own[group] * found * unit(own[group], found);
  }
  matches.unit = std::max(variance / std::max(matches.pairs, 1.0),
                          unit(partners(std::span(own).first(hashOfGroup_.size())),
                               partners(std::span(theirs).first(other.hashOfGroup_.size()))));
  if (sameTable && groupOfRow_.size() == other.groupOfRow_.size()) {
    (rows & otherRows & RowMask::firstRows(groupOfRow_.size())).forEach([&](uint32_t row) {
      const uint16_t group = groupOfRow_[row];
      matches.sameRows +=
          group != kNoGroup && hashOfGroup_[group] == other.hashOfGroup_[other.groupOfRow_[row]];
    });
    matches.pairs -= matches.sameRows;
  }
  return matches;
}

}  // namespace rubato
