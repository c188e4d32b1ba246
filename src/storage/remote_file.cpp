#include "storage/remote_file.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>

#include "base/buffer.h"
#include "storage/file_systems.h"

namespace rubato {
namespace {

// Fetching this much that no one wants is cheaper than another request.
constexpr uint64_t kLargestGap = 128 << 10;
// One connection is slow, so longer ranges are fetched in parts.
constexpr uint64_t kLargestPart = 4 << 20;
// A read that was not announced fetches at least this much, as more of its kind tend to follow.
constexpr uint64_t kSmallestGuess = 256 << 10;
// A file that is read in order, without hints, is fetched up to this far ahead.
constexpr uint64_t kLongestLead = 16 << 20;
// What one open file may hold: hints past the first are dropped, and the oldest guesses past the second.
constexpr uint64_t kMostHintedBytes = 256 << 20;
constexpr uint64_t kMostGuessedBytes = 32 << 20;

uint64_t endOf(ByteRange range) { return range.offset + range.bytes; }

// In order, and cut to the file.
std::vector<ByteRange> merged(std::span<const ByteRange> ranges, uint64_t fileSize) {
  std::vector<ByteRange> sorted(ranges.begin(), ranges.end());
  std::ranges::sort(sorted, {}, &ByteRange::offset);
  std::vector<ByteRange> result;
  for (ByteRange range : sorted) {
    if (range.offset >= fileSize || range.bytes == 0) continue;
    range.bytes = std::min(range.bytes, fileSize - range.offset);
    if (result.empty() || range.offset > endOf(result.back()) + kLargestGap) {
      result.push_back(range);
    } else {
      result.back().bytes = std::max(endOf(result.back()), endOf(range)) - result.back().offset;
    }
  }
  return result;
}

struct Part {
  ByteRange range;
  BufferPtr bytes;
  IoTaskPtr task;
};

class RemoteFile final : public InputFile {
 public:
  RemoteFile(std::string path, const FileVersion& version, RangeFetcher fetch)
      : path_(std::move(path)), version_(version), fetch_(std::move(fetch)) {}
  ~RemoteFile() override {
    for (const auto& [end, part] : parts_) part.task->abandon();
  }

  const std::string& path() const override { return path_; }
  uint64_t size() const override { return version_.size; }
  FileVersion version() const override { return version_; }
  bool remote() const override { return true; }

  void prefetch(std::span<const ByteRange> ranges) const override {
    const std::scoped_lock lock(mutex_);
    for (const ByteRange range : merged(ranges, size())) {
      for (ByteRange gap : gapsIn(range)) {
        gap.bytes = std::min(gap.bytes, kMostHintedBytes - hintedBytes_);
        hintedBytes_ += gap.bytes;
        request(gap);
      }
    }
  }

  void read(uint64_t offset, size_t bytes, void* out) const override {
    checkWithinFile(*this, {offset, bytes});
    if (bytes == 0) return;
    for (const Part& part : partsFor({offset, bytes})) {
      part.task->await();
      const uint64_t begin = std::max(offset, part.range.offset);
      const uint64_t end = std::min(offset + bytes, endOf(part.range));
      std::memcpy(static_cast<char*>(out) + (begin - offset),
                  part.bytes->as<char>() + (begin - part.range.offset), end - begin);
    }
  }

 private:
  std::vector<Part> partsFor(ByteRange range) const {
    const std::scoped_lock lock(mutex_);
    for (const ByteRange gap : gapsIn(range)) guess(gap);
    if (hintedBytes_ == 0) keepAhead(range);
    std::vector<Part> found;
    for (auto at = parts_.upper_bound(range.offset);
         at != parts_.end() && at->second.range.offset < endOf(range); ++at) {
      found.push_back(at->second);
    }
    for (; guessedBytes_ > kMostGuessedBytes; guesses_.pop_front()) {
      const ByteRange oldest = guesses_.front();
      parts_.erase(parts_.upper_bound(oldest.offset), parts_.upper_bound(endOf(oldest)));
      guessedBytes_ -= oldest.bytes;
    }
    return found;
  }

  // The lead grows with the run of reads, and is renewed when half of it is used up.
  void keepAhead(ByteRange range) const {
    run_ = range.offset == endOf(run_) ? ByteRange{run_.offset, run_.bytes + range.bytes} : range;
    const uint64_t lead = std::min({run_.bytes - range.bytes, kLongestLead, size() - endOf(run_)});
    for (const ByteRange gap : gapsIn({endOf(run_), lead})) {
      if (gap.offset <= endOf(run_) + lead / 2) guess(gap);
    }
  }

  void guess(ByteRange gap) const {
    const uint64_t bytes = std::min(std::max(gap.bytes, kSmallestGuess), size() - gap.offset);
    const ByteRange wider = gapsIn({gap.offset, bytes}).front();
    request(wider);
    guesses_.push_back(wider);
    guessedBytes_ += wider.bytes;
  }

  // What no part covers.
  std::vector<ByteRange> gapsIn(ByteRange range) const {
    std::vector<ByteRange> gaps;
    uint64_t covered = range.offset;
    for (auto at = parts_.upper_bound(covered); at != parts_.end() && at->second.range.offset < endOf(range);
         ++at) {
      if (at->second.range.offset > covered) gaps.push_back({covered, at->second.range.offset - covered});
      covered = at->first;
    }
    if (covered < endOf(range)) gaps.push_back({covered, endOf(range) - covered});
    return gaps;
  }

  void request(ByteRange rest) const {
    for (uint64_t left = (rest.bytes + kLargestPart - 1) / kLargestPart; left > 0; --left) {
      const ByteRange range{rest.offset, rest.bytes / left};
      const BufferPtr bytes = makeBuffer(range.bytes);
      const auto work = [fetch = fetch_, range, bytes](const IoTask& task) {
        fetch(range, bytes->as<char>(), task);
      };
      parts_[endOf(range)] = {range, bytes, IoTask::start(work)};
      rest = {endOf(range), rest.bytes - range.bytes};
    }
  }

  std::string path_;
  FileVersion version_;
  RangeFetcher fetch_;
  mutable std::mutex mutex_;
  // They never overlap. The key is where a part ends.
  mutable std::map<uint64_t, Part> parts_;
  mutable std::deque<ByteRange> guesses_;
  mutable ByteRange run_;
  mutable uint64_t hintedBytes_ = 0;
  mutable uint64_t guessedBytes_ = 0;
};

}  // namespace

InputFilePtr makeRemoteFile(std::string path, const FileVersion& version, RangeFetcher fetch) {
  return std::make_shared<RemoteFile>(std::move(path), version, std::move(fetch));
}

}  // namespace rubato
