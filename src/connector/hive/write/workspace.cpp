#include "connector/hive/write/workspace.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>

#include "base/current_query.h"
#include "base/error.h"
#include "connector/hive/partition_names.h"
#include "connector/hive/write/statement_id.h"
#include "type/value_text.h"

namespace rubato::hive {
namespace {

constexpr std::string_view kHeading = "rubato journal 1\n";
constexpr std::string_view kPlan = "plan";
constexpr std::string_view kProcess = "process";
// Where nothing shows whether a statement still runs.
constexpr std::chrono::hours kLongestStatement(24);

// Names the set of processes that this one can see; empty if that is not known.
std::string processSpace() {
  char boot[37] = {};
  struct stat space{};
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen("/proc/sys/kernel/random/boot_id", "re"),
                                                   std::fclose);
  if (!file || !std::fgets(boot, sizeof boot, file.get()) || ::stat("/proc/self/ns/pid", &space) != 0)
    return "";
  return fmt::format("{}-{}", boot, space.st_ino);
}

bool isDeadProcess(const JournalLine& process) {
  if (process.size() != 2 || process[0].empty() || process[0] != processSpace()) return false;
  const std::optional<int64_t> number = parseInteger(process[1]);
  return number > 0 && ::kill(static_cast<pid_t>(*number), 0) != 0 && errno == ESRCH;
}

}  // namespace

std::string journalText(std::span<const JournalLine> lines) {
  std::string text(kHeading);
  for (const JournalLine& line : lines) {
    for (const std::string& word : line) text += escapePathName(word) + (&word == &line.back() ? '\n' : '\t');
  }
  return text;
}

std::vector<JournalLine> readJournalFile(const FileSystem& files, const std::string& path) {
  const std::optional<std::string> text = files.readAll(path);
  if (!text) return {};
  if (!text->starts_with(kHeading) || !text->ends_with('\n'))
    fail(ErrorCode::kHiveInvalidMetadata, "File '{}' is damaged, or from a later version of Rubato", path);
  std::vector<JournalLine> lines;
  JournalLine line;
  for (std::string_view rest = std::string_view(*text).substr(kHeading.size()); !rest.empty();) {
    const size_t end = rest.find_first_of("\t\n");
    line.push_back(unescapePathName(rest.substr(0, end)));
    if (rest[end] == '\n') lines.push_back(std::exchange(line, {}));
    rest.remove_prefix(end + 1);
  }
  return lines;
}

Workspace::Workspace(const FileSystem& files, std::string path, std::string id)
    : files_(&files), id_(std::move(id)), path_(std::move(path)) {}

Workspace::Workspace(const FileSystem& files, const std::string& prefix)
    : files_(&files), id_(newStatementId()), path_(prefix + id_) {
  if (!isObjectStore(path_)) files.makeFolder(path_);
  alive_ = FolderLock(path_);
  if (alive_.held()) return;
  const JournalLine process[] = {{processSpace(), fmt::to_string(::getpid())}};
  files.publish(pathOf(kProcess), journalText(process), IfExists::kReplace);
}

std::vector<Workspace> Workspace::abandoned(const FileSystem& files, const std::string& prefix) {
  const size_t slash = prefix.rfind('/');
  const std::string_view start = std::string_view(prefix).substr(slash + 1);
  std::vector<Workspace> found;
  for (const FileEntry& entry : files.listNames(prefix.substr(0, slash))) {
    const std::string_view name = baseName(entry.path);
    if (!entry.isFolder || !name.starts_with(start) || !isStatementId(name.substr(start.size()))) continue;
    Workspace workspace(files, entry.path, std::string(name.substr(start.size())));
    if (workspace.ownerIsGone()) found.push_back(std::move(workspace));
  }
  return found;
}

bool Workspace::ownerIsGone() {
  alive_ = FolderLock(path_, FolderLock::Wait::kNo);
  if (alive_.held() || alive_.busy()) return alive_.held();
  return ageOfStatement(id_) > kLongestStatement ||
         std::ranges::any_of(readJournalFile(*files_, pathOf(kProcess)), isDeadProcess);
}

void Workspace::writePlan(std::span<const JournalLine> plan) const {
  files_->publish(pathOf(kPlan), journalText(plan), IfExists::kReplace);
}

std::vector<JournalLine> Workspace::readPlan() const { return readJournalFile(*files_, pathOf(kPlan)); }

// What shows whether its process lives goes last.
void Workspace::remove() const {
  if (!alive_.held()) removeAllBut(pathOf(kProcess), *files_);
  files_->remove(path_);
}

void removeAllBut(const std::string& path, const FileSystem& files) {
  for (const FileEntry& entry : files.listNames(parentPath(path))) {
    if (entry.path != path) files.remove(entry.path);
  }
}

void tryToTidy(FunctionRef<void()> tidy) noexcept {
  const CurrentQueryScope uncancellable(nullptr);
  try {
    tidy();
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace rubato::hive
