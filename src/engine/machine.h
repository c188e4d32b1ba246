#pragma once

#include <cstddef>
#include <cstdint>

namespace rubato {

// What this process may use: the machine's, or less where its affinity or a control group says so.
size_t usableCores();
int64_t usableMemory();

// Gives every thread started from now on a stack that holds the deepest statement that the parser accepts.
void deepenThreadStacks();

}  // namespace rubato
