#include "base/shared_library.h"

#include <dlfcn.h>

#include "base/error.h"

namespace rubato {

void* findInLibrary(const char* library, const char* symbol) {
  void* loaded = ::dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  void* found = loaded ? ::dlsym(loaded, symbol) : nullptr;
  if (!found) fail(ErrorCode::kConfigurationUnavailable, "Cannot load a part of Rubato: {}", ::dlerror());
  return found;
}

}  // namespace rubato
