#pragma once

#include <string>

#include "format/file_format.h"

namespace rubato {

// One version of an ORC or Parquet file, with its footer. It holds nothing open, so it can be cached.
struct DataFile {
  std::string path;
  FileVersion version;
  FileFooterPtr footer;
};

// Tells the format by the file's magic bytes. A missing, empty, cut-off, damaged or foreign file gets an
// error that names it and the cause.
DataFile readDataFile(const std::string& path);

// Inside a catch block: throws the error again and, if it is about the file, with the file's name in it.
[[noreturn]] void rethrowNamingFile(const std::string& path);

}  // namespace rubato
