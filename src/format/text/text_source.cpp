#include "format/text/text_source.h"

#include <arrow/util/compression.h>
#include <arrow/util/utf8.h>
#include <iconv.h>

#include <cerrno>

#include "base/current_query.h"
#include "base/error.h"
#include "base/text.h"
#include "function/utf8.h"

namespace rubato {
namespace {

constexpr size_t kChunkBytes = 256 << 10;

// Those without a codec are Hadoop's own framings.
constexpr std::pair<std::string_view, arrow::Compression::type> kCompressions[] = {
    {".gz", arrow::Compression::GZIP},          {".deflate", arrow::Compression::GZIP},
    {".zst", arrow::Compression::ZSTD},         {".bz2", arrow::Compression::BZ2},
    {".lz4", arrow::Compression::UNCOMPRESSED}, {".snappy", arrow::Compression::UNCOMPRESSED},
    {".lzo", arrow::Compression::UNCOMPRESSED}, {".lzo_deflate", arrow::Compression::UNCOMPRESSED},
    {".xz", arrow::Compression::UNCOMPRESSED},  {".zip", arrow::Compression::UNCOMPRESSED}};

class FileSource final : public TextSource {
 public:
  explicit FileSource(const InputFile& file) : file_(file) {}

  size_t read(char* out, size_t bytes) override {
    bytes = std::min<uint64_t>(bytes, file_.size() - offset_);
    if (bytes > 0) file_.read(offset_, bytes, out);
    offset_ += bytes;
    return bytes;
  }
  void skip(uint64_t bytes) override { offset_ += std::min(bytes, file_.size() - offset_); }

 private:
  const InputFile& file_;
  uint64_t offset_ = 0;
};

// Turns one source into another, a chunk at a time.
class ConvertingSource : public TextSource {
 public:
  explicit ConvertingSource(std::unique_ptr<TextSource> input) : input_(std::move(input)) {}

  size_t read(char* out, size_t bytes) final {
    size_t done = 0;
    while (done < bytes && (!ready_.empty() || refill())) {
      const size_t copied = ready_.copy(out + done, bytes - done);
      ready_.remove_prefix(copied);
      done += copied;
    }
    return done;
  }

 protected:
  // Takes what it can from the front of `input`, and returns how much it wrote.
  virtual size_t convert(std::string_view& input, std::span<char> out) = 0;
  // Throws unless the input may end here.
  virtual void checkEnd(std::string_view leftOver) = 0;

 private:
  bool refill() {
    while (ready_.empty()) {
      checkCurrentQuery();
      const size_t before = unconverted_.size();
      ready_ = {converted_.data(), convert(unconverted_, converted_)};
      if (!ready_.empty() || unconverted_.size() < before) continue;
      chunk_ = std::string(unconverted_) + input_->readText(kChunkBytes);
      unconverted_ = chunk_;
      if (unconverted_.size() > before) continue;
      checkEnd(unconverted_);
      return false;
    }
    return true;
  }

  std::unique_ptr<TextSource> input_;
  std::string chunk_;
  std::string_view unconverted_;
  std::string converted_ = std::string(kChunkBytes, '\0');
  std::string_view ready_;
};

void checkCodec(const arrow::Status& status) {
  if (!status.ok()) fail(ErrorCode::kHiveBadData, "it cannot be decompressed: {}", status.message());
}

template <typename T>
T valueOf(arrow::Result<T> result) {
  checkCodec(result.status());
  return std::move(result).ValueUnsafe();
}

class DecompressingSource final : public ConvertingSource {
 public:
  DecompressingSource(std::unique_ptr<TextSource> input, arrow::Compression::type codec)
      : ConvertingSource(std::move(input)),
        stream_(valueOf(valueOf(arrow::util::Codec::Create(codec))->MakeDecompressor())) {}

 private:
  size_t convert(std::string_view& input, std::span<char> out) override {
    if (!inStream_ && input.empty()) return 0;
    // Several compressed streams may follow each other.
    if (!inStream_) checkCodec(stream_->Reset());
    const auto done =
        valueOf(stream_->Decompress(std::ssize(input), reinterpret_cast<const uint8_t*>(input.data()),
                                    std::ssize(out), reinterpret_cast<uint8_t*>(out.data())));
    input.remove_prefix(done.bytes_read);
    inStream_ = !stream_->IsFinished();
    return done.bytes_written;
  }

  void checkEnd(std::string_view leftOver) override {
    if (inStream_ || !leftOver.empty()) fail(ErrorCode::kHiveBadData, "its compressed data is cut off");
  }

  std::shared_ptr<arrow::util::Decompressor> stream_;
  bool inStream_ = false;
};

class DecodingSource final : public ConvertingSource {
 public:
  DecodingSource(std::unique_ptr<TextSource> input, const std::string& encoding)
      : ConvertingSource(std::move(input)),
        encoding_(encoding),
        decoder_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<intptr_t>(decoder_) == -1) {
      fail(ErrorCode::kNotSupported, "there is no encoding '{}'; try windows-1252 or UTF-16LE", encoding);
    }
  }
  ~DecodingSource() override { iconv_close(decoder_); }

 private:
  size_t convert(std::string_view& input, std::span<char> out) override {
    if (input.empty()) return 0;
    char* from = const_cast<char*>(input.data());
    char* to = out.data();
    size_t fromLeft = input.size();
    size_t toLeft = out.size();
    if (iconv(decoder_, &from, &fromLeft, &to, &toLeft) == static_cast<size_t>(-1) && errno == EILSEQ)
      failToDecode();
    input.remove_prefix(input.size() - fromLeft);
    return out.size() - toLeft;
  }

  void checkEnd(std::string_view leftOver) override {
    if (!leftOver.empty()) failToDecode();
  }

  [[noreturn]] void failToDecode() const {
    fail(ErrorCode::kHiveBadData, "its text is not valid {}", encoding_);
  }

  std::string encoding_;
  iconv_t decoder_;
};

}  // namespace

std::string_view compressionSuffix(std::string_view path) {
  const std::string name = asciiLower(path);
  for (const auto& [suffix, codec] : kCompressions) {
    if (name.ends_with(suffix)) return suffix;
  }
  return "";
}

void TextSource::skip(uint64_t bytes) {
  while (bytes > 0) {
    const size_t got = readText(std::min<uint64_t>(bytes, kChunkBytes)).size();
    if (got == 0) return;
    bytes -= got;
  }
}

std::string TextSource::readText(size_t bytes) {
  std::string text(bytes, '\0');
  text.resize(read(text.data(), bytes));
  return text;
}

std::unique_ptr<TextSource> openText(const InputFile& file, const TextCoding& coding) {
  std::unique_ptr<TextSource> source = std::make_unique<FileSource>(file);
  for (const auto& [suffix, codec] : kCompressions) {
    if (suffix != coding.compression) continue;
    if (codec == arrow::Compression::UNCOMPRESSED) {
      fail(ErrorCode::kNotSupported,
           "text compressed as {} is not supported, only as .gz, .deflate, .zst or .bz2", suffix);
    }
    source = std::make_unique<DecompressingSource>(std::move(source), codec);
  }
  if (coding.encoding.empty()) return source;
  return std::make_unique<DecodingSource>(std::move(source), coding.encoding);
}

size_t findInvalidUtf8(std::string_view text) {
  arrow::util::InitializeUTF8();
  if (arrow::util::ValidateUTF8(text)) return text.npos;
  size_t offset = 0;
  while (offset < text.size() && utf8::decode(text, offset) != utf8::kInvalid)
    offset = utf8::next(text, offset);
  return offset;
}

}  // namespace rubato
