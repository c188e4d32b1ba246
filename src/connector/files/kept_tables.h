#pragma once

#include <mutex>
#include <unordered_map>

#include "connector/files/folder_table.h"

namespace rubato {

// Folder tables of earlier statements, with their estimates. One is given out only if every file and folder
// that it rests on is as it was, which takes a system call for each and no listing.
class KeptTables {
 public:
  std::shared_ptr<const ConnectorTable> find(const std::string& name);
  // Does nothing unless a change to the basis since it was `listed` is sure to show.
  void keep(const std::string& name, OpenedTable opened, std::chrono::system_clock::time_point listed);

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<const OpenedTable>> byName_;
  size_t entries_ = 0;
};

}  // namespace rubato
