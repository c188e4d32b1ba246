#include "vector/comparable.h"

#include <bit>
#include <cmath>
#include <limits>

#include "vector/nested_parts.h"
#include "vector/string_arena.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

// What starts each part, in sort order.
constexpr char kEnd = 0;
constexpr char kValue = 1;
constexpr char kNull = 2;

void appendWord(std::string& out, uint64_t word) {
  word = __builtin_bswap64(word);
  out.append(reinterpret_cast<const char*>(&word), sizeof(word));
}

void appendSigned(std::string& out, int64_t value) {
  appendWord(out, value ^ std::numeric_limits<int64_t>::min());
}

void appendText(std::string& out, std::string_view text) {
  for (size_t zero = 0; (zero = text.find('\0')) != std::string_view::npos; text.remove_prefix(zero + 1)) {
    out.append(text.substr(0, zero + 1)).push_back('\xFF');
  }
  out.append(text).append(2, kEnd);
}

// CHAR orders as if spaces followed without end. So each run of spaces is marked by what comes after it: a
// lower byte, the end, or a higher byte.
void appendPadded(std::string& out, std::string_view text) {
  char mark = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    out += text[i];
    if (text[i] != ' ') continue;
    if (i == 0 || text[i - 1] != ' ') {
      const size_t next = text.find_first_not_of(' ', i);
      if (next == std::string_view::npos) return out.push_back(1);
      mark = static_cast<uint8_t>(text[next]) < ' ' ? 0 : 2;
    }
    out += mark;
  }
  out.append({' ', 1});
}

void appendValue(std::string& out, const Vector& vector, uint32_t row);

void appendParts(std::string& out, const Vector& vector, uint32_t row) {
  const ElementRange parts = partsOf(vector, row);
  // A map's entries are in no order.
  std::vector<std::string> entries(vector.type().is(TypeKind::kMap) ? parts.size : 0);
  for (uint32_t i = 0; i < parts.size; ++i) {
    for (const VectorPtr& child : vector.leaf().children()) {
      appendValue(entries.empty() ? out : entries[i], *child, parts.offset + i);
    }
  }
  std::ranges::sort(entries);
  for (const std::string& entry : entries) out += entry;
  out += kEnd;
}

void appendValue(std::string& out, const Vector& vector, uint32_t row) {
  out += vector.isNull(row) ? kNull : kValue;
  if (vector.isNull(row)) return;
  switch (vector.physical()) {
    case Physical::kBool:
      return out.push_back(static_cast<char>(vector.at<uint8_t>(row)));
    case Physical::kInt64:
      return appendSigned(out, vector.at<int64_t>(row));
    case Physical::kInt128: {
      const Int128 value = vector.at<Int128>(row) >> (vector.type().isZoned() ? kZoneBits : 0);
      appendSigned(out, static_cast<int64_t>(value >> 64));
      return appendWord(out, value);
    }
    case Physical::kDouble:
      return appendSigned(out, orderedBits(vector.at<double>(row)));
    case Physical::kString:
      if (vector.type().is(TypeKind::kChar)) return appendPadded(out, vector.at<StringView>(row).view());
      return appendText(out, vector.at<StringView>(row).view());
    default:
      return appendParts(out, vector, row);
  }
}

// Each value as the bytes that `append` gives it.
VectorPtr encoded(const Vector& flat, void (*append)(std::string&, const Vector&, uint32_t)) {
  MutableVectorPtr out = Vector::flat(Type::varbinary(), flat.size());
  out->setNulls(flat.nullsBuffer());
  StringArena strings;
  std::string bytes;
  for (uint32_t row = 0; row < flat.size(); ++row) {
    bytes.clear();
    if (!flat.isNull(row)) append(bytes, flat, row);
    out->mutableValues<StringView>()[row] = strings.add(bytes);
  }
  out->retain(strings.blocks());
  return out;
}

}  // namespace

int64_t orderedBits(double value) {
  const double canonical = std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0;
  const auto bits = std::bit_cast<int64_t>(canonical);
  return bits < 0 ? bits ^ std::numeric_limits<int64_t>::max() : bits;
}

Type comparableType(const Type& type) {
  if (type.comparesAsStored()) return type;
  return type.isZoned() ? Type::decimal(Type::kMaxDecimalPrecision, 0) : Type::varbinary();
}

VectorPtr comparable(const VectorPtr& vector) {
  if (vector->type().comparesAsStored()) return vector;
  if (vector->isConstant()) return Vector::constant(comparable(vector->base()), vector->size());
  const VectorPtr flat = flatten(vector);
  if (flat->type().isNested()) return encoded(*flat, appendParts);
  MutableVectorPtr out = Vector::flat(comparableType(flat->type()), flat->size());
  out->setNulls(flat->nullsBuffer());
  std::transform(flat->values<Int128>(), flat->values<Int128>() + flat->size(), out->mutableValues<Int128>(),
                 [](Int128 value) { return value >> kZoneBits; });
  return out;
}

VectorPtr sortable(const VectorPtr& vector) {
  return vector->type().is(TypeKind::kChar) ? encoded(*flatten(vector), appendValue) : comparable(vector);
}

bool equalsNothing(const Vector& vector, uint32_t row) {
  if (vector.isNull(row)) return true;
  if (!vector.type().isNested())
    return vector.physical() == Physical::kDouble && std::isnan(vector.at<double>(row));
  const ElementRange parts = partsOf(vector, row);
  for (const VectorPtr& child : vector.leaf().children()) {
    for (uint32_t i = 0; i < parts.size; ++i) {
      if (equalsNothing(*child, parts.offset + i)) return true;
    }
  }
  return false;
}

}  // namespace rubato
