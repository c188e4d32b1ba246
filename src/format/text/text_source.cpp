#include "format/text/text_source.h"

#include <iconv.h>

#include <cerrno>

#include "base/current_query.h"
#include "base/error.h"
#include "base/text.h"
#include "format/text/decompressor.h"
#include "function/utf8.h"
#include "storage/module.h"

namespace rubato {
namespace {

constexpr size_t kChunkBytes = 256 << 10;

// Those without a codec are only known by name.
constexpr std::pair<std::string_view, std::string_view> kCompressions[] = {
    {".gz", "gzip"}, {".deflate", "gzip"}, {".zst", "zstd"},     {".bz2", "bz2"}, {".lz4", ""},
    {".snappy", ""}, {".lzo", ""},         {".lzo_deflate", ""}, {".xz", ""},     {".zip", ""}};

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

class DecompressingSource final : public ConvertingSource {
 public:
  DecompressingSource(std::unique_ptr<TextSource> input, std::string_view codec)
      : ConvertingSource(std::move(input)),
        stream_(loadModule<text::MakeDecompressor>("decompress")(std::string(codec))) {}

 private:
  size_t convert(std::string_view& input, std::span<char> out) override {
    return stream_->decompress(input, out);
  }

  void checkEnd(std::string_view leftOver) override {
    if (!stream_->betweenStreams() || !leftOver.empty())
      fail(ErrorCode::kHiveBadData, "its compressed data is cut off");
  }

  std::unique_ptr<text::Decompressor> stream_;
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
    if (codec.empty()) {
      fail(ErrorCode::kNotSupported,
           "text compressed as {} is not supported, only as .gz, .deflate, .zst or .bz2", suffix);
    }
    source = std::make_unique<DecompressingSource>(std::move(source), codec);
  }
  if (coding.encoding.empty()) return source;
  return std::make_unique<DecodingSource>(std::move(source), coding.encoding);
}

size_t findInvalidUtf8(std::string_view text) {
  for (size_t offset = 0; offset < text.size();) {
    std::array<uint64_t, 2> words{utf8::kHighBits};
    if (offset + sizeof words <= text.size()) std::memcpy(words.data(), text.data() + offset, sizeof words);
    if (((words[0] | words[1]) & utf8::kHighBits) == 0) {
      offset += sizeof words;
      continue;
    }
    while (offset < text.size() && static_cast<uint8_t>(text[offset]) < 0x80) ++offset;
    if (offset == text.size()) break;
    if (utf8::decode(text, offset) == utf8::kInvalid) return offset;
    offset = utf8::next(text, offset);
  }
  return text.npos;
}

}  // namespace rubato
