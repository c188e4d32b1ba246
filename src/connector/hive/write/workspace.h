#pragma once

#include <string>
#include <vector>

#include "base/function_ref.h"
#include "connector/hive/write/folder_lock.h"
#include "storage/file_system.h"

namespace rubato::hive {

// A line of a journal's file: words between tabs, with Hive's %XX escapes.
using JournalLine = std::vector<std::string>;

std::string journalText(std::span<const JournalLine> lines);
// Empty if there is no such file. Throws if it is of another version.
std::vector<JournalLine> readJournalFile(const FileSystem& files, const std::string& path);

// The hidden folder in which one statement writes. It outlives a process that is killed, and then tells
// another what to undo. Whoever makes one, or looks for abandoned ones, holds the lock of the folder around.
class Workspace {
 public:
  // At `prefix` followed by a new statement's id.
  Workspace(const FileSystem& files, const std::string& prefix);
  // Those at `prefix` whose process is gone.
  static std::vector<Workspace> abandoned(const FileSystem& files, const std::string& prefix);

  const std::string& id() const { return id_; }
  const std::string& path() const { return path_; }
  std::string pathOf(std::string_view name) const { return joinPath(path_, name); }

  // Before anything outside the workspace changes.
  void writePlan(std::span<const JournalLine> plan) const;
  std::vector<JournalLine> readPlan() const;
  void remove() const;

 private:
  Workspace(const FileSystem& files, std::string path, std::string id);
  bool ownerIsGone();

  const FileSystem* files_;
  std::string id_;
  std::string path_;
  FolderLock alive_;
};

// Empties the folder around the path, but for the path itself.
void removeAllBut(const std::string& path, const FileSystem& files);

// For tidying up that a later statement can repeat: it cannot be cancelled, and its failure is no error.
void tryToTidy(FunctionRef<void()> tidy) noexcept;

}  // namespace rubato::hive
