#pragma once

#include "plan/plan.h"

// What can be said of a plan without estimates.
namespace rubato {

// The rows of its largest table or finished stage, before any filter.
double largestInput(const Plan& plan);
// The rows of all its tables and finished stages, before any filter.
double allInputs(const Plan& plan);
// Whether its rows come out while its tables are being read, so that stopping it saves work.
bool streamsFromTables(const Plan& plan);
// Where the rows that flow through a node enter their pipeline.
const Plan& pipelineSource(const Plan& plan);

}  // namespace rubato
