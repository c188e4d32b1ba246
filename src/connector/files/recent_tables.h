#pragma once

#include <map>
#include <mutex>

#include "connector/files/file_table.h"

namespace rubato {

// The small local tables of one data folder that were opened lately. One serves again, with its estimates,
// while none of its sources has changed: the data folder, its own folder and its files. Each is noted before
// it is read. A table without sources is not kept. Any thread may call it.
class RecentTables {
 public:
  using Sources = std::vector<FileEntry>;

  explicit RecentTables(std::string root) : root_(std::move(root)) {}

  // Null if it has to be opened.
  std::shared_ptr<const FileTable> find(const TableName& name);

  Sources rootSources() const;
  // Leaves none unless the table is one file, or a folder of a few.
  static void addTableSources(const std::string& path, Sources& sources);
  // Returns the table.
  std::shared_ptr<const FileTable> keep(std::shared_ptr<const FileTable> table, Sources sources);

 private:
  struct Entry {
    std::shared_ptr<const FileTable> table;
    Sources sources;
  };

  std::string root_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace rubato
