#pragma once

#include "analysis/analysis.h"
#include "cli/options.h"

namespace rubato {

// Reads the file of --functions.
analysis::Options analysisOptions(const Options& options);

// `rubato analyze`: prints a line of JSON for each statement, and returns the exit status.
int runAnalyze(Engine& engine, const Session& session, const Options& options);

}  // namespace rubato
