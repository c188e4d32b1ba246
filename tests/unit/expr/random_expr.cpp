#include "random_expr.h"

#include <hwy/targets.h>

#include <cmath>
#include <limits>

#include "function/functions.h"
#include "vector/vector_builder.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

class LoadOnce final : public VectorLoader {
 public:
  explicit LoadOnce(VectorPtr vector) : vector_(std::move(vector)) {}

  VectorPtr load(const uint32_t* rows, uint32_t count) override {
    invariant(vector_ && count > 0, "a loader is called once, for some rows");
    const VectorPtr vector = std::move(vector_);
    return rows ? take(vector, {rows, count}) : vector;
  }

 private:
  VectorPtr vector_;
};

using Result = std::optional<Value>;

Value nullBoolean() { return Value::null(Type::boolean()); }

Value compare(Comparison comparison, const Value& a, const Value& b) {
  const int order = a.compare(b);
  if (comparison == Comparison::kDistinct) return Value::boolean(order != 0);
  if (a.isNull() || b.isNull()) return nullBoolean();
  if (std::isnan(a.asDouble()) || std::isnan(b.asDouble())) {
    return Value::boolean(comparison == Comparison::kNotEqual);
  }
  const bool outcomes[] = {order == 0, order != 0, (order < 0), order <= 0, order > 0, order >= 0};
  return Value::boolean(outcomes[static_cast<size_t>(comparison)]);
}

Result logical(bool deciding, const std::vector<Result>& terms) {
  Result result = Value::boolean(!deciding);
  for (const Result& term : terms) {
    if (term && !term->isNull() && term->asBool() == deciding) return term;
    if (!term || (term->isNull() && result)) result = term;
  }
  return result;
}

Result comparison(Comparison comparison, const Result& a, const Result& b) {
  if (a && a->isNull() && comparison != Comparison::kDistinct) return nullBoolean();
  return a && b ? Result(compare(comparison, *a, *b)) : std::nullopt;
}

Result arithmetic(Operator op, const Result& a, const Result& b) {
  if (!a || a->isNull()) return a;
  if (!b || b->isNull()) return b;
  if (op == Operator::kDivide && b->asInt64() == 0) return std::nullopt;
  const Int128 exact =
      op == Operator::kDivide ? a->asInt128() / b->asInt128() : a->asInt128() + b->asInt128();
  return exact == static_cast<int64_t>(exact) ? Result(Value::ofInteger(a->type(), exact)) : std::nullopt;
}

Result choose(const std::vector<Result>& parts) {
  for (size_t i = 0; i + 1 < parts.size(); i += 2) {
    if (!parts[i]) return std::nullopt;
    if (isTrue(parts[i])) return parts[i + 1];
  }
  return parts.back();
}

}  // namespace

RandomExprs::RandomExprs(uint32_t seed) : random_(seed), bases_(layout().size()) {}

const std::vector<Column>& RandomExprs::layout() {
  static const std::vector<Column> columns = [] {
    std::vector<Column> all;
    for (const Type& type :
         {Type::boolean(), Type::bigint(), Type::doublePrecision(), Type::varchar(), Type::decimal(30, 2)}) {
      for (int copy = 0; copy < 2; ++copy) all.push_back({static_cast<ColumnId>(all.size()), type});
    }
    return all;
  }();
  return columns;
}

Value RandomExprs::value(const Type& type) {
  if (below(12) == 0) return Value::null(type);
  const int64_t small = int64_t{below(below(2) ? 5 : 40)} - 2;
  const bool extreme = below(8) == 0;
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kSpecial[] = {std::numeric_limits<double>::quiet_NaN(), kInfinity, -kInfinity, -0.0};
  switch (type.physical()) {
    case Physical::kBool:
      return Value::boolean(below(2));
    case Physical::kInt64:
      return Value::bigint(!extreme ? small : below(2) ? INT64_MIN : INT64_MAX);
    case Physical::kInt128:
      return Value::ofInteger(type, extreme ? small * kPowersOfTen[25] : small);
    case Physical::kDouble:
      return Value::ofDouble(type, extreme ? kSpecial[below(4)] : static_cast<double>(small) / 2);
    default:
      // Inline and longer strings, with equal prefixes.
      return Value::varchar(std::string(below(3) * 6, 'x') + (extreme ? "" : std::to_string(small)));
  }
}

Row RandomExprs::row() {
  Row values;
  for (const Column& column : layout()) values.push_back(value(column.type));
  return values;
}

VectorPtr RandomExprs::flat(const Type& type, uint32_t size) {
  const bool nulls = below(2);
  VectorBuilder builder(type);
  while (builder.size() < size) {
    if (const Value next = value(type); nulls || !next.isNull()) builder.append(next);
  }
  return builder.finish();
}

VectorPtr RandomExprs::encoded(size_t position, uint32_t size) {
  const Type& type = layout()[position].type;
  const uint32_t encoding = below(8);
  if (encoding == 0) return Vector::constant(value(type), size);
  if (encoding < 4) return flat(type, size);
  VectorPtr& base = bases_[position];
  if (!base || below(6) == 0) base = flat(type, 1 + below(below(2) ? 4 : 120));
  PodVector<uint32_t> codes(size);
  for (uint32_t& code : codes) code = below(base->size());
  return Vector::dictionary(base, codes.release(), size);
}

Batch RandomExprs::batch(uint32_t size, std::vector<Row>& rows) {
  rows.assign(size, {});
  Batch batch({}, size);
  for (size_t position = 0; position < layout().size(); ++position) {
    const VectorPtr vector = encoded(position, size);
    for (uint32_t row = 0; row < size; ++row) rows[row].push_back(vector->valueAt(row));
    batch.addColumn(below(2) ? vector
                             : Vector::lazy(vector->type(), std::make_shared<LoadOnce>(vector), size));
  }
  return batch;
}

