#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <optional>

#include "format/write/modules/parquet/compression.h"

namespace rubato::write_module {

// In the order of Parquet's numbers.
enum class Stored : uint8_t { kBoolean, kInt32, kInt64, kInt96, kFloat, kDouble, kBytes, kFixedBytes };

// A scalar part of the schema.
struct Leaf {
  std::vector<std::string> path;
  Stored stored = Stored::kBytes;
  // Of a value, in bytes.
  uint32_t width = 0;
  uint16_t definition = 0;
  uint16_t depth = 0;
  bool dictionary = true;
  // Zero for no Bloom filter.
  double falsePositives = 0;
};

// As statistics hold them.
struct StoredBounds {
  std::string min;
  std::string max;
  bool minIsExact = true;
  bool maxIsExact = true;
};

struct PageSummary {
  int64_t rows = 0;
  int64_t entries = 0;
  int64_t nulls = 0;
  bool usesDictionary = false;
  std::optional<StoredBounds> bounds;
};

// The finished pages of one column in one row group, and the metadata about them.
class Chunk {
 public:
  Chunk(const Leaf& leaf, Codec codec) : leaf_(leaf), codec_(codec) {}

  size_t bytes() const { return data_.size() + hashes_.size() * sizeof(uint64_t); }
  int64_t plainBytes() const { return plainBytes_; }
  bool usesDictionary() const { return dictionaryPages_ > 0; }

  void addPage(PageSummary summary, std::string_view body) {
    const size_t offset = data_.size();
    writePage(data_, kDataPage, body, [&](ThriftWriter& out) {
      out.begin(5)
          .int32(1, summary.entries)
          .int32(2, summary.usesDictionary ? kDictionaryCodes : kPlain)
          .int32(3, kRuns)
          .int32(4, kRuns)
          .end();
    });
    dictionaryPages_ += summary.usesDictionary;
    pages_.push_back({std::move(summary), offset, data_.size() - offset});
  }

  void setDictionary(size_t entries, std::string_view body) {
    writePage(dictionary_, kDictionaryPage, body,
              [&](ThriftWriter& out) { out.begin(7).int32(1, entries).int32(2, kPlain).end(); });
    dictionaryEntries_ = entries;
  }

  void addHash(uint64_t hash) { hashes_.push_back(hash); }
  void setBounds(std::optional<StoredBounds> bounds) { bounds_ = std::move(bounds); }

  // These three are called in this order, with the place in the file where their bytes will lie.
  std::array<std::string_view, 2> placePages(int64_t position) {
    start_ = position;
    return {dictionary_.view(), data_.view()};
  }

  void writeIndexes(ByteSink& out, int64_t position) {
    const auto place = [&](auto write) {
      const size_t before = out.size();
      write();
      return Place{position + static_cast<int64_t>(before), static_cast<int64_t>(out.size() - before)};
    };
    bloomFilter_ = place([&] { writeBloomFilter(out); });
    columnIndex_ = place([&] { writeColumnIndex(out); });
    offsetIndex_ = place([&] { writeOffsetIndex(out); });
  }

  void describe(ThriftWriter& out) const {
    out.begin(kElement).int64(2, 0).begin(3);
    describePages(out);
    if (bloomFilter_.size > 0) out.int64(14, bloomFilter_.offset).int32(15, bloomFilter_.size);
    out.end().int64(4, offsetIndex_.offset).int32(5, offsetIndex_.size);
    if (columnIndex_.size > 0) out.int64(6, columnIndex_.offset).int32(7, columnIndex_.size);
    out.end();
  }

 private:
  static constexpr int kElement = ThriftWriter::kElement;
  static constexpr int kDataPage = 0;
  static constexpr int kDictionaryPage = 2;
  static constexpr int kPlain = 0;
  static constexpr int kRuns = 3;
  static constexpr int kDictionaryCodes = 8;

  struct Page : PageSummary {
    size_t offset;
    size_t size;
  };
  struct Place {
    int64_t offset = 0;
    int64_t size = 0;
  };

  void writePage(ByteSink& sink, int kind, std::string_view body, auto describeKind) {
    constexpr size_t kLargestPage = 1 << 30;
    if (body.size() > kLargestPage) throw std::length_error("the value of one row and column is over 1GB");
    thread_local ByteSink scratch;
    const std::string_view compressed = compress(codec_, body, scratch);
    const size_t before = sink.size();
    ThriftWriter header(sink);
    describeKind(header.int32(1, kind).int32(2, body.size()).int32(3, compressed.size()));
    header.end();
    plainBytes_ += sink.size() - before + body.size();
    sink.append(compressed);
  }

  int64_t dataStart() const { return start_ + dictionary_.size(); }

  int64_t total(int64_t PageSummary::* count) const {
    int64_t sum = 0;
    for (const Page& page : pages_) sum += page.*count;
    return sum;
  }

