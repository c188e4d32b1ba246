#include "base/spill_space.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "base/data_size.h"
#include "base/error.h"

namespace rubato {

SpillFile::SpillFile(QueryContext& query)
    : query_(query),
      space_(*query.spillSpace()),
      folder_(space_.settings_.folders[space_.files_++ % space_.settings_.folders.size()]) {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) failTo("create", error.value());
  std::string path = folder_ + "/rubato-spill-XXXXXX";
  descriptor_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!descriptor_.isOpen()) failTo("create", errno);
  unlink(path.c_str());
}

SpillFile::~SpillFile() { space_.used_ -= size_; }

void SpillFile::failTo(std::string_view action, int error) const {
  fail(error == ENOSPC || error == EDQUOT || error == EFBIG ? ErrorCode::kOutOfSpillSpace
                                                            : ErrorCode::kGenericInternalError,
       "Cannot {} a spill file in {} (see spiller-spill-path): {}", action, folder_,
       std::generic_category().message(error));
}

int64_t SpillFile::append(std::string_view bytes) {
  query_.checkCancelled();
  const auto size = static_cast<int64_t>(bytes.size());
  const int64_t start = size_.fetch_add(size);
  const SpillSettings& settings = space_.settings_;
  if (space_.used_.fetch_add(size) + size > settings.diskBytes) {
    fail(ErrorCode::kExceededSpillLimit, "Queries exceeded max-spill-per-node of {}",
         dataSizeText(settings.diskBytes));
  }
  if (query_.progress().spilledBytes.fetch_add(size) + size > settings.queryDiskBytes) {
    fail(ErrorCode::kExceededSpillLimit, "Query exceeded query-max-spill-per-node of {}",
         dataSizeText(settings.queryDiskBytes));
  }
  for (int64_t done = 0; done < size;) {
    const ssize_t written = pwrite(descriptor_.number(), bytes.data() + done, size - done, start + done);
    if (written < 0 && errno != EINTR) failTo("write", errno);
    done += std::max<ssize_t>(written, 0);
  }
  return start;
}

void SpillFile::read(int64_t offset, std::span<char> bytes) const {
  query_.checkCancelled();
  while (!bytes.empty()) {
    const ssize_t count = pread(descriptor_.number(), bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) failTo("read", count == 0 ? EIO : errno);
    bytes = bytes.subspan(count);
    offset += count;
  }
}

}  // namespace rubato
