#include "connector/files/confinement.h"

#include <filesystem>

#include "base/error.h"

namespace rubato {
namespace {

[[noreturn]] void deny(const std::string& path) {
  fail(ErrorCode::kPermissionDenied, "Access Denied: '{}' is not a path within the server's data folder",
       path);
}

}  // namespace

Confinement::Confinement(const std::string& folder) {
  if (!folder.empty()) folder_ = std::filesystem::weakly_canonical(std::filesystem::absolute(folder)) / "";
}

std::string Confinement::prefixFor(const std::string& path) const {
  // Even a way out and back in would tell which folders exist outside.
  if (!folder_.empty() && ("/" + path + "/").find("/../") != std::string::npos) deny(path);
  return path.starts_with('/') ? "" : folder_;
}

void Confinement::check(const std::string& path) const {
  if (folder_.empty()) return;
  std::error_code error;
  const std::string resolved = std::filesystem::weakly_canonical(path, error) / "";
  if (error || !resolved.starts_with(folder_)) deny(path);
}

}  // namespace rubato
