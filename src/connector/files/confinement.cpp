#include "connector/files/confinement.h"

#include <filesystem>

#include "base/error.h"
#include "storage/file_system.h"

namespace rubato {
namespace {

[[noreturn]] void deny(const std::string& path) {
  fail(ErrorCode::kPermissionDenied, "Access Denied: '{}' is not a path within the server's data folder",
       path);
}

}  // namespace

Confinement::Confinement(const std::string& folder) {
  if (folder.empty()) return;
  const std::optional<std::string> local = localPath(folder);
  folder_ = local ? (std::filesystem::weakly_canonical(std::filesystem::absolute(*local)) / "").string()
                  : joinPath(folder, "");
}

std::string Confinement::prefixFor(const std::string& path) const {
  // Even a way out and back in would tell which folders exist outside.
  if (!folder_.empty() && ("/" + path + "/").find("/../") != std::string::npos) deny(path);
  return path.starts_with('/') || !localPath(path) ? "" : folder_;
}

void Confinement::check(const std::string& path) const {
  if (folder_.empty()) return;
  std::error_code error;
  const std::optional<std::string> local = localPath(path);
  const std::string resolved =
      local ? (std::filesystem::weakly_canonical(*local, error) / "").string() : joinPath(path, "");
  if (error || !resolved.starts_with(folder_)) deny(path);
}

}  // namespace rubato
