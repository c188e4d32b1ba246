#pragma once

#include "binder/expressions.h"

// The syntax for dates and times that is more than a function's name.
namespace rubato::binder {

// TIME '...' or TIMESTAMP '...', whose text gives the precision and whether there is a zone. Nothing if it is
// no such value.
std::optional<Value> timeLiteral(const std::string& text, const Type& type);
// current_date, current_time, current_timestamp, localtime and localtimestamp.
Value currentTime(const ast::Expression& keyword);
ExprPtr bindAtTimeZone(const ast::Expression& node, const Site& site);

}  // namespace rubato::binder
