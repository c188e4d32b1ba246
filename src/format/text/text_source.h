#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "storage/input_file.h"

namespace rubato {

// How a file's bytes become UTF-8 text.
struct TextCoding {
  // The suffix of the file's name, such as ".gz"; empty if it is not compressed.
  std::string compression;
  // As iconv names it; empty for UTF-8.
  std::string encoding;

  // Whether a place in the text is the same place in the file.
  bool seekable() const { return compression.empty() && encoding.empty(); }
};

// The suffix that says how a file is compressed, or "".
std::string_view compressionSuffix(std::string_view path);

// A file's text, from start to end.
class TextSource {
 public:
  virtual ~TextSource() = default;

  // Gives fewer bytes only at the end.
  virtual size_t read(char* out, size_t bytes) = 0;
  virtual void skip(uint64_t bytes);

  std::string readText(size_t bytes);
};

// The file outlives the source.
std::unique_ptr<TextSource> openText(const InputFile& file, const TextCoding& coding);

// Where the first byte lies that is not UTF-8, or npos.
size_t findInvalidUtf8(std::string_view text);

}  // namespace rubato
