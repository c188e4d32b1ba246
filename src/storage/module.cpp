#include "storage/module.h"

#include <fmt/format.h>

#include "base/installation.h"
#include "base/shared_library.h"

namespace rubato {

void* findInModule(std::string_view name, const char* symbol) {
  const std::string path = installedPath(fmt::format("lib/rubato/librubato_{}.so", name));
  return findInLibrary(path.c_str(), symbol);
}

}  // namespace rubato
