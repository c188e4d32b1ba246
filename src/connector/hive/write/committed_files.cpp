#include "connector/hive/write/committed_files.h"

#include "connector/hive/write/statement_id.h"

namespace rubato::hive {

CommittedFiles::CommittedFiles(FileSystemPtr files, std::string_view tableFolder)
    : files_(std::move(files)), journal_(journalFolder(tableFolder)) {
  for (const FileEntry& entry : files_->list(journal_)) {
    std::string_view id = baseName(entry.path);
    const bool isOutcome = id.ends_with(kOutcomeSuffix);
    if (isOutcome) id.remove_suffix(kOutcomeSuffix.size());
    if (isStatementId(id)) included_[std::string(id)] |= isOutcome && entry.version.size > 0;
  }
}

bool CommittedFiles::includes(std::string_view path) const {
  const std::string_view id = statementOfFile(path);
  if (id.empty()) return true;
  const std::scoped_lock lock(mutex_);
  const auto known = included_.find(id);
  if (known != included_.end()) return known->second;
  return included_[std::string(id)] = !isLateStatement(id);
}

// For a statement that the journal did not list. Either it began later, or there is no trace of it: it
// created the table, or its outcome has expired, or its files were copied from another table.
bool CommittedFiles::isLateStatement(std::string_view id) const {
  constexpr std::chrono::hours kWorstClockError(24);
  if (ageOfStatement(id) > std::chrono::steady_clock::now() - moment_ + kWorstClockError) return false;
  // In this order, since the outcome is written before the workspace goes.
  const std::string workspace = joinPath(journal_, id);
  return files_->find(workspace) || files_->find(workspace + std::string(kOutcomeSuffix));
}

}  // namespace rubato::hive
