#pragma once

#include "format/write/modules/parquet/dictionary.h"
#include "format/write/modules/parquet/plain_values.h"
#include "vector/vector.h"

namespace rubato::write_module {

// The entries of whole rows in one leaf; see Levels.
struct Entries {
  std::span<const uint16_t> definitions;
  std::span<const uint16_t> repetitions;
  // For those that have a value: its row in the leaf of the vector.
  Rows rows;
};

// Makes the pages of one leaf.
class ColumnEncoder {
 public:
  ColumnEncoder(Leaf leaf, Codec codec) : leaf_(std::move(leaf)), codec_(codec) {}
  virtual ~ColumnEncoder() = default;

  const Leaf& leaf() const { return leaf_; }
  virtual size_t heldBytes() const = 0;
  // Ends the row group.
  virtual std::unique_ptr<Chunk> finish() = 0;

 protected:
  Leaf leaf_;
  Codec codec_;
};

template <typename T>
class TypedEncoder final : public ColumnEncoder {
 public:
  using ColumnEncoder::ColumnEncoder;

  // `convert` gives the value in a row of the vector's leaf.
  template <typename Convert>
  void append(const Vector& vector, Entries entries, Convert convert) {
    if constexpr (std::is_same_v<T, StringView>) {
      if (addKnownCodes(vector, entries.rows, convert)) return addEntries(entries);
    }
    thread_local std::vector<T> scratch;
    scratch.resize(std::max(scratch.size(), entries.rows.size()));
    T* values = scratch.data();
    for (size_t i = 0; const uint32_t row : entries.rows) values[i++] = convert(row);
    addValues({values, entries.rows.size()}, entries);
  }

  size_t heldBytes() const override { return chunk_->bytes() + dictionary_.bytes() + pageBytes(); }

  std::unique_ptr<Chunk> finish() override {
    finishPage();
    if (chunk_->usesDictionary()) {
      ByteSink body;
      appendPlain(leaf_, dictionary_.entries(), body);
      chunk_->setDictionary(dictionary_.entries().size(), body.view());
      addHashes(dictionary_.entries());
    }
    chunk_->setBounds(std::exchange(chunkBounds_, Bounds<T>(leaf_)).stored());
    dictionary_ = {};
    base_.reset();
    return std::exchange(chunk_, std::make_unique<Chunk>(leaf_, codec_));
  }

 private:
  static constexpr int64_t kPageRows = 20'000;
  static constexpr size_t kPageBytes = 1 << 20;
  static constexpr uint32_t kFull = Dictionary<T>::kFull;

  size_t pageBytes() const {
    return plain_.size() + (codes_.size() + definitions_.size() + repetitions_.size()) * sizeof(uint16_t);
  }

  // Looks each entry of a dictionary vector up only once. Returns false if it has added nothing.
  template <typename Convert>
  bool addKnownCodes(const Vector& vector, Rows rows, Convert convert) {
    if (!leaf_.dictionary || vector.isFlat()) return false;
    if (vector.base() != base_) {
      if (vector.base()->size() > 16 * rows.size()) return false;
      base_ = vector.base();
      baseCodes_.assign(base_->size(), kFull);
    }
    return addCodes(rows.size(), [&, known = baseCodes_.data()](size_t i) {
      uint32_t& code = known[rows[i]];
      if (code == kFull) code = dictionary_.codeOf(convert(rows[i]));
      return code;
    });
  }

  // When the dictionary overflows, this adds nothing, and the column goes without one for the rest of the
  // file.
  template <typename CodeOf>
  bool addCodes(size_t count, CodeOf codeOf) {
    const size_t before = codes_.size();
    codes_.resize(before + count);
    uint16_t* codes = codes_.data() + before;
    for (size_t i = 0; i < count; ++i) {
      const uint32_t code = codeOf(i);
      if (code == kFull) [[unlikely]] {
        codes_.resize(before);
        finishPage();
        leaf_.dictionary = false;
        return false;
      }
      codes[i] = code;
    }
    return true;
  }

  void addValues(std::span<const T> values, Entries entries) {
    if (const size_t cut = cutOfLongTexts(values, entries)) {
      const size_t first = std::ranges::count(entries.definitions.first(cut), leaf_.definition);
      const size_t repeated = std::min(cut, entries.repetitions.size());
      addValues(values.first(first), {entries.definitions.first(cut), entries.repetitions.first(repeated),
                                      entries.rows.first(first)});
      return addValues(values.subspan(first),
                       {entries.definitions.subspan(cut), entries.repetitions.subspan(repeated),
                        entries.rows.subspan(first)});
    }
    if (!leaf_.dictionary ||
        !addCodes(values.size(), [&](size_t i) { return dictionary_.codeOf(values[i]); })) {
      appendPlain(leaf_, values, plain_);
      pageBounds_.add(values);
      addHashes(values);
    }
    addEntries(entries);
  }

