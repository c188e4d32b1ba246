#include "format/parquet/thrift.h"

#include <utility>

namespace rubato::parquet {

void ThriftReader::consume(Kind first, Kind last) {
  require(next_ >= first && next_ <= last, "a metadata field has the wrong type");
  next_ = Kind::kNone;
}

void ThriftReader::fields(FunctionRef<void(int)> visit) {
  consume(Kind::kStruct, Kind::kStruct);
  int16_t id = 0;
  while (const uint8_t header = takeByte(rest_)) {
    id = static_cast<int16_t>(header >> 4 ? id + (header >> 4) : takeZigzag(rest_));
    next_ = static_cast<Kind>(header & 15);
    visit(id);
    skip();
  }
}

void ThriftReader::elements(FunctionRef<void()> visit) {
  consume(Kind::kList, Kind::kSet);
  const uint8_t header = takeByte(rest_);
  for (uint64_t left = header >> 4 == 15 ? takeVarint(rest_) : header >> 4; left > 0; --left) {
    beginElement(static_cast<Kind>(header & 15));
    visit();
    skip();
  }
}

// Every element takes at least a byte, so a false count soon runs out of input.
void ThriftReader::beginElement(Kind kind) {
  require(kind != Kind::kNone, "a metadata list has no type");
  next_ = kind;
  if (kind <= Kind::kFalse) next_ = takeByte(rest_) == 1 ? Kind::kTrue : Kind::kFalse;
}

bool ThriftReader::boolean() {
  const bool value = next_ == Kind::kTrue;
  consume(Kind::kTrue, Kind::kFalse);
  return value;
}

int64_t ThriftReader::integer() {
  const bool isByte = next_ == Kind::kByte;
  consume(Kind::kByte, Kind::kInt64);
  return isByte ? static_cast<int8_t>(takeByte(rest_)) : takeZigzag(rest_);
}

int32_t ThriftReader::int32() {
  const int64_t value = integer();
  require(std::in_range<int32_t>(value), "a metadata number is too large");
  return static_cast<int32_t>(value);
}

uint64_t ThriftReader::count() {
  const int64_t value = integer();
  require(value >= 0, "a size or count is negative");
  return value;
}

Bytes ThriftReader::binary() {
  consume(Kind::kBinary, Kind::kBinary);
  return takeBytes(rest_, takeVarint(rest_));
}

void ThriftReader::skip() {
  constexpr int kMaxDepth = 64;
  if (next_ <= Kind::kFalse) {
    next_ = Kind::kNone;
    return;
  }
  require(++depth_ <= kMaxDepth, "the metadata is nested too deeply");
  if (next_ <= Kind::kInt64) {
    integer();
  } else if (next_ == Kind::kBinary) {
    binary();
  } else if (next_ == Kind::kList || next_ == Kind::kSet) {
    elements([] {});
  } else if (next_ == Kind::kStruct) {
    fields([](int) {});
  } else if (next_ == Kind::kMap) {
    skipMap();
  } else {
    require(next_ <= Kind::kUuid, "a metadata field has an unknown type");
    takeBytes(rest_, next_ == Kind::kDouble ? 8 : 16);
  }
  next_ = Kind::kNone;
  --depth_;
}

void ThriftReader::skipMap() {
  const uint64_t size = takeVarint(rest_);
  const uint8_t kinds = size > 0 ? takeByte(rest_) : 0;
  for (uint64_t entry = 0; entry < size; ++entry) {
    for (const int kind : {kinds >> 4, kinds & 15}) {
      beginElement(static_cast<Kind>(kind));
      skip();
    }
  }
}

}  // namespace rubato::parquet
