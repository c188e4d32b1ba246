#pragma once

#include "engine/explain/node_describer.h"
#include "optimizer/optimizer.h"

namespace rubato::explain {

// The JSON of EXPLAIN (TYPE IO) for an optimized plan: the tables that it reads and writes, and what it asks
// of their columns.
std::string describeInputsAndOutput(const PlanPtr& plan, const Destination& destination,
                                    const OptimizerSettings& settings, bool withEstimates);

}  // namespace rubato::explain
