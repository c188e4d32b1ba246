#include <algorithm>

#include "expr/comparison.h"
#include "expr/frame.h"
#include "expr/key_set.h"
#include "expr/row_assembly.h"
#include "expr/row_bits.h"

namespace rubato {
namespace {

// Flat or constant. As in Trino, an argument after a NULL one cannot fail a call that NULL decides.
std::vector<VectorPtr> evaluateArguments(Node& node, Frame& frame, bool nullDecides, RowErrors& errors) {
  std::vector<VectorPtr> vectors;
  vectors.reserve(node.arguments.size());
  for (Node* argument : node.arguments) {
    Outcome outcome = frame.evaluateDecoded(*argument);
    if (outcome.errors) {
      const BufferPtr decided = nullDecides ? nullsOfAny(vectors) : nullptr;
      for (uint32_t row = 0; row < outcome.errors->end(); ++row) {
        const RowErrors::ErrorPtr& error = outcome.errors->at(row);
        if (error && !(decided && decided->as<uint8_t>()[row])) errors.add(row, error);
      }
    }
    vectors.push_back(std::move(outcome.vector));
  }
  return vectors;
}

// The flags of the rows that a kernel has no say in, or null.
BufferPtr settledRows(const ScalarFunction& function, std::span<const VectorPtr> arguments, uint32_t size,
                      const RowErrors& errors) {
  BufferPtr nulls = function.handlesNulls ? nullptr : nullsOfAny(arguments);
  if (errors.empty()) return nulls;
  PodVector<uint8_t> settled(size);
  for (uint32_t row = 0; row < size; ++row)
    settled[row] = errors.at(row) || (nulls && nulls->as<uint8_t>()[row]);
  return settled.release();
}

VectorPtr applyToAll(Node& node, std::span<const VectorPtr> arguments, uint32_t size,
                     const BufferPtr& settled, RowErrors& errors) {
  RowErrors raised;
  const VectorPtr result = node.kernel->apply(arguments, size, raised);
  for (uint32_t row = 0; row < raised.end(); ++row) {
    if (raised.at(row) && !settled->as<uint8_t>()[row]) errors.add(row, raised.at(row));
  }
  return withNulls(result, settled);
}

VectorPtr applyToUnsettled(Node& node, std::vector<VectorPtr> arguments, uint32_t size,
                           const uint8_t* settled, RowErrors& errors) {
  Piece pieces[] = {{nullptr, PodVector<uint32_t>(size)}, {nullptr, PodVector<uint32_t>(size)}};
  auto& [computed, skipped] = pieces;
  const uint32_t count = selectZero(settled, size, computed.rows.data());
  if (count == size) return node.kernel->apply(arguments, size, errors);
  const VectorPtr null = singleRow(Vector::constant(Value::null(node.expr->type), 1));
  skipped.vector = Vector::constant(null, size - count);
  if (count == 0) return skipped.vector;
  skipped.rows.resize(selectNonZero(settled, size, skipped.rows.data()));
  computed.rows.resize(count);

  for (VectorPtr& argument : arguments) argument = take(argument, computed.rows.first(count));
  RowErrors raised;
  computed.vector = node.kernel->apply(arguments, count, raised);
  for (uint32_t i = 0; i < raised.end(); ++i) {
    if (raised.at(i)) errors.add(computed.rows[i], raised.at(i));
  }
  return assemble(node.expr->type, size, pieces);
}

VectorPtr computeCall(Node& node, Frame& frame, RowErrors& errors) {
  const ScalarFunction& function = *node.expr->function;
  std::vector<VectorPtr> arguments = evaluateArguments(node, frame, !function.handlesNulls, errors);
  if (!function.acceptsNarrow) {
    for (VectorPtr& argument : arguments) argument = widen(argument);
  }
  const BufferPtr settled = settledRows(function, arguments, frame.size(), errors);
  if (!settled) return node.kernel->apply(arguments, frame.size(), errors);
  if (function.cheap) return applyToAll(node, arguments, frame.size(), settled, errors);
  return applyToUnsettled(node, std::move(arguments), frame.size(), settled->as<uint8_t>(), errors);
}

VectorPtr computeComparison(Node& node, Frame& frame, RowErrors& errors) {
  const Comparison comparison = node.expr->comparison;
  const std::vector<VectorPtr> operands =
      evaluateArguments(node, frame, comparison != Comparison::kDistinct, errors);
  return compareVectors(comparison, operands[0], operands[1], errors);
}

VectorPtr negate(const Vector& flat) {
  MutableVectorPtr out = Vector::flat(Type::boolean(), flat.size());
  std::transform(flat.values<uint8_t>(), flat.values<uint8_t>() + flat.size(), out->mutableValues<uint8_t>(),
                 [](uint8_t value) { return value == 0; });
  out->setNulls(flat.nullsBuffer());
  return out;
}

VectorPtr isNull(const Vector& vector) {
  if (!vector.mayHaveNulls()) {
    return Vector::flat(Type::boolean(), vector.size(), PodVector<uint8_t>(vector.size(), 0).release());
  }
  VectorPtr flags = Vector::flat(Type::boolean(), vector.leaf().size(), vector.leaf().nullsBuffer());
  if (vector.isFlat()) return flags;
  if (vector.isConstant()) return Vector::constant(flags, vector.size());
  return Vector::dictionary(flags, vector.buffer(), vector.size());
}

VectorPtr isListed(Node& node, const Vector& flat) {
  PodVector<uint64_t> bits(wordsFor(flat.size()));
  node.list->match(flat, bits.data());
  MutableVectorPtr out = booleansOf(bits.data(), flat.size());
  out->setNulls(node.listHasNull ? negate(*out)->buffer() : flat.nullsBuffer());
  return out;
}

VectorPtr isInKeySet(const KeySet* keys, const Vector& flat) {
  PodVector<uint64_t> bits(wordsFor(flat.size()), ~uint64_t{0});
  if (keys) keys->test(flat, bits.data());
  return booleansOf(bits.data(), flat.size());
}

// TRY hides only the errors that a bad value causes.
Outcome catchBadValues(const Outcome& argument) {
  constexpr ErrorCode kCaught[] = {ErrorCode::kDivisionByZero, ErrorCode::kInvalidCastArgument,
                                   ErrorCode::kInvalidFunctionArgument, ErrorCode::kNumericValueOutOfRange};
  RowErrors others;
  for (uint32_t row = 0; row < argument.errors->end(); ++row) {
    const RowErrors::ErrorPtr& error = argument.errors->at(row);
    if (error && std::ranges::count(kCaught, error->code()) == 0) others.add(row, error);
  }
  return {nullWhereFailed(argument), shareErrors(std::move(others))};
}

Outcome computeUnary(Node& node, Frame& frame) {
  const Expr& expr = *node.expr;
  const Outcome argument = frame.evaluate(*node.arguments[0]);
  if (expr.is(ExprKind::kTry)) return argument.errors ? catchBadValues(argument) : argument;
  if (expr.is(ExprKind::kIsNull)) return {isNull(*argument.vector), argument.errors};
  const VectorPtr flat = widen(flatten(argument.vector));
  if (expr.is(ExprKind::kNot)) return {negate(*flat), argument.errors};
  if (expr.is(ExprKind::kIn)) return {isListed(node, *flat), argument.errors};
  invariant(expr.is(ExprKind::kInKeySet), "every kind of node is computed");
  return {isInKeySet(expr.keys.get(), *flat), argument.errors};
}

}  // namespace

Outcome computeNode(Node& node, Frame& frame) {
  switch (node.expr->kind) {
    case ExprKind::kLiteral:
      return {Vector::constant(node.expr->value, frame.size())};
    case ExprKind::kCall:
    case ExprKind::kCompare: {
      RowErrors errors;
      VectorPtr vector =
          node.kernel ? computeCall(node, frame, errors) : computeComparison(node, frame, errors);
      return {std::move(vector), shareErrors(std::move(errors))};
    }
    case ExprKind::kAnd:
    case ExprKind::kOr:
      return computeLogical(node, frame);
    case ExprKind::kCase:
      return computeCase(node, frame);
    default:
      return computeUnary(node, frame);
  }
}

}  // namespace rubato
