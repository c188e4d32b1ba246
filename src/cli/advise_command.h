#pragma once

#include "cli/options.h"
#include "engine/engine.h"

namespace rubato {

// `rubato advise`. Returns the exit status.
int runAdvise(Engine& engine, const Session& session, const AdviseOptions& options);

}  // namespace rubato
