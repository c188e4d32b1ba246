#include "plan/canonical/expr_hasher.h"

#include <algorithm>
#include <bit>

#include "type/time_zone.h"
#include "type/value_text.h"

namespace rubato {
namespace {

PlanHash comparisonHash(Comparison comparison, PlanHash left, PlanHash right) {
  if (mirrored(comparison) < comparison || (mirrored(comparison) == comparison && right < left)) {
    return hashParts(ExprKind::kCompare, mirrored(comparison), right, left);
  }
  return hashParts(ExprKind::kCompare, comparison, left, right);
}

}  // namespace

PlanHash ExprHasher::of(const ExprPtr& expr) {
  if (!expr) return {};
  if (!shared_.empty()) shared_ = {};
  return ofTree(expr);
}

PlanHash ExprHasher::of(const Type& type) const {
  const bool sized = detail_ == HashDetail::kExact;
  PlanHash hash = hashParts(type.baseName(), sized ? type.precision() : 0, sized ? type.scale() : 0);
  if (!type.isNested()) return hash;
  for (const Type& child : type.children()) hash = hashParts(hash, of(child));
  for (const std::string& name : type.fieldNames()) hash = hashParts(hash, name);
  return hash;
}

PlanHash ExprHasher::of(const JoinKey& key) {
  if (!key.nullsEqual) return comparisonHash(Comparison::kEqual, of(key.left), of(key.right));
  const PlanHash distinct[] = {comparisonHash(Comparison::kDistinct, of(key.left), of(key.right))};
  return hashParts(ExprKind::kNot, of(Type::boolean()), hashList(distinct));
}

PlanHash ExprHasher::of(const AggregateCall& call) {
  return hashParts(ofFunction(*call.function), of(call.arguments), of(call.filter), call.distinct);
}

PlanHash ExprHasher::of(const WindowCall& call) {
  const WindowFunction& function = call.function;
  return hashParts(function.aggregate ? ofFunction(*function.aggregate) : hashText(function.name),
                   of(function.resultType), of(call.arguments), of(call.filter), call.ignoreNulls,
                   call.frame.unit, ofBound(call.frame.start), ofBound(call.frame.end));
}

PlanHash ExprHasher::of(std::optional<int64_t> count) const {
  return hashParts(count.has_value(), detail_ == HashDetail::kExact ? count.value_or(0) : 0);
}

PlanHash ExprHasher::ofTableColumn(const Table& table, const ScanColumn& column) const {
  // The position only tells apart columns of one name, so that adding a column changes no hash.
  const std::vector<ColumnSchema>& columns = table.columns();
  const std::string& name = columns[column.tableIndex].name;
  const auto namesakes =
      std::ranges::count(std::span(columns).first(column.tableIndex), name, &ColumnSchema::name);
  return hashParts("column", name, namesakes, of(column.column.type));
}

PlanHash ExprHasher::ofTree(const ExprPtr& expr) {
  if (expr->is(ExprKind::kColumn)) return columnHash_(expr->column);
  if (expr->is(ExprKind::kLiteral)) return hashParts(ExprKind::kLiteral, ofValue(expr->value));
  if (const auto known = shared_.find(expr.get()); known != shared_.end()) return known->second;
  std::vector<PlanHash> arguments;
  arguments.reserve(expr->arguments.size());
  for (const ExprPtr& argument : expr->arguments) arguments.push_back(ofTree(argument));
  const PlanHash hash = ofNode(*expr, std::move(arguments));
  const auto isLeaf = [](const ExprPtr& argument) { return argument->arguments.empty(); };
  if (expr.use_count() > 1 && !std::ranges::all_of(expr->arguments, isLeaf))
    shared_.emplace(expr.get(), hash);
  return hash;
}

PlanHash ExprHasher::ofNode(const Expr& expr, std::vector<PlanHash> arguments) const {
  switch (expr.kind) {
    case ExprKind::kCompare:
      // As the NOT IN of one value.
      if (expr.comparison == Comparison::kNotEqual) {
        const PlanHash equal[] = {comparisonHash(Comparison::kEqual, arguments[0], arguments[1])};
        return hashParts(ExprKind::kNot, of(expr.type), hashList(equal));
      }
      return comparisonHash(expr.comparison, arguments[0], arguments[1]);
    case ExprKind::kAnd:
    case ExprKind::kOr:
      return hashParts(expr.kind, hashBag(std::move(arguments)));
    case ExprKind::kIn:
      return ofIn(expr, std::move(arguments));
    case ExprKind::kCall:
      return ofCall(expr, std::move(arguments));
    default:
      return hashParts(expr.kind, of(expr.type), hashList(arguments));
  }
}

PlanHash ExprHasher::ofIn(const Expr& expr, std::vector<PlanHash> arguments) const {
  // Which error comes first may depend on the order.
  const auto isSafe = [](const ExprPtr& item) { return !item->canFail && item->deterministic; };
  if (!std::ranges::all_of(std::span(expr.arguments).subspan(1), isSafe)) {
    return hashParts(expr.kind, hashList(arguments));
  }
  const PlanHash value = arguments.front();
  arguments.erase(arguments.begin());
  if (!arguments.empty() && std::ranges::count(arguments, arguments[0]) == std::ssize(arguments)) {
    return comparisonHash(Comparison::kEqual, value, arguments[0]);
  }
  return hashParts(expr.kind, value, hashSet(std::move(arguments)));
}

PlanHash ExprHasher::ofCall(const Expr& expr, std::vector<PlanHash> arguments) const {
  const ScalarFunction& function = *expr.function;
  if (function.op == Operator::kAdd || function.op == Operator::kMultiply) std::ranges::sort(arguments);
  for (const Lambda& lambda : expr.lambdas) arguments.push_back(ofLambda(lambda));
  if (detail_ == HashDetail::kExact && function.session != SessionTime()) {
    arguments.push_back(hashParts(zoneName(function.session.zone), function.session.startMicros));
  }
  return hashParts(expr.kind, function.name, function.op, of(expr.type), hashList(arguments));
}

PlanHash ExprHasher::ofValue(const Value& value) const {
  if (detail_ == HashDetail::kShape) return {};
  const PlanHash type = of(value.type());
  if (value.isNull()) return type;
  // A zone's number holds only within the process.
  if (value.type().isZoned()) {
    const Int128 instant = value.asInt128() >> kZoneBits;
    return hashParts(type, static_cast<uint64_t>(instant), static_cast<uint64_t>(instant >> 64),
                     zoneName(zoneOf(value.asInt128())));
  }
  PlanHash hash = hashParts(type, value.asInt64(), static_cast<uint64_t>(value.asInt128() >> 64),
                            std::bit_cast<uint64_t>(value.asDouble()), value.asString());
  for (const Value& child : value.children()) hash = hashParts(hash, ofValue(child));
  return hash;
}

PlanHash ExprHasher::ofLambda(const Lambda& lambda) const {
  ExprHasher inside(detail_, [](ColumnId position) { return hashParts("parameter", position); });
  return hashParts("lambda", lambda.arity, inside.of(lambda.body));
}

PlanHash ExprHasher::ofFunction(const AggregateFunction& function) const {
  std::string name = function.name;
  if (!function.lambdas.empty()) {
    // The first number in such a name is a column id.
    constexpr std::string_view kDigits = "0123456789";
    const size_t id = std::min(name.find_first_of(kDigits), name.size());
    name.erase(id, name.find_first_not_of(kDigits, id) - id);
  }
  PlanHash hash = hashParts(name, of(function.resultType));
  for (const std::shared_ptr<const Lambda>& lambda : function.lambdas)
    hash = hashParts(hash, ofLambda(*lambda));
  return hash;
}

PlanHash ExprHasher::ofBound(const FrameBound& bound) {
  return hashParts(bound.kind, of(bound.offset), of(bound.limit), of(bound.key));
}

std::optional<std::pair<ColumnId, ColumnId>> equatedColumns(const Expr& expr) {
  if (!expr.is(ExprKind::kCompare) || expr.comparison != Comparison::kEqual) return std::nullopt;
  const Expr& left = *expr.arguments[0];
  const Expr& right = *expr.arguments[1];
  if (!left.is(ExprKind::kColumn) || !right.is(ExprKind::kColumn)) return std::nullopt;
  return std::pair(left.column, right.column);
}

JoinOrientation orientationOf(JoinKind kind) {
  if (kind == JoinKind::kRight) return {JoinKind::kLeft, 1};
  if (kind == JoinKind::kRightSemi) return {JoinKind::kSemi, 1};
  if (kind == JoinKind::kRightAnti) return {JoinKind::kAnti, 1};
  return {kind, 0};
}

}  // namespace rubato
