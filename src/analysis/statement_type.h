#pragma once

#include <string_view>

#include "sql/statement.h"

namespace rubato::analysis {

// The class by which Trino's resource groups select it. EXECUTE and EXPLAIN ANALYZE have that of the
// statement inside, which the caller must pass instead.
std::string_view queryClassOf(const ast::Statement& statement);

}  // namespace rubato::analysis
