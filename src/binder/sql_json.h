#pragma once

#include "binder/expressions.h"

namespace rubato::binder {

// json_exists, json_value, json_query, json_object and json_array.
ExprPtr bindSqlJson(const ast::Expression& node, const Site& site);

}  // namespace rubato::binder
