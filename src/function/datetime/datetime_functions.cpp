#include "function/registry.h"

namespace rubato {

void registerDateTrunc(FunctionRegistry& registry);
void registerDurations(FunctionRegistry& registry);
void registerIso8601(FunctionRegistry& registry);
void registerTimePatterns(FunctionRegistry& registry);
void registerZoneFunctions(FunctionRegistry& registry);

void registerDateTimeFunctions(FunctionRegistry& registry) {
  for (const auto registerFamily : {registerDateTimeFields, registerDateTrunc, registerDurations,
                                    registerIso8601, registerTimePatterns, registerZoneFunctions}) {
    registerFamily(registry);
  }
}

}  // namespace rubato
