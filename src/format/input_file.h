#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace rubato {

// The bytes of one version of a file. Any thread may read.
class InputFile {
 public:
  virtual ~InputFile() = default;

  virtual const std::string& path() const = 0;
  virtual uint64_t size() const = 0;
  // Reads exactly that much, or throws an error that names the file.
  virtual void read(uint64_t offset, size_t bytes, void* out) const = 0;
};

using InputFilePtr = std::shared_ptr<const InputFile>;

// Throws HIVE_FILE_NOT_FOUND or HIVE_CANNOT_OPEN_SPLIT.
InputFilePtr openLocalFile(const std::string& path);

}  // namespace rubato