  // Where a row begins, if the entries are too much for one page; or else 0.
  static size_t cutOfLongTexts(std::span<const T> values, Entries entries) {
    size_t bytes = 0;
    if constexpr (std::is_same_v<T, StringView>) {
      for (const StringView& text : values) bytes += text.size();
    }
    if (bytes < 8 * kPageBytes) return 0;
    const size_t middle = entries.definitions.size() / 2;
    if (entries.repetitions.empty()) return middle;
    for (size_t step = 0; step <= middle; ++step) {
      if (step < middle && entries.repetitions[middle - step] == 0) return middle - step;
      if (middle + step < entries.repetitions.size() && entries.repetitions[middle + step] == 0)
        return middle + step;
    }
    return 0;
  }

  void addEntries(Entries entries) {
    definitions_.insert(definitions_.end(), entries.definitions.begin(), entries.definitions.end());
    repetitions_.insert(repetitions_.end(), entries.repetitions.begin(), entries.repetitions.end());
    page_.rows += leaf_.depth == 0 ? entries.definitions.size() : std::ranges::count(entries.repetitions, 0);
    page_.entries += entries.definitions.size();
    page_.nulls += entries.definitions.size() - entries.rows.size();
    if (page_.rows >= kPageRows || pageBytes() >= kPageBytes) finishPage();
  }

  void addHashes(std::span<const T> values) {
    if (leaf_.falsePositives == 0) return;
    ByteSink plain;
    for (const T& value : values) {
      plain.clear();
      appendPlain(leaf_, {&value, 1}, plain);
      const std::string_view bytes =
          plain.view().substr(leaf_.stored == Stored::kBytes ? sizeof(uint32_t) : 0);
      chunk_->addHash(XXH64(bytes.data(), bytes.size(), 0));
    }
  }

  static void appendLevels(std::span<const uint16_t> levels, uint16_t highest, ByteSink& body) {
    if (highest == 0) return;
    ByteSink runs;
    runs.appendHybrid(levels, std::bit_width(highest));
    body.appendNumber(runs.size(), sizeof(uint32_t));
    body.append(runs.view());
  }

  void appendCodes(ByteSink& body) {
    const std::vector<T>& entries = dictionary_.entries();
    const uint32_t width = std::max<uint32_t>(std::bit_width(entries.size() - 1), 1);
    body.appendNumber(width, 1);
    body.appendHybrid(codes_, width);

    std::vector<uint8_t> used(entries.size());
    for (uint8_t* flags = used.data(); const uint16_t code : codes_) flags[code] = 1;
    std::vector<T> values(entries.size());
    size_t count = 0;
    for (size_t code = 0; code < entries.size(); ++code) {
      values[count] = entries[code];
      count += used[code];
    }
    pageBounds_.add({values.data(), count});
  }

  void finishPage() {
    if (page_.entries == 0) return;
    thread_local ByteSink body;
    body.clear();
    appendLevels(repetitions_, leaf_.depth, body);
    appendLevels(definitions_, leaf_.definition, body);
    page_.usesDictionary = !codes_.empty();
    if (page_.usesDictionary) {
      appendCodes(body);
    } else if (leaf_.stored == Stored::kBoolean) {
      body.appendPacked(std::vector<uint16_t>(plain_.view().begin(), plain_.view().end()), 1);
    } else {
      body.append(plain_.view());
    }
    page_.bounds = pageBounds_.stored();
    chunkBounds_.add(std::exchange(pageBounds_, Bounds<T>(leaf_)));
    chunk_->addPage(std::exchange(page_, {}), body.view());
    definitions_.clear();
    repetitions_.clear();
    codes_.clear();
    plain_.clear();
  }

  std::unique_ptr<Chunk> chunk_ = std::make_unique<Chunk>(leaf_, codec_);
  Bounds<T> chunkBounds_{leaf_};
  Dictionary<T> dictionary_;
  // The codes of the entries of the last dictionary vector.
  VectorPtr base_;
  std::vector<uint32_t> baseCodes_;

  PageSummary page_;
  Bounds<T> pageBounds_{leaf_};
  std::vector<uint16_t> definitions_;
  std::vector<uint16_t> repetitions_;
  std::vector<uint16_t> codes_;
  ByteSink plain_;
};

}  // namespace rubato::write_module
