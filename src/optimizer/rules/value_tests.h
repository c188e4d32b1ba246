#pragma once

#include "optimizer/expr_tools.h"

// A value test compares one operand with literals, none of them NULL: by comparisons and IN, under any AND,
// OR and NOT. It is NULL if the operand is, and otherwise true on a domain of values and false outside it.
namespace rubato {

inline constexpr std::string_view kMergeRanges = "merge_ranges";

// Null if the predicate is no value test.
const ExprPtr* testedOperand(const Expr& predicate);

enum class TestMerge : uint8_t {
  kUnchanged,
  kShortened,
  kNeverTrue,  // the terms stay as they were: they are still NULL for a NULL operand
};

// Joins the value tests of each operand among the terms of an AND or OR, where that takes fewer of them.
TestMerge mergeValueTests(Exprs& terms, ExprKind connective);

// The literal as an item of an IN list of that type, or null. `=` takes varchars of different lengths, but
// IN does not.
ExprPtr asListItem(const Value& literal, const Type& type);

}  // namespace rubato
