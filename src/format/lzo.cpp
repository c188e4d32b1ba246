#include "format/lzo.h"

#include <algorithm>

namespace rubato {
namespace {

// The input is a series of copies from earlier output, each followed by up to three literal bytes, and of
// longer runs of literals. What the smallest codes mean depends on the number of literals before them.
class LzoDecoder {
 public:
  LzoDecoder(std::span<const uint8_t> input, std::span<uint8_t> output) : input_(input), output_(output) {}

  std::optional<size_t> run() {
    while (!failed_ && read_ < input_.size()) runBlock();
    return failed_ ? std::nullopt : std::optional(written_);
  }

 private:
  static constexpr size_t kEndDistance = 1 << 14;

  void runBlock() {
    constexpr uint8_t kFirstLiteralsBias = 17;
    literals_ = 0;
    if (input_[read_] > kFirstLiteralsBias) copyLiterals(takeByte() - kFirstLiteralsBias);
    while (!failed_) {
      const size_t code = takeByte();
      if (code >= 64) {
        copyMatch((code >> 5) + 1, (takeByte() << 3) + (code >> 2 & 7) + 1, code);
      } else if (code >= 16) {
        const size_t length = takeLength(code, code >= 32 ? 31 : 7) + 2;
        const size_t low = takeByte();
        const size_t distance =
            (takeByte() << 6 | low >> 2) + (code >= 32 ? 1 : kEndDistance + (code & 8) * 2048);
        if (code < 32 && distance == kEndDistance) return;
        copyMatch(length, distance, low);
      } else if (literals_ == 0) {
        copyLiterals(takeLength(code, 15) + 3);
      } else {
        const bool afterRun = literals_ > 3;
        copyMatch(afterRun ? 3 : 2, (takeByte() << 2) + (code >> 2) + (afterRun ? 2049 : 1), code);
      }
    }
  }

  size_t takeByte() {
    failed_ |= read_ == input_.size();
    return failed_ ? 1 : input_[read_++];
  }

  // A length of zero continues in the following bytes.
  size_t takeLength(size_t code, size_t mask) {
    if (code & mask) return code & mask;
    for (size_t length = mask;; length += 255) {
      if (const size_t byte = takeByte()) return length + byte;
    }
  }

  void copyLiterals(size_t count) {
    failed_ |= count > input_.size() - read_ || count > output_.size() - written_;
    if (failed_) return;
    std::copy_n(input_.data() + read_, count, output_.data() + written_);
    read_ += count;
    written_ += count;
    literals_ = count;
  }

  void copyMatch(size_t length, size_t distance, size_t literalBits) {
    failed_ |= distance > written_ || length > output_.size() - written_;
    if (failed_) return;
    for (const size_t end = written_ + length; written_ < end; ++written_) {
      output_[written_] = output_[written_ - distance];
    }
    copyLiterals(literalBits & 3);
  }

  std::span<const uint8_t> input_;
  std::span<uint8_t> output_;
  size_t read_ = 0;
  size_t written_ = 0;
  size_t literals_ = 0;
  bool failed_ = false;
};

}  // namespace

std::optional<size_t> decompressLzo(std::span<const uint8_t> input, std::span<uint8_t> output) {
  return LzoDecoder(input, output).run();
}

}  // namespace rubato
