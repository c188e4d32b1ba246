#include "vector/vector.h"

#include "type/value.h"
#include "vector/nested_parts.h"
#include "vector/vector_builder.h"

namespace rubato {
namespace {

Value nestedValueAt(const Vector& flat, uint32_t row) {
  std::vector<Value> parts;
  const ElementRange range = partsOf(flat, row);
  for (uint32_t element = range.offset; element < range.offset + range.size; ++element) {
    for (const VectorPtr& child : flat.children()) parts.push_back(child->valueAt(element));
  }
  return Value::ofChildren(flat.type(), std::move(parts));
}

}  // namespace

size_t widthOf(Physical physical) {
  switch (physical) {
    case Physical::kBool:
      return 1;
    case Physical::kInt64:
    case Physical::kDouble:
    case Physical::kRange:
      return 8;
    case Physical::kInt128:
    case Physical::kString:
      return 16;
    case Physical::kRow:
      return 0;
  }
  bug("unknown physical type");
}

Vector::Vector(Type type, Physical physical, Encoding encoding, uint32_t size, BufferPtr data)
    : type_(std::move(type)), physical_(physical), encoding_(encoding), size_(size), data_(std::move(data)) {}

MutableVectorPtr Vector::flat(Type type, uint32_t size) {
  BufferPtr values = makeBuffer(size * widthOf(type.physical()));
  return flat(std::move(type), size, std::move(values));
}

MutableVectorPtr Vector::flat(Type type, uint32_t size, BufferPtr values) {
  const Physical physical = type.physical();
  return std::make_shared<Vector>(std::move(type), physical, Encoding::kFlat, size, std::move(values));
}

MutableVectorPtr Vector::narrow(Type type, uint32_t size) {
  return std::make_shared<Vector>(std::move(type), Physical::kInt64, Encoding::kFlat, size,
                                  makeBuffer(size * sizeof(int64_t)));
}

VectorPtr Vector::constant(VectorPtr base, uint32_t size) {
  invariant(base->isFlat(), "a constant's base is flat");
  auto vector = std::make_shared<Vector>(base->type(), base->physical(), Encoding::kConstant, size, nullptr);
  vector->base_ = std::move(base);
  return vector;
}

VectorPtr Vector::constant(const Value& value, uint32_t size) {
  VectorBuilder builder(value.type());
  builder.append(value);
  return constant(builder.finish(), size);
}

VectorPtr Vector::dictionary(VectorPtr base, BufferPtr indices, uint32_t size) {
  invariant(base->isFlat(), "a dictionary's base is flat");
  auto vector = std::make_shared<Vector>(base->type(), base->physical(), Encoding::kDictionary, size,
                                         std::move(indices));
  vector->base_ = std::move(base);
  return vector;
}

VectorPtr Vector::lazy(Type type, std::shared_ptr<VectorLoader> loader, uint32_t size, BufferPtr rows) {
  const Physical physical = type.physical();
  auto vector = std::make_shared<Vector>(std::move(type), physical, Encoding::kLazy, size, std::move(rows));
  vector->loader_ = std::move(loader);
  return vector;
}

uint8_t* Vector::mutableNulls() {
  if (!nulls_) {
    nulls_ = makeBuffer(size_);
    std::memset(nulls_->as<void>(), 0, size_);
  }
  return nulls_->as<uint8_t>();
}

Value Vector::valueAt(uint32_t row) const {
  if (isNull(row)) return Value::null(type_);
  switch (physical_) {
    case Physical::kBool:
      return Value::ofInteger(type_, at<uint8_t>(row));
    case Physical::kInt64:
      return Value::ofInteger(type_, at<int64_t>(row));
    case Physical::kInt128:
      return Value::ofInteger(type_, at<Int128>(row));
    case Physical::kDouble:
      return Value::ofDouble(type_, at<double>(row));
    case Physical::kString:
      return Value::ofString(type_, std::string(at<StringView>(row).view()));
    default:
      return nestedValueAt(leaf(), leafRow(row));
  }
}

}  // namespace rubato
