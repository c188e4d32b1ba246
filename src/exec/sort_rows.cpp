#include "exec/sort_rows.h"

#include <hwy/contrib/sort/vqsort.h>

#include <bit>
#include <numeric>

#include "exec/operator.h"
#include "vector/row_order.h"

namespace rubato {
namespace {

// A word in `hi` and its row in `lo`, so that one vector sort orders by both.
using Entry = hwy::uint128_t;

constexpr uint32_t kStretch = 1 << 15;

// Sorts by one word at a time, and goes on to the next only among the rows that tie.
class Sorter {
 public:
  Sorter(std::span<const SortColumn> columns, const QueryContext& query)
      : columns_(columns), query_(query), wanted_(columns.size()) {}

  // The entries hold their first words. Those from `limit` on may be left in any order.
  void sort(std::span<Entry> entries, size_t limit) {
    end_ = entries.data() + std::min(limit, entries.size());
    query_.checkCancelled();
    sortByWord({entries, 0, 0});
    // A few ties are settled together, and to their end, while their rows are in the cache.
    std::vector<Ties> some;
    while (!ties_.empty()) {
      some.clear();
      for (size_t count = 0; !ties_.empty() && count < SortColumn::kWordsAtOnce; ties_.pop_back()) {
        count += some.emplace_back(ties_.back()).entries.size();
      }
      for (const Ties& ties : some) {
        for (Entry& entry : ties.entries) want(entry, ties);
      }
      for (uint32_t column = 0; column < wanted_.size(); ++column) fetchWords(column);
      for (const Ties& ties : some) sortByWord(ties);
    }
  }

 private:
  struct Ties {
    std::span<Entry> entries;
    uint32_t column;
    uint32_t level;
  };

  // Entries that wait for their next word of one column.
  struct Wanted {
    std::vector<Entry*> entries;
    std::vector<uint32_t> rows;
    std::vector<uint32_t> levels;
  };

  void want(Entry& entry, const Ties& ties) {
    Wanted& wanted = wanted_[ties.column];
    wanted.entries.push_back(&entry);
    wanted.rows.push_back(entry.lo);
    wanted.levels.push_back(ties.level);
    if (wanted.rows.size() == 2 * SortColumn::kWordsAtOnce) fetchWords(ties.column);
  }

  void fetchWords(uint32_t column) {
    Wanted& wanted = wanted_[column];
    if (wanted.rows.empty()) return;
    query_.checkCancelled();
    uint64_t* words = packed_.resize(wanted.rows.size());
    columns_[column].wordsAt(wanted.rows, wanted.levels.data(), words);
    for (Entry* entry : wanted.entries) entry->hi = *words++;
    wanted.entries.clear();
    wanted.rows.clear();
    wanted.levels.clear();
  }

  // Where a word's distance from the least and its row fit 64 bits together, they sort much faster so.
  bool sortPacked(std::span<Entry> entries) {
    uint64_t least = UINT64_MAX;
    uint64_t greatest = 0;
    uint64_t rows = 0;
    for (const Entry& entry : entries) {
      least = std::min(least, entry.hi);
      greatest = std::max(greatest, entry.hi);
      rows |= entry.lo;
    }
    const int rowBits = std::bit_width(rows);
    if (std::bit_width(greatest - least) + rowBits > 64) return false;
    packed_.clear();
    uint64_t* packed = packed_.resize(entries.size());
    for (size_t i = 0; i < entries.size(); ++i)
      packed[i] = (entries[i].hi - least) << rowBits | entries[i].lo;
    hwy::VQSort(packed, entries.size(), hwy::SortAscending());
    for (size_t i = 0; i < entries.size(); ++i) {
      entries[i] = {packed[i] & ((uint64_t{1} << rowBits) - 1), least + (packed[i] >> rowBits)};
    }
    return true;
  }

