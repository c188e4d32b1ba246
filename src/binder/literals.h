#pragma once

#include "binder/binder.h"

namespace rubato::binder {

// Throws INVALID_LITERAL.
Value literalValue(const ast::Expression& literal);

// For kCurrent: current_date, current_user and the like, which are constant within a statement.
Value sessionValue(const ast::Expression& keyword, const BindContext& context);

}  // namespace rubato::binder
