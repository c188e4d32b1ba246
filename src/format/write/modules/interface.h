#pragma once

#include <string>
#include <vector>

#include "format/write/file_writer.h"

// The encoders bring libraries with them, liborc over sixty, which would slow every start. So each is a
// module that is loaded for the first file. A module calls only these interfaces and inline functions of the
// program.
namespace rubato::write_module {

struct Field {
  std::string name;
  Type type;
  std::vector<Field> children;
  bool bloomFilter = false;
  // Its first values suggest that a dictionary would overflow.
  bool manyValues = false;
};

class Host {
 public:
  virtual ~Host() = default;

  virtual void write(std::string_view bytes) = 0;
  // Negative for memory that is given back.
  virtual void chargeMemory(int64_t bytes) = 0;
  // Of the options' legacyZone, in seconds, when its clocks show that time.
  virtual int64_t zoneOffset(int64_t clockSeconds) const = 0;
};

class Encoder {
 public:
  virtual ~Encoder() = default;

  virtual void append(std::span<const VectorPtr> columns, Rows rows) = 0;
  virtual void finish() = 0;
};

// A module exports one of these as kEntryName. The caller owns the encoder, and the arguments outlive it.
using Entry = Encoder*(Host& host, const std::vector<Field>& columns, const FileWriterOptions& options);
inline constexpr const char* kEntryName = "rubatoMakeEncoder";

}  // namespace rubato::write_module
