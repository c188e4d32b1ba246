#pragma once

#include "engine/listing.h"
#include "sql/statement.h"

namespace rubato {

// Both bind the statement without values for its parameters, and change nothing.

// The type to which each parameter is converted, or unknown.
Listing describeInput(const ast::Statement& statement, StatementContext& context);
Listing describeOutput(const ast::Statement& statement, StatementContext& context);

}  // namespace rubato
