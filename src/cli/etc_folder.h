#pragma once

#include <string>

#include "engine/engine.h"
#include "server/server.h"

namespace rubato {

// Applies a configuration folder in Trino's layout. Throws for a wrong value, and for security settings,
// which must not be ignored. A catalog that cannot be served is left out with a warning.
void readEtcFolder(const std::string& folder, EngineOptions& engine, ServerOptions& server);

}  // namespace rubato
