#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace rubato {

// Runs `check` once for each instruction set that is built and that this processor has.
template <typename Check>
void onEveryTarget(Check check) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace rubato
