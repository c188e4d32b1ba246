#include "optimizer/sampling/sampled_column.h"

#include <cmath>
#include <numeric>

#include "optimizer/sampling/table_knowledge.h"
#include "vector/vector_builder.h"

namespace rubato {
namespace {

// A row costs the page that it is in, so the sampled rows lie within this many of a local file's rows.
constexpr double kCoveredRows = 256 * 1024;
constexpr size_t kWindows = 16;
constexpr size_t kMaxSplitsReadWhole = 64;
// Passing over rows is cheap, but not free.
constexpr double kMaxRowsPassedInSplit = 4 * 1024 * 1024;
// A stage's sample is taken anew by each statement.
constexpr uint32_t kStageSampleRows = 1024;

// Where the rows are taken from: the same windows in each of some evenly spaced splits.
struct SamplingPlan {
  SamplingPlan(const Table& table, size_t splitCount) : allSplits(splitCount) {
    const double rows = std::max(table.estimateRows(), 1.0);
    const double dearness = std::max(table.accessCost().perStoredRow / AccessCost().perStoredRow, 1.0);
    const double covered = std::max(kCoveredRows / dearness, 4.0 * kMaxSampleRows);
    whole = rows <= covered && allSplits <= kMaxSplitsReadWhole;
    splits = whole ? allSplits : std::min(allSplits, kWindows);
    double candidates = rows;
    if (whole) {
      // The rows may be a guess.
      period = windowRows = static_cast<uint64_t>(4 * covered);
    } else if (splits > 0) {
      windowsPerSplit = dearness > 1 ? 1 : kWindows / splits;
      const auto windows = static_cast<double>(splits * windowsPerSplit);
      const double splitRows = std::clamp(rows / static_cast<double>(allSplits), 1.0, kMaxRowsPassedInSplit);
      period = static_cast<uint64_t>(std::ceil(splitRows / static_cast<double>(windowsPerSplit)));
      windowRows = std::min(period, static_cast<uint64_t>(covered / windows));
      candidates = windows * static_cast<double>(windowRows);
    }
    // A few too many, so that chance leaves enough.
    threshold = static_cast<uint64_t>(std::min(1.05 * kMaxSampleRows / candidates, 1.0) * 0x1p32);
  }

  size_t split(size_t index) const { return (2 * index + 1) * allSplits / (2 * splits); }
  uint64_t endRow() const { return (windowsPerSplit - 1) * period + windowRows; }