  void sortByWord(const Ties& sorted) {
    constexpr size_t kFewEntries = 8;
    const std::span<Entry> entries = sorted.entries;
    if (entries.size() <= kFewEntries) {
      std::sort(entries.begin(), entries.end());
    } else if (!std::is_sorted(entries.begin(), entries.end()) && !sortPacked(entries)) {
      hwy::VQSort(entries.data(), entries.size(), hwy::SortAscending());
    }
    for (size_t begin = 0, end = 0; begin < entries.size() && &entries[begin] < end_; begin = end) {
      while (end < entries.size() && entries[end].hi == entries[begin].hi) ++end;
      if (end - begin == 1) continue;
      const std::span<Entry> tied = entries.subspan(begin, end - begin);
      if (columns_[sorted.column].undecided(tied[0].hi, sorted.level)) {
        ties_.push_back({tied, sorted.column, sorted.level + 1});
      } else if (sorted.column + 1 < columns_.size()) {
        ties_.push_back({tied, sorted.column + 1, 0});
      }
    }
  }

  std::span<const SortColumn> columns_;
  const QueryContext& query_;
  const Entry* end_ = nullptr;
  std::vector<Ties> ties_;
  std::vector<Wanted> wanted_;
  PodVector<uint64_t> packed_;
};

PodVector<uint32_t> unsorted(uint32_t rows) {
  PodVector<uint32_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

// Cuts the rows into about equal buckets, whose count is a power of two, by their first words. If one
// of those is frequent enough to fill buckets, its rows are cut by their second words.
class Splitters {
 public:
  Splitters(std::span<const SortColumn> columns, uint32_t rows, size_t buckets)
      : columns_(columns), words_(buckets), pairs_(buckets) {
    constexpr size_t kSamplesPerBucket = 32;
    std::vector<UInt128> samples(buckets * kSamplesPerBucket);
    for (size_t i = 0; i < samples.size(); ++i) {
      const uint32_t row = hashInt64(i + 1) % rows;
      const uint64_t first = columns[0].word(row, 0);
      const uint64_t ofNextColumn = columns.size() > 1 ? columns[1].word(row, 0) : 0;
      samples[i] = pairOf(first, columns[0].undecided(first, 0) ? columns[0].word(row, 1) : ofNextColumn);
    }
    std::ranges::sort(samples);
    for (size_t i = 1; i < buckets; ++i) {
      pairs_[i] = samples[i * kSamplesPerBucket];
      words_[i] = pairs_[i] >> 64;
    }
    usesPairs_ = std::ranges::adjacent_find(words_) != words_.end();
  }

  // For the rows from `begin` on, given their first words.
  void findBuckets(uint32_t begin, std::span<const uint64_t> words, uint8_t* buckets) const {
    if (!usesPairs_) return search(words, std::span(words_), buckets);
    const PodVector<uint64_t> seconds = secondWords(begin, words);
    PodVector<UInt128> pairs(words.size());
    for (size_t i = 0; i < words.size(); ++i) pairs[i] = pairOf(words[i], seconds[i]);
    search(pairs.first(pairs.size()), std::span(pairs_), buckets);
  }

 private:
  static UInt128 pairOf(uint64_t first, uint64_t second) { return UInt128{first} << 64 | second; }

  PodVector<uint64_t> secondWords(uint32_t begin, std::span<const uint64_t> words) const {
    PodVector<uint64_t> seconds(words.size(), 0);
    if (columns_.size() > 1) columns_[1].firstWords(begin, words.size(), seconds.data());
    PodVector<uint32_t> undecided;
    for (uint32_t i = 0; i < words.size(); ++i) {
      if (columns_[0].undecided(words[i], 0)) undecided.push_back(begin + i);
    }
    const PodVector<uint32_t> levels(undecided.size(), 1);
    PodVector<uint64_t> deeper(undecided.size());
    if (!undecided.empty())
      columns_[0].wordsAt(undecided.first(undecided.size()), levels.data(), deeper.data());
    for (size_t i = 0; i < undecided.size(); ++i) seconds[undecided[i] - begin] = deeper[i];
    return seconds;
  }

  // A bit of the bucket at a time, for all keys. Any plainer form is compiled to a branch on a coin toss.
  template <typename Key>
  static void search(std::span<const Key> keys, std::span<const Key> splitters, uint8_t* __restrict buckets) {
    std::fill_n(buckets, keys.size(), 0);
    for (size_t step = splitters.size() / 2; step > 0; step /= 2) {
      for (size_t i = 0; i < keys.size(); ++i) {
        const size_t half = 2 * size_t{buckets[i]} + 1;
        buckets[i] = half - (keys[i] < splitters[half * step]);
      }
    }
  }

  std::span<const SortColumn> columns_;
  std::vector<uint64_t> words_;
  std::vector<UInt128> pairs_;
  bool usesPairs_ = false;
};

}  // namespace

PodVector<uint32_t> sortRows(std::span<const SortColumn> columns, uint32_t rows, uint32_t limit,
                             const QueryContext& query) {
  limit = std::min(limit, rows);
  if (columns.empty()) return unsorted(limit);
  PodVector<uint64_t> words(rows);
  columns[0].firstWords(0, rows, words.data());
  PodVector<Entry> entries(rows);
  for (uint32_t row = 0; row < rows; ++row) entries[row] = {row, words[row]};
  Sorter(columns, query).sort(entries, limit);
  PodVector<uint32_t> order(limit);
  for (uint32_t i = 0; i < limit; ++i) order[i] = entries[i].lo;
  return order;
}

PodVector<uint32_t> sortRowsInParallel(std::vector<SortColumn> columns, uint32_t rows, QueryContext& query) {
  constexpr size_t kMaxBuckets = 256;
  if (rows < kStretch / 2 || columns.empty()) return sortRows(columns, rows, rows, query);
  query.parallelFor(columns.size(), [&](size_t /*worker*/, size_t i) { columns[i].skipCommonPrefix(); });
  const size_t buckets = std::min(std::bit_ceil(rows / kStretch + 2 * query.workers()), kMaxBuckets);
  const Splitters splitters(columns, rows, buckets);

  // They are quicker to make twice than to keep.
  const auto firstWords = [&](uint32_t begin, uint32_t count) {
    PodVector<uint64_t> words(count);
    columns[0].firstWords(begin, count, words.data());
    return words;
  };
  // For each stretch and bucket: first how many rows, then where the next of them goes.
  std::vector<std::vector<uint32_t>> places((rows + kStretch - 1) / kStretch, std::vector<uint32_t>(buckets));
  PodVector<uint8_t> rowBuckets(rows);
  forEachStretch(query, rows, kStretch, [&](size_t /*worker*/, size_t begin, uint32_t count) {
    splitters.findBuckets(begin, firstWords(begin, count).first(count), rowBuckets.data() + begin);
    uint32_t* counts = places[begin / kStretch].data();
    for (size_t row = begin; row < begin + count; ++row) ++counts[rowBuckets[row]];
  });
  std::vector<uint32_t> starts(buckets + 1);
  for (size_t bucket = 0; bucket < buckets; ++bucket) {
    uint32_t& next = starts[bucket + 1] = starts[bucket];
    for (std::vector<uint32_t>& stretch : places) {
      const uint32_t count = std::exchange(stretch[bucket], next);
      next += count;
    }
  }
  PodVector<Entry> entries(rows);
  forEachStretch(query, rows, kStretch, [&](size_t /*worker*/, size_t begin, uint32_t count) {
    uint32_t* next = places[begin / kStretch].data();
    const PodVector<uint64_t> words = firstWords(begin, count);
    for (size_t i = 0; i < count; ++i) entries[next[rowBuckets[begin + i]]++] = {begin + i, words[i]};
  });

  PodVector<uint32_t> order(rows);
  query.parallelFor(buckets, [&](size_t /*worker*/, size_t bucket) {
    const std::span<Entry> some(entries.data() + starts[bucket], entries.data() + starts[bucket + 1]);
    Sorter(columns, query).sort(some, some.size());
    std::ranges::transform(some, order.data() + starts[bucket], &Entry::lo);
  });
  return order;
}

}  // namespace rubato
