#pragma once

#include <string>

#include "cli/console.h"

namespace rubato {

// Reads statements from the terminal and runs them, until the user leaves.
void runShell(Console& console, const std::string& stateFolder);

}  // namespace rubato
