#pragma once

#include <span>

#include "state/database.h"

namespace rubato::state {

// Step i takes a database from format version i to i + 1, and an empty one has version 0. A released step
// never changes: add another.
std::span<const char* const> formatSteps();

// Brings a database to the last version, wholly or not at all. Throws, and changes nothing, if it belongs to
// another program or has a newer version.
void migrate(Database& database, std::span<const char* const> steps);

}  // namespace rubato::state