  void describePages(ThriftWriter& out) const {
    const size_t plainPages = pages_.size() - dictionaryPages_;
    out.int32(1, static_cast<int>(leaf_.stored)).list(2, ThriftWriter::kInt32, usesDictionary() ? 3 : 2);
    out.int32(kElement, kPlain).int32(kElement, kRuns);
    if (usesDictionary()) out.int32(kElement, kDictionaryCodes);
    out.list(3, ThriftWriter::kBinary, leaf_.path.size());
    for (const std::string& name : leaf_.path) out.binary(kElement, name);
    out.int32(4, codecNumber(codec_)).int64(5, total(&PageSummary::entries)).int64(6, plainBytes_);
    out.int64(7, dictionary_.size() + data_.size()).int64(9, dataStart());
    if (usesDictionary()) out.int64(11, start_);

    out.begin(12).int64(3, total(&PageSummary::nulls));
    if (plainPages == 0) out.int64(4, dictionaryEntries_);
    if (bounds_)
      out.binary(5, bounds_->max)
          .binary(6, bounds_->min)
          .boolean(7, bounds_->maxIsExact)
          .boolean(8, bounds_->minIsExact);
    out.end().list(13, ThriftWriter::kStruct, (usesDictionary() ? 2 : 0) + (plainPages > 0 ? 1 : 0));
    const auto countPages = [&](int kind, int encoding, size_t count) {
      if (count > 0) out.begin(kElement).int32(1, kind).int32(2, encoding).int32(3, count).end();
    };
    countPages(kDictionaryPage, kPlain, usesDictionary() ? 1 : 0);
    countPages(kDataPage, kDictionaryCodes, dictionaryPages_);
    countPages(kDataPage, kPlain, plainPages);
  }

  // There is none unless every page with values has bounds.
  void writeColumnIndex(ByteSink& sink) const {
    if (std::ranges::any_of(pages_,
                            [](const Page& page) { return !page.bounds && page.nulls < page.entries; }))
      return;
    constexpr int kUnordered = 0;
    ThriftWriter out(sink);
    out.list(1, ThriftWriter::kTrue, pages_.size());
    for (const Page& page : pages_) out.boolean(kElement, !page.bounds);
    out.list(2, ThriftWriter::kBinary, pages_.size());
    for (const Page& page : pages_) out.binary(kElement, page.bounds ? page.bounds->min : "");
    out.list(3, ThriftWriter::kBinary, pages_.size());
    for (const Page& page : pages_) out.binary(kElement, page.bounds ? page.bounds->max : "");
    out.int32(4, kUnordered).list(5, ThriftWriter::kInt64, pages_.size());
    for (const Page& page : pages_) out.int64(kElement, page.nulls);
    out.end();
  }

  void writeOffsetIndex(ByteSink& sink) const {
    ThriftWriter out(sink);
    out.list(1, ThriftWriter::kStruct, pages_.size());
    int64_t row = 0;
    for (const Page& page : pages_) {
      out.begin(kElement).int64(1, dataStart() + page.offset).int32(2, page.size).int64(3, row).end();
      row += page.rows;
    }
    out.end();
  }

  // A value sets one bit in each of the eight words of one block.
  void writeBloomFilter(ByteSink& sink) const {
    constexpr uint32_t kSalts[] = {0x47B6137B, 0x44974D91, 0x8824AD5B, 0xA2B7289D,
                                   0x705495C7, 0x2DF1424B, 0x9EFC4947, 0x5C6BFB31};
    constexpr double kMostBlocks = 1 << 19;
    if (hashes_.empty()) return;
    const double bits = -8.0 * hashes_.size() / std::log1p(-std::pow(leaf_.falsePositives, 1.0 / 8));
    const size_t blocks = std::bit_ceil(static_cast<size_t>(std::min(bits / 256 + 1, kMostBlocks)));
    std::vector<uint32_t> words(blocks * 8);
    for (const uint64_t hash : hashes_) {
      uint32_t* block = &words[((hash >> 32) * blocks >> 32) * 8];
      for (size_t i = 0; i < 8; ++i) block[i] |= 1U << (static_cast<uint32_t>(hash) * kSalts[i] >> 27);
    }
    const std::string_view bytes(reinterpret_cast<const char*>(words.data()),
                                 words.size() * sizeof(uint32_t));
    ThriftWriter header(sink);
    header.int32(1, bytes.size());
    // The algorithm, the hash and the compression: of each, the only one there is.
    for (const int id : {2, 3, 4}) header.begin(id).begin(1).end().end();
    header.end();
    sink.append(bytes);
  }

  const Leaf& leaf_;
  Codec codec_;
  ByteSink dictionary_;
  ByteSink data_;
  std::vector<Page> pages_;
  size_t dictionaryPages_ = 0;
  size_t dictionaryEntries_ = 0;
  int64_t plainBytes_ = 0;
  std::optional<StoredBounds> bounds_;
  std::vector<uint64_t> hashes_;
  int64_t start_ = 0;
  Place bloomFilter_;
  Place columnIndex_;
  Place offsetIndex_;
};

}  // namespace rubato::write_module
