#pragma once

namespace rubato {

// For libraries that would slow every start if they were linked. The first call loads one, for good.
void* findInLibrary(const char* library, const char* symbol);

}  // namespace rubato

// A function that a header declares, looked up at the first call.
#define RUBATO_FROM_LIBRARY(library, name)                                          \
  ([] {                                                                             \
    static auto* const function =                                                   \
        reinterpret_cast<decltype(name)*>(::rubato::findInLibrary(library, #name)); \
    return function;                                                                \
  }())
