#pragma once

#include <string_view>

#include "base/error.h"
#include "expr/expr.h"

// Implicit conversions. Errors without a position get that of the expression being bound.
namespace rubato::binder {

inline constexpr int32_t kDefaultTimestampPrecision = 3;
inline constexpr int32_t kMaxTimestampPrecision = 12;

// A cast that the types are known to allow.
ExprPtr coerce(ExprPtr value, const Type& type);
ExprPtr nullOf(const Type& type);
ExprPtr bigintLiteral(int64_t value);

// The supertype of the two. Else TYPE_MISMATCH: "`what` must be the same type or ...".
Type unify(const Type& a, const Type& b, std::string_view what, SourcePosition position);

// Brings the operands to one type. Else TYPE_MISMATCH.
ExprPtr compare(Comparison comparison, ExprPtr left, ExprPtr right);
// "<=" as a comparison.
Comparison comparisonOf(std::string_view symbol);

// For a sort key.
void requireOrderable(const Type& type, SourcePosition position);

}  // namespace rubato::binder
