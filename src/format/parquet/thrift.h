#pragma once

#include <cstdint>

#include "base/function_ref.h"
#include "format/parquet/bytes.h"

namespace rubato::parquet {

// Reads Thrift's compact protocol in place. The caller reads the values that it knows, each by the
// method for its type; all others are skipped.
class ThriftReader {
 public:
  explicit ThriftReader(Bytes bytes) : rest_(bytes) {}

  Bytes rest() const { return rest_; }

  // Calls visit(id) at each field of a struct or union.
  void fields(FunctionRef<void(int)> visit);
  // Calls visit() at each element of a list.
  void elements(FunctionRef<void()> visit);

  bool boolean();
  int64_t integer();
  int32_t int32();
  // An integer that must not be negative.
  uint64_t count();
  Bytes binary();

 private:
  enum class Kind : uint8_t {
    kNone,  // nothing left to read here; in the data, the end of a struct
    kTrue,
    kFalse,
    kByte,
    kInt16,
    kInt32,
    kInt64,
    kDouble,
    kBinary,
    kList,
    kSet,
    kMap,
    kStruct,
    kUuid,
  };

  void consume(Kind first, Kind last);
  void beginElement(Kind kind);
  void skip();
  void skipMap();

  Bytes rest_;
  Kind next_ = Kind::kStruct;
  int depth_ = 0;
};

}  // namespace rubato::parquet