std::vector<ExprPtr> RandomExprs::several(FunctionRef<ExprPtr()> make) {
  std::vector<ExprPtr> made(2 + below(2));
  for (ExprPtr& expr : made) expr = make();
  return made;
}

ExprPtr RandomExprs::inList(ExprPtr tested, bool literals) {
  const Type type = tested->type;
  std::vector<ExprPtr> arguments = {std::move(tested)};
  const bool isLong = literals && below(3) == 0;
  while (arguments.size() < 2 || (isLong ? arguments.size() < 40 : below(2) == 0)) {
    const ExprPtr item = literals ? makeLiteral(value(type)) : expression(type, 1);
    if (!isLong || !item->value.isNull()) arguments.push_back(item);
  }
  return makeIn(std::move(arguments));
}

ExprPtr RandomExprs::predicateOn(const Column& column, int depth) {
  const auto inner = [&] { return predicateOn(column, depth - 1); };
  const auto kind = static_cast<Comparison>(below(7));
  switch (below(depth > 0 ? 9 : 5)) {
    case 0:
      return inList(makeColumn(column), true);
    case 1:
      return makeCompare(kind, makeLiteral(value(column.type)), makeColumn(column));
    case 2:
      return below(2) ? makeIsNull(makeColumn(column)) : makeNot(makeIsNull(makeColumn(column)));
    case 5:
      return makeNot(inner());
    case 6:
      return makeAnd(several(inner));
    case 7:
    case 8:
      return makeOr(several(inner));
    default:
      return makeCompare(kind, makeColumn(column), makeLiteral(value(column.type)));
  }
}

ExprPtr RandomExprs::predicate(int depth) {
  const Column& column = layout()[below(2) ? below(layout().size()) : 2];
  const auto operand = [&] { return expression(column.type, below(depth)); };
  const auto inner = [&] { return expression(Type::boolean(), depth - 1); };
  switch (below(9)) {
    case 0:
      return makeAnd(several(inner));
    case 1:
      return makeOr(several(inner));
    case 2:
      return makeNot(inner());
    case 3:
      return makeIsNull(operand());
    case 4:
      return inList(operand(), below(2));
    case 5:
    case 6:
      return predicateOn(column, 2);
    default:
      const std::vector<ExprPtr> operands = several(operand);
      return makeCompare(static_cast<Comparison>(below(7)), operands[0], operands[1]);
  }
}

ExprPtr RandomExprs::expression(const Type& type, int depth) {
  const auto inner = [&] { return expression(type, depth - 1); };
  const uint32_t choice = below(depth > 0 ? 14 : 4);
  if (choice == 0) return makeLiteral(value(type));
  if (choice == 4) return makeCoalesce(several(inner));
  if (choice == 5) return makeTry(inner());
  if (choice == 6 || choice == 7) {
    std::vector<ExprPtr> arguments;
    while (arguments.empty() || below(3) == 0) arguments.insert(arguments.end(), {predicate(depth), inner()});
    arguments.push_back(inner());
    return makeCase(std::move(arguments));
  }
  if (choice > 7 && type.is(TypeKind::kBoolean)) return predicate(depth);
  if (choice > 7 && type.is(TypeKind::kBigint)) {
    const Type types[] = {type, type};
    ScalarFunctionPtr function = resolveOperator(choice % 2 ? Operator::kAdd : Operator::kDivide, types);
    return makeCall(std::move(function), {inner(), inner()});
  }
  size_t position = 0;
  while (layout()[position].type != type) ++position;
  return makeColumn(layout()[position + below(2)]);
}

std::optional<Value> evaluatePlainly(const Expr& expr, const Row& row) {
  std::vector<Result> parts;
  parts.reserve(expr.arguments.size());
  for (const ExprPtr& argument : expr.arguments) parts.push_back(evaluatePlainly(*argument, row));
  switch (expr.kind) {
    case ExprKind::kColumn:
      return row[expr.column];
    case ExprKind::kCall:
      return arithmetic(expr.function->op, parts[0], parts[1]);
    case ExprKind::kCompare:
      return comparison(expr.comparison, parts[0], parts[1]);
    case ExprKind::kAnd:
    case ExprKind::kOr:
      return logical(expr.is(ExprKind::kOr), parts);
    case ExprKind::kNot:
      return parts[0] && !parts[0]->isNull() ? Value::boolean(!parts[0]->asBool()) : parts[0];
    case ExprKind::kIsNull:
      return parts[0] ? Value::boolean(parts[0]->isNull()) : parts[0];
    case ExprKind::kIn:
      for (Result& item : std::span(parts).subspan(1)) item = comparison(Comparison::kEqual, parts[0], item);
      return logical(true, {parts.begin() + 1, parts.end()});
    case ExprKind::kCase:
      return choose(parts);
    case ExprKind::kCoalesce:
      return *std::find_if(parts.begin(), parts.end() - 1,
                           [](const Result& part) { return !part || !part->isNull(); });
    case ExprKind::kTry:
      return parts[0].value_or(Value::null(expr.type));
    default:
      return expr.value;
  }
}

bool isTrue(const std::optional<Value>& value) { return value && !value->isNull() && value->asBool(); }

std::string describe(const Expr& expr) {
  return toString(expr, [](ColumnId id) { return "c" + std::to_string(id); });
}

void forEachTarget(FunctionRef<void()> body) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace rubato
