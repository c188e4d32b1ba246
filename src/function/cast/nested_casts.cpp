#include "function/cast/nested_casts.h"

#include "function/functions.h"
#include "function/nested/map_keys.h"
#include "function/nested/nested_vectors.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

// Casts the elements, the keys, the values or one field. It is to a cast what the evaluator is to a call.
class PartCast {
 public:
  explicit PartCast(ScalarFunctionPtr cast) : cast_(std::move(cast)), kernel_(cast_->makeKernel()) {}

  bool changesType() const { return cast_->parameterTypes[0] != cast_->resultType; }

  VectorPtr apply(const VectorPtr& part, RowErrors& errors) {
    if (!changesType()) return part;
    const VectorPtr flat = flatten(part);
    if (flat->size() == 0) return gatherPicks(cast_->resultType, {}, {});
    if (!flat->nulls() || cast_->handlesNulls) return applyKernel(flat, errors);
    return applyAroundNulls(flat, errors);
  }

 private:
  VectorPtr applyKernel(const VectorPtr& flat, RowErrors& errors) {
    return widen(kernel_->apply({&flat, 1}, flat->size(), errors));
  }

  VectorPtr applyAroundNulls(const VectorPtr& flat, RowErrors& errors) {
    PodVector<uint32_t> present(flat->size());
    const uint32_t count = selectZero(flat->nulls(), flat->size(), present.data());
    RowErrors raised;
    std::vector<VectorPtr> results;
    if (count > 0) results.push_back(applyKernel(take(flat, present.first(count)), raised));
    PodVector<Pick> picks(flat->size(), {Pick::kNull, 0});
    for (uint32_t i = 0; i < count; ++i) {
      picks[present[i]] = {0, i};
      if (raised.at(i)) errors.add(present[i], raised.at(i));
    }
    return gatherPicks(cast_->resultType, results, picks.first(picks.size()));
  }

  ScalarFunctionPtr cast_;
  std::unique_ptr<ScalarKernel> kernel_;
};

void blameOwners(const Vector& collections, const RowErrors& ofElements, RowErrors& errors) {
  const RangeReader ranges(collections);
  for (uint32_t row = 0; row < collections.size() && !ofElements.empty(); ++row) {
    const ElementRange range = ranges[row];
    for (uint32_t i = range.offset; i < range.offset + range.size; ++i) {
      if (ofElements.at(i)) errors.add(row, ofElements.at(i));
    }
  }
}

class NestedCastKernel final : public ScalarKernel {
 public:
  NestedCastKernel(Type type, std::span<const ScalarFunctionPtr> casts)
      : type_(std::move(type)), parts_(casts.begin(), casts.end()) {}

  VectorPtr apply(std::span<const VectorPtr> arguments, uint32_t /*rows*/, RowErrors& errors) override {
    return type_.is(TypeKind::kRow) ? castRows(arguments[0], errors) : castRanges(arguments[0], errors);
  }

 private:
  VectorPtr castRows(const VectorPtr& rows, RowErrors& errors) {
    std::vector<VectorPtr> fields;
    fields.reserve(parts_.size());
    for (PartCast& part : parts_) fields.push_back(part.apply(fieldOf(rows, fields.size()), errors));
    return makeRowVector(type_, std::move(fields), rows->size());
  }

  VectorPtr castRanges(const VectorPtr& argument, RowErrors& errors) {
    const VectorPtr collections = trimChildren(argument);
    std::vector<VectorPtr> children = collections->leaf().children();
    RowErrors ofElements;
    for (size_t i = 0; i < parts_.size(); ++i) children[i] = parts_[i].apply(children[i], ofElements);
    blameOwners(*collections, ofElements, errors);
    VectorPtr result = withChildren(collections, type_, std::move(children));
    if (type_.is(TypeKind::kMap) && parts_[0].changesType())
      checkMapKeys(*result, errors, ErrorCode::kInvalidCastArgument);
    return result;
  }

  Type type_;
  std::vector<PartCast> parts_;
};

ScalarFunctionPtr resolvePartCast(const Type& from, const Type& to, size_t part) {
  try {
    return resolveCast(from.children()[part], to.children()[part]);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kTypeMismatch) throw;
    fail(ErrorCode::kTypeMismatch, "Cannot cast {} to {}", from, to);
  }
}

void castParts(ScalarFunction& function) {
  const Type& from = function.parameterTypes[0];
  const Type& to = function.resultType;
  std::vector<ScalarFunctionPtr> casts;
  function.cheap = true;
  function.canFail = to.is(TypeKind::kMap) && from.children()[0] != to.children()[0];
  for (size_t i = 0; i < to.children().size(); ++i) {
    const ScalarFunction& cast = *casts.emplace_back(resolvePartCast(from, to, i));
    function.canFail |= cast.canFail;
    if (cast.session != SessionTime()) function.session = cast.session;
  }
  function.makeKernel = [to, casts = std::move(casts)] {
    return std::make_unique<NestedCastKernel>(to, casts);
  };
}

}  // namespace

Implementation findNestedCast(const Type& from, const Type& to) {
  const bool sameShape = from.kind() == to.kind() && from.children().size() == to.children().size();
  return from.isNested() && sameShape ? castParts : nullptr;
}

}  // namespace rubato
