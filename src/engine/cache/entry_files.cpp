// Readers take no lock: a file gets its name only when it is whole, and its checksum shows any damage.
// Writers lock the file `usage`, which holds a count of bytes that is never below what the entries take.
#include "engine/cache/entry_files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <vector>

#include "base/descriptor.h"
#include "state/state_folder.h"

namespace rubato::cache {
namespace {

constexpr uint64_t kFormatVersion = 2;
constexpr size_t kNameLength = 32;
constexpr int64_t kBlockBytes = 4096;
// A sweep frees this share of the capacity beyond what is needed, so that few writes need one.
constexpr int64_t kSweptFraction = 8;
constexpr int64_t kMaxPendingBytes = int64_t{64} << 20;
constexpr int kLockAttempts = 100;
constexpr std::chrono::milliseconds kLockPause{2};

struct FileHeader {
  std::array<char, 8> magic = {'R', 'b', 't', 'o', 'R', 's', 'l', 't'};
  uint64_t version = kFormatVersion;
  PlanHash key;
  PlanHash checksum;

  bool operator==(const FileHeader&) const = default;
};

struct Usage {
  int64_t bytes = 0;
  int64_t complement = ~bytes;
};

int64_t roundedToBlocks(int64_t bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes; }

// A regular file of this user's. Another's could hold any rows.
class OwnFile {
 public:
  // O_NONBLOCK keeps a named pipe from hanging the open.
  OwnFile(const std::string& path, int flags)
      : file_(::open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR)) {
    struct stat status{};
    if (file_.isOpen() && ::fstat(file_.number(), &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_uid == ::geteuid()) {
      size_ = status.st_size;
    }
  }

  // Negative if it is unusable.
  int64_t size() const { return size_; }
  bool read(void* out, size_t bytes, off_t offset) const {
    return size_ >= 0 && ::pread(file_.number(), out, bytes, offset) == static_cast<ssize_t>(bytes);
  }
  bool write(const void* data, size_t bytes, off_t offset) const {
    return size_ >= 0 && ::pwrite(file_.number(), data, bytes, offset) == static_cast<ssize_t>(bytes);
  }
  void markUsed() const { ::futimens(file_.number(), nullptr); }

  // Until the file is closed, or the process dies.
  bool lock() const {
    for (int attempt = 0; size_ >= 0 && attempt < kLockAttempts; ++attempt) {
      if (::flock(file_.number(), LOCK_EX | LOCK_NB) == 0) return true;
      if (errno != EWOULDBLOCK) break;
      std::this_thread::sleep_for(kLockPause);
    }
    return false;
  }

 private:
  Descriptor file_;
  int64_t size_ = -1;
};

struct StoredFile {
  std::pair<int64_t, int64_t> used;
  int64_t bytes;
  std::string path;
};

std::vector<StoredFile> entriesIn(const std::string& folder) {
  std::vector<StoredFile> files;
  for (const auto& item : std::filesystem::directory_iterator(folder)) {
    const std::string name = item.path().filename();
    struct stat status{};
    if (name.size() != kNameLength || name.find_first_not_of("0123456789abcdef") != name.npos ||
        ::lstat(item.path().c_str(), &status) != 0) {
      continue;
    }
    files.push_back(
        {{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, roundedToBlocks(status.st_size), item.path()});
  }
  return files;
}

}  // namespace

EntryFiles::EntryFiles(std::string folder, int64_t capacity, int64_t largestEntry)
    : folder_(std::move(folder)), capacity_(capacity), largestEntry_(largestEntry) {}

EntryFiles::~EntryFiles() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  if (writer_.joinable()) writer_.join();
}

EntryPtr EntryFiles::read(PlanHash key) const {
  const OwnFile file(folder_ + "/" + key.toString(), O_RDONLY);
  const int64_t size = file.size() - static_cast<int64_t>(sizeof(FileHeader));
  if (size < 0 || size > largestEntry_) return nullptr;
  FileHeader header;
  std::string entry(size, '\0');
  if (!file.read(&header, sizeof header, 0) || !file.read(entry.data(), entry.size(), sizeof header) ||
      header != FileHeader{.key = key, .checksum = hashText(entry)}) {
    return nullptr;
  }
  file.markUsed();
  return std::make_shared<const std::string>(std::move(entry));
}

void EntryFiles::write(PlanHash key, EntryPtr entry) {
  const std::scoped_lock lock(mutex_);
  if (pendingBytes_ > kMaxPendingBytes) return;
  if (!writer_.joinable()) writer_ = std::thread([this] { writePending(); });
  pendingBytes_ += roundedToBlocks(std::ssize(*entry));
  pending_.emplace_back(key, std::move(entry));
  changed_.notify_one();
}

void EntryFiles::writePending() {
  for (std::unique_lock lock(mutex_);;) {
    changed_.wait(lock, [&] { return closing_ || !pending_.empty(); });
    if (pending_.empty()) return;
    const auto [key, entry] = std::move(pending_.front());
    pending_.pop_front();
    pendingBytes_ -= roundedToBlocks(std::ssize(*entry));
    lock.unlock();
    const bool folderWorks = writeFile(key, *entry);
    lock.lock();
    if (!folderWorks && closing_) return;
  }
}

// Returns false if the folder does not work.
bool EntryFiles::writeFile(PlanHash key, const std::string& entry) const try {
  const int64_t bytes = roundedToBlocks(std::ssize(entry) + static_cast<int64_t>(sizeof(FileHeader)));
  if (bytes > capacity_) return true;
  const std::string usage = folder_ + "/usage";
  makeFoldersFor(usage);
  const OwnFile ledger(usage, O_RDWR | O_CREAT);
  if (!ledger.lock()) return false;
  Usage before;
  const bool known =
      ledger.read(&before, sizeof before, 0) && before.complement == ~before.bytes && before.bytes >= 0;
  const Usage after{bytes + (known && before.bytes <= capacity_ - bytes ? before.bytes : sweep(bytes))};
  if (!ledger.write(&after, sizeof after, 0)) return false;

  // Under one name, so that killed writers leave at most one file.
  const std::string incoming = folder_ + "/incoming";
  ::unlink(incoming.c_str());
  const OwnFile file(incoming, O_WRONLY | O_CREAT | O_EXCL);
  const FileHeader header{.key = key, .checksum = hashText(entry)};
  const bool written = file.write(&header, sizeof header, 0) &&
                       file.write(entry.data(), entry.size(), sizeof header) &&
                       ::rename(incoming.c_str(), (folder_ + "/" + key.toString()).c_str()) == 0;
  if (!written) ::unlink(incoming.c_str());
  return written;
} catch (const std::exception&) {
  return false;
}

// Removes the entries used longest ago until there is room. Returns what the others take.
int64_t EntryFiles::sweep(int64_t room) const {
  std::vector<StoredFile> files = entriesIn(folder_);
  std::ranges::sort(files, std::greater(), &StoredFile::used);
  int64_t seen = 0;
  int64_t kept = 0;
  for (const StoredFile& file : files) {
    seen += file.bytes;
    if (seen + room <= capacity_ - capacity_ / kSweptFraction || ::unlink(file.path.c_str()) != 0)
      kept += file.bytes;
  }
  return kept;
}

}  // namespace rubato::cache
