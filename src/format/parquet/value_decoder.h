#pragma once

#include <memory>

#include "format/parquet/page_reader.h"
#include "format/parquet/value_sink.h"

namespace rubato::parquet {

// Decodes the values of one page that is not dictionary-encoded. NULLs are not among them.
class ValueDecoder {
 public:
  virtual ~ValueDecoder() = default;

  // The wanted values lie past those of earlier calls.
  virtual void read(const Wanted& wanted, ValueSink& sink) = 0;
};

std::unique_ptr<ValueDecoder> makeValueDecoder(const FileColumn& column, ValueEncoding encoding,
                                               PageBody body);

// For the three DELTA encodings; null if this one does not apply to the column's type.
std::unique_ptr<ValueDecoder> makeDeltaDecoder(const FileColumn& column, ValueEncoding encoding,
                                               PageBody body);

}  // namespace rubato::parquet
