#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "format/file_scan.h"
#include "storage/io_task.h"

namespace rubato {

// Fetches a scan's columns of the remote groups that come next, so that workers seldom wait for the network.
class ReadAhead {
 public:
  // Both outlive it.
  ReadAhead(const ScanSpec& spec, QueryContext& query) : spec_(spec), query_(query) {}
  ~ReadAhead();
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;

  // For each split in order, before any is taken.
  void addSplit(const TableFile& file, size_t group);
  // Once for each split, from any thread: its group's file, or null if the reader is to open that itself.
  InputFilePtr take(size_t split);

 private:
  struct Group {
    const TableFile* file = nullptr;
    size_t number = 0;
    size_t splitsLeft = 0;
    InputFilePtr input;
    IoTaskPtr hinting;
  };

  void startFrom(size_t first);
  void start(Group& group);

  const ScanSpec& spec_;
  QueryContext& query_;
  std::mutex mutex_;
  std::vector<Group> groups_;
  std::vector<size_t> groupOfSplit_;
};

}  // namespace rubato
