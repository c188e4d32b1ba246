#include <arrow/util/compression.h>

#include "base/error.h"
#include "format/text/decompressor.h"

namespace rubato::text {
namespace {

using arrow::util::Codec;

void check(const arrow::Status& status) {
  if (!status.ok()) fail(ErrorCode::kHiveBadData, "it cannot be decompressed: {}", status.message());
}

template <typename T>
T valueOf(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

class ArrowDecompressor final : public Decompressor {
 public:
  explicit ArrowDecompressor(const std::string& codec)
      : stream_(
            valueOf(valueOf(Codec::Create(valueOf(Codec::GetCompressionType(codec))))->MakeDecompressor())) {}

  size_t decompress(std::string_view& input, std::span<char> out) override {
    if (between_ && input.empty()) return 0;
    if (between_) check(stream_->Reset());
    const auto done =
        valueOf(stream_->Decompress(std::ssize(input), reinterpret_cast<const uint8_t*>(input.data()),
                                    std::ssize(out), reinterpret_cast<uint8_t*>(out.data())));
    input.remove_prefix(done.bytes_read);
    between_ = stream_->IsFinished();
    return done.bytes_written;
  }

  bool betweenStreams() const override { return between_; }

 private:
  std::shared_ptr<arrow::util::Decompressor> stream_;
  bool between_ = true;
};

std::unique_ptr<Decompressor> make(const std::string& codec) {
  return std::make_unique<ArrowDecompressor>(codec);
}

}  // namespace

extern "C" const MakeDecompressor rubatoModule = make;

}  // namespace rubato::text
