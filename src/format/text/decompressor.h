#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace rubato::text {

// Of any number of compressed streams, one after another.
class Decompressor {
 public:
  virtual ~Decompressor() = default;

  // Takes what it can from the front of `input`, and returns how much it wrote.
  virtual size_t decompress(std::string_view& input, std::span<char> out) = 0;
  virtual bool betweenStreams() const = 0;
};

// What the module "decompress" exports. The codec is "gzip", "zstd" or "bz2".
using MakeDecompressor = std::unique_ptr<Decompressor> (*)(const std::string& codec);

}  // namespace rubato::text
