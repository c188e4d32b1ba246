#include "connector/hive/write/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/current_query.h"
#include "base/error.h"
#include "storage/file_system.h"

namespace rubato::hive {

FolderLock::FolderLock(const std::string& folder, Wait wait) {
  constexpr useconds_t kRetryMicros = 2000;
  const std::optional<std::string> path = localPath(folder);
  if (!path) return;
  Descriptor opened(::open(path->c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!opened.isOpen()) {
    if (errno == ENOENT || errno == ENOTDIR) return;
    fail(ErrorCode::kHiveFilesystemError, "Cannot lock folder '{}': {}", folder,
         std::generic_category().message(errno));
  }
  while (::flock(opened.number(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return;
    if (wait == Wait::kNo) {
      busy_ = true;
      return;
    }
    checkCurrentQuery();
    ::usleep(kRetryMicros);
  }
  descriptor_ = std::move(opened);
}

}  // namespace rubato::hive
