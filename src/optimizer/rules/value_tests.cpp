#include "optimizer/rules/value_tests.h"

#include <cmath>

#include "expr/domain.h"

namespace rubato {
namespace {

bool isLeafTest(const Expr& test) { return test.is(ExprKind::kCompare) || test.is(ExprKind::kIn); }

// Its comparisons, lists and literals.
size_t lengthOf(const Expr& test) {
  if (isLeafTest(test)) return test.arguments.size();
  size_t length = 0;
  for (const ExprPtr& argument : test.arguments) length += lengthOf(*argument);
  return length;
}

ExprPtr withOperand(const ExprPtr& test, const ExprPtr& operand) {
  Exprs arguments = test->arguments;
  if (isLeafTest(*test)) {
    arguments[0] = operand;
  } else {
    for (ExprPtr& argument : arguments) argument = withOperand(argument, operand);
  }
  return withArguments(test, std::move(arguments));
}

// Where the test is true. Nothing if domains cannot tell, as for the order of CHAR values.
std::optional<Domain> domainOf(const ExprPtr& test, const ExprPtr& operand) {
  const bool onColumn = operand->is(ExprKind::kColumn);
  std::vector<ColumnDomain> found =
      domainsOf(onColumn ? test : withOperand(test, makeColumn({0, operand->type})));
  if (found.size() != 1 || !found[0].exact) return std::nullopt;
  return std::move(found[0].domain);
}

// Writes a domain as a value test.
class TestWriter {
 public:
  explicit TestWriter(const ExprPtr& operand) : operand_(operand) {}

  // Null if it cannot.
  ExprPtr write(std::span<const ValueRange> ranges) {
    Exprs branches;
    Exprs points;
    for (size_t first = 0; first < ranges.size();) {
      size_t count = 1;
      while (first + count < ranges.size() && touch(ranges[first + count - 1], ranges[first + count]))
        ++count;
      if (ranges[first].isPoint()) {
        points.push_back(listItem(*ranges[first].low));
      } else {
        branches.push_back(rangeWithHoles(ranges.subspan(first, count)));
      }
      first += count;
    }
    if (failed_) return nullptr;
    if (!points.empty()) branches.push_back(among(std::move(points)));
    return makeOr(std::move(branches));
  }

 private:
  // Whether just one value lies between them.
  static bool touch(const ValueRange& a, const ValueRange& b) { return a.high->compare(*b.low) == 0; }

  ExprPtr listItem(const Value& value) {
    ExprPtr item = asListItem(value, operand_->type);
    failed_ |= !item;
    return item;
  }

  ExprPtr among(Exprs items) const {
    items.insert(items.begin(), operand_);
    return makeIn(std::move(items));
  }

  ExprPtr rangeWithHoles(std::span<const ValueRange> parts) {
    using enum Comparison;
    const ValueRange& first = parts.front();
    const ValueRange& last = parts.back();
    Exprs tests;
    if (first.low) {
      tests.push_back(
          makeCompare(first.lowIncluded ? kGreaterOrEqual : kGreater, operand_, makeLiteral(*first.low)));
    }
    // A lower bound shuts out NaN already.
    if (last.high &&
        !(first.low && last.highIncluded && std::isinf(last.high->asDouble()) && last.high->asDouble() > 0)) {
      tests.push_back(
          makeCompare(last.highIncluded ? kLessOrEqual : kLess, operand_, makeLiteral(*last.high)));
    }
    Exprs holes;
    for (const ValueRange& part : parts.subspan(1)) holes.push_back(listItem(*part.low));
    if (!holes.empty() && !failed_) tests.push_back(makeNot(among(std::move(holes))));
    failed_ |= tests.empty();
    return makeAnd(std::move(tests));
  }

  const ExprPtr& operand_;
  bool failed_ = false;
};

// Null unless there is a shorter test with the same domain.
ExprPtr shortened(const ExprPtr& test, const ExprPtr& operand, const Domain& domain) {
  ExprPtr written = TestWriter(operand).write(domain.ranges());
  if (!written || lengthOf(*written) >= lengthOf(*test)) return nullptr;
  // Not every domain of doubles is that of some comparisons: none but <> is true for NaN.
  const std::optional<Domain> reached = domainOf(written, operand);
  return reached && reached->contains(domain) && domain.contains(*reached) ? written : nullptr;
}

}  // namespace

const ExprPtr* testedOperand(const Expr& predicate) {
  const Exprs& arguments = predicate.arguments;
  if (!predicate.deterministic) return nullptr;
  if (isLeafTest(predicate)) {
    const bool literals = std::all_of(arguments.begin() + 1, arguments.end(), [](const ExprPtr& item) {
      return item->is(ExprKind::kLiteral) && !item->value.isNull();
    });
    const bool plain = predicate.comparison != Comparison::kDistinct && arguments[0]->type.comparesAsStored();
    return literals && plain ? arguments.data() : nullptr;
  }
  if (!predicate.is(ExprKind::kAnd) && !predicate.is(ExprKind::kOr) && !predicate.is(ExprKind::kNot)) {
    return nullptr;
  }
  const ExprPtr* operand = testedOperand(*arguments[0]);
  for (size_t i = 1; operand && i < arguments.size(); ++i) {
    const ExprPtr* other = testedOperand(*arguments[i]);
    if (!other || !sameExpr(**other, **operand)) return nullptr;
  }
  return operand;
}

TestMerge mergeValueTests(Exprs& terms, ExprKind connective) {
  struct Test {
    const ExprPtr* operand;
    size_t term;
  };
  std::vector<Test> tests;
  for (size_t i = 0; i < terms.size(); ++i) {
    if (const ExprPtr* operand = testedOperand(*terms[i])) tests.push_back({operand, i});
  }
  std::ranges::sort(tests, {}, [](const Test& test) { return std::pair((*test.operand)->hash, test.term); });

  Exprs merged;
  for (auto first = tests.begin(); first != tests.end();) {
    const ExprPtr& operand = *first->operand;
    const auto end = std::find_if(first, tests.end(),
                                  [&](const Test& test) { return !sameExpr(**test.operand, *operand); });
    const std::span<const Test> group(std::exchange(first, end), end);
    if (group.size() < 2) continue;
    Exprs parts;
    for (const Test& test : group) parts.push_back(terms[test.term]);
    const ExprPtr whole = connective == ExprKind::kAnd ? makeAnd(std::move(parts)) : makeOr(std::move(parts));
    const std::optional<Domain> domain = domainOf(whole, operand);
    if (!domain) continue;
    if (domain->isNone() && connective == ExprKind::kAnd) return TestMerge::kNeverTrue;
    ExprPtr shorter = domain->isNone() ? nullptr : shortened(whole, operand, *domain);
    if (!shorter) continue;
    if (merged.empty()) merged = terms;
    for (const Test& test : group) merged[test.term] = nullptr;
    merged[group[0].term] = std::move(shorter);
  }
  if (merged.empty()) return TestMerge::kUnchanged;
  std::erase(merged, nullptr);
  terms = std::move(merged);
  return TestMerge::kShortened;
}

ExprPtr asListItem(const Value& literal, const Type& type) {
  if (literal.type() == type) return makeLiteral(literal);
  const bool fits =
      type.is(TypeKind::kVarchar) && !literal.isNull() && std::ssize(literal.asString()) <= type.length();
  return fits ? makeLiteral(Value::ofString(type, literal.asString())) : nullptr;
}

}  // namespace rubato
