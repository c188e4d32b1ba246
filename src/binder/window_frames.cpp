// ROWS, RANGE and GROUPS.
#include "binder/typing.h"
#include "binder/windowing.h"
#include "function/functions.h"

namespace rubato::binder {
namespace {

using Kind = FrameBound::Kind;

// The syntax tree has the same kinds and units in the same order.
Kind kindOf(const ast::FrameBound& bound) { return static_cast<Kind>(bound.kind); }

void checkBounds(Kind start, Kind end) {
  constexpr ErrorCode kCode = ErrorCode::kInvalidWindowFrame;
  if (start == Kind::kUnboundedFollowing) fail(kCode, "Window frame start cannot be UNBOUNDED FOLLOWING");
  if (end == Kind::kUnboundedPreceding) fail(kCode, "Window frame end cannot be UNBOUNDED PRECEDING");
  if (start > end) {
    fail(kCode, "Window frame starting from {} cannot end with {}",
         start == Kind::kCurrentRow ? "CURRENT ROW" : "FOLLOWING",
         end == Kind::kCurrentRow ? "CURRENT ROW" : "PRECEDING");
  }
}

bool isInterval(const Type& type) {
  return type.is(TypeKind::kIntervalDaySecond) || type.is(TypeKind::kIntervalYearMonth);
}

class BoundBinder {
 public:
  BoundBinder(FrameUnit unit, std::span<const SortKey> order, const Site& site)
      : unit_(unit), order_(order), site_(site) {}

  // `side` is "start" or "end".
  FrameBound bind(const ast::FrameBound& syntax, std::string_view side) const {
    FrameBound bound{kindOf(syntax)};
    if (!syntax.offset) return bound;
    if (unit_ != FrameUnit::kRows && order_.empty()) {
      fail(ErrorCode::kMissingOrderBy, "Window frame of type {} PRECEDING or FOLLOWING requires ORDER BY",
           unitName());
    }
    bound.offset = bindRepeated(*syntax.offset, 2, site_);
    withPosition(syntax.offset->position, [&] {
      if (unit_ == FrameUnit::kRange) return addLimit(bound);
      bound.offset = asCount(bound.offset, side);
    });
    return bound;
  }

 private:
  std::string_view unitName() const {
    constexpr std::string_view kNames[] = {"ROWS", "RANGE", "GROUPS"};
    return kNames[static_cast<size_t>(unit_)];
  }

  ExprPtr asCount(const ExprPtr& offset, std::string_view side) const {
    const Type& type = offset->type;
    if (!type.isInteger() && !(type.is(TypeKind::kDecimal) && type.scale() == 0)) {
      fail(ErrorCode::kTypeMismatch,
           "Window frame {} {} value type must be exact numeric type with scale 0 (actual {})", unitName(),
           side, type);
    }
    ExprPtr count = makeCast(offset, Type::bigint());
    if (type.physical() == Physical::kInt64) return count;
    const ExprPtr most = bigintLiteral(INT64_MAX);
    return makeCase({compare(Comparison::kGreater, offset, most), most, count});
  }

  void checkRangeTypes(const Type& offset) const {
    if (order_.size() > 1) {
      fail(ErrorCode::kInvalidOrderBy,
           "Window frame of type RANGE PRECEDING or FOLLOWING requires single sort item in ORDER BY (actual: "
           "{})",
           order_.size());
    }
    const Type& key = order_.front().column.type;
    if (!key.isNumeric() && !key.is(TypeKind::kDate) && !key.isTimeOrTimestamp() && !isInterval(key)) {
      fail(ErrorCode::kTypeMismatch,
           "Window frame of type RANGE PRECEDING or FOLLOWING requires that sort item type be numeric, "
           "datetime or "
           "interval (actual: {})",
           key);
    }
    if (key.isNumeric() ? !offset.isNumeric() : !isInterval(offset)) {
      fail(ErrorCode::kTypeMismatch,
           "Window frame RANGE value type ({}) not compatible with sort item type ({})", offset, key);
    }
  }

  void addLimit(FrameBound& bound) const {
    checkRangeTypes(bound.offset->type);
    const SortKey& key = order_.front();
    const bool subtracts = (bound.kind == Kind::kPreceding) != key.descending;
    const std::vector<ExprPtr> operands{makeColumn(key.column), bound.offset};
    const ExprPtr limit = makeCall(
        resolveOperator(subtracts ? Operator::kSubtract : Operator::kAdd, typesOf(operands)), operands);
    const Type type = unify(key.column.type, limit->type, "A sort key and its frame bound", {});
    bound.key = coerce(operands[0], type);
    bound.limit = coerce(limit, type);
  }

  FrameUnit unit_;
  std::span<const SortKey> order_;
  const Site& site_;
};

}  // namespace

WindowFrame bindFrame(const ast::WindowFrame& frame, std::span<const SortKey> order, const Site& site) {
  if (frame.matching) fail(ErrorCode::kNotSupported, "Row pattern recognition in a window is not supported");
  checkBounds(kindOf(frame.start), kindOf(frame.end));
  const auto unit = static_cast<FrameUnit>(frame.unit);
  const BoundBinder binder(unit, order, site);
  return {unit, binder.bind(frame.start, "start"), binder.bind(frame.end, "end")};
}

}  // namespace rubato::binder
