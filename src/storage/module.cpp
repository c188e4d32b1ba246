#include "storage/module.h"

#include <dlfcn.h>
#include <unistd.h>

#include <climits>

#include "base/error.h"
#include "storage/file_system.h"

namespace rubato {

void* findInModule(std::string_view name, const char* symbol) {
  char program[PATH_MAX] = {};
  const bool known = ::readlink("/proc/self/exe", program, sizeof program - 1) > 0;
  const std::string path = joinPath(known ? parentPath(program) : "", fmt::format("librubato_{}.so", name));
  void* module = ::dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* found = module ? ::dlsym(module, symbol) : nullptr;
  if (!found) fail(ErrorCode::kConfigurationUnavailable, "Cannot load a part of Rubato: {}", ::dlerror());
  return found;
}

}  // namespace rubato