  size_t allSplits;
  bool whole = false;
  size_t splits = 0;
  size_t windowsPerSplit = 1;
  // A window starts at each multiple of the period.
  uint64_t period = 1;
  uint64_t windowRows = 1;
  // A window's row is taken if 32 bits of its hash are below this.
  uint64_t threshold = 0;
};

struct SplitSample {
  VectorPtr values;
  std::vector<uint8_t> windows;
  uint64_t passedRows = 0;
  bool ended = false;
};

// Rows are chosen by their number in the split, so that the sizes of batches make no difference.
SplitSample sampleSplit(SplitReader& reader, const SamplingPlan& plan, size_t index, const Type& type,
                        uint64_t seed) {
  reader.open(plan.split(index));
  SplitSample sample;
  VectorBuilder values(type);
  PodVector<uint32_t> taken;
  const auto full = [&] { return sample.windows.size() >= size_t{2} * kMaxSampleRows; };
  while (sample.passedRows < plan.endRow() && !full()) {
    std::optional<Batch> batch = reader.next();
    sample.ended = !batch;
    if (!batch) break;
    const uint64_t first = std::exchange(sample.passedRows, sample.passedRows + batch->rows());
    taken.clear();
    for (uint64_t window = first / plan.period; window < plan.windowsPerSplit; ++window) {
      const uint64_t end = std::min(window * plan.period + plan.windowRows, sample.passedRows);
      for (uint64_t row = std::max(window * plan.period, first); row < end; ++row) {
        if (hashInt64(seed + row) >> 32 >= plan.threshold || full()) continue;
        taken.push_back(static_cast<uint32_t>(row - first));
        sample.windows.push_back(static_cast<uint8_t>(index * plan.windowsPerSplit + window));
      }
    }
    if (taken.empty()) continue;
    batch->keep(taken.first(taken.size()));
    values.append(*batch->column(0));
  }
  sample.values = values.finish();
  return sample;
}

// Joins the parts, less evenly spaced rows if there are too many.
SampledColumn combine(const std::vector<SplitSample>& parts, const Type& type) {
  size_t total = 0;
  size_t text = 0;
  for (const SplitSample& part : parts) {
    total += part.windows.size();
    text += textBytes(*part.values);
  }
  SampledColumn column;
  if (text > kMaxSampledText) return column;
  // It outlives the statement.
  const MemoryScope scope(MemoryPool::process());
  VectorBuilder values(type);
  size_t position = 0;
  for (const SplitSample& part : parts) {
    PodVector<uint32_t> kept;
    for (uint32_t row = 0; row < part.windows.size(); ++row, ++position) {
      if ((position + 1) * kMaxSampleRows / total == position * kMaxSampleRows / total) continue;
      kept.push_back(row);
      column.windows.push_back(part.windows[row]);
    }
    if (!kept.empty()) values.append(*part.values, kept.first(kept.size()));
  }
  column.values = values.finish();
  return column;
}

}  // namespace

RowMask RowMask::firstRows(uint32_t count) {
  RowMask mask;
  std::fill_n(mask.words_.begin(), count / 64, ~uint64_t{0});
  if (count % 64 != 0) mask.words_[count / 64] = (uint64_t{1} << (count % 64)) - 1;
  return mask;
}

RowMask RowMask::operator&(const RowMask& other) const {
  RowMask both;
  for (size_t i = 0; i < words_.size(); ++i) both.words_[i] = words_[i] & other.words_[i];
  return both;
}

uint32_t RowMask::count() const {
  uint32_t count = 0;
  for (const uint64_t word : words_) count += std::popcount(word);
  return count;
}

uint64_t RowMask::hash() const {
  uint64_t hash = 0;
  for (size_t i = 0; i < words_.size(); ++i) hash += hashInt64(words_[i] + hashInt64(i + 1));
  return hash;
}

size_t SampledColumn::bytes() const {
  return values ? rows() * (widthOf(values->physical()) + 2) + textBytes(*values) : 0;
}

size_t textBytes(const Vector& vector) {
  if (vector.physical() != Physical::kString) return 0;
  size_t bytes = 0;
  for (uint32_t row = 0; row < vector.size(); ++row)
    bytes += vector.isNull(row) ? 0 : vector.at<StringView>(row).size();
  return bytes;
}

SampledColumn sampleTable(const ConnectorTable& table, size_t column, uint64_t seed, QueryContext& query) {
  const Type& type = table.columns()[column].type;
  const std::unique_ptr<TableScan> scan = table.scan(
      {.fields = {{column, type}}, .columns = {{0, type}}, .outputCount = 1, .forSample = true}, query);
  const SamplingPlan plan(table, scan->splitCount());
  std::vector<SplitSample> parts(plan.splits);
  query.parallelFor(plan.splits, [&](size_t /*worker*/, size_t index) {
    parts[index] = sampleSplit(*scan->makeReader(), plan, index, type, factKey(seed, index));
  });
  SampledColumn sampled = combine(parts, type);
  for (const SplitSample& part : parts) sampled.population += static_cast<double>(part.passedRows);
  if (plan.whole && std::ranges::all_of(parts, &SplitSample::ended)) {
    sampled.windows.clear();
  } else {
    sampled.population = std::max({sampled.population, table.estimateRows(), 1.0});
    sampled.windowShare = std::min(static_cast<double>(plan.windowRows) / sampled.population, 1.0);
  }
  return sampled;
}

SampledColumn sampleVector(const Vector& vector, uint64_t seed) {
  VectorBuilder values(vector.type());
  if (vector.size() <= kMaxSampleRows) {
    values.append(vector);
  } else {
    // The gaps are random: even ones would never meet two rows of a clustered key.
    const double meanGap = static_cast<double>(vector.size()) / kStageSampleRows;
    const double scale = 1 / std::log1p(-1 / meanGap);
    PodVector<uint32_t> rows;
    for (double row = -1; rows.size() < kMaxSampleRows;) {
      const auto uniform = static_cast<double>((hashInt64(seed + rows.size()) >> 40) + 1) * 0x1p-24F;
      row += 1 + std::floor(std::log(static_cast<float>(uniform)) * scale);
      if (row >= vector.size()) break;
      rows.push_back(static_cast<uint32_t>(row));
    }
    values.append(vector, rows.first(rows.size()));
  }
  return {.values = values.finish(), .population = static_cast<double>(vector.size())};
}

}  // namespace rubato
