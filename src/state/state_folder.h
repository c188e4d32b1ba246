#pragma once

#include <functional>
#include <memory>
#include <string>

#include "state/database.h"

namespace rubato {

// Makes the missing folders that lead to a file, for their owner only. Failures show when it is opened.
void makeFoldersFor(const std::string& path);

// What outlives the process: one SQLite database in a folder, which other processes may use at the same
// time. Nothing in it is needed for an answer, so every failure is swallowed and no caller waits long. A
// thread of its own does all the work, from the first call on. Any thread may call it.
class StateFolder {
 public:
  // A task may run after its caller has given up on it, so it owns all that it uses.
  using Task = std::function<void(state::Database&)>;

  // With an empty path it keeps nothing.
  explicit StateFolder(const std::string& path);
  // Writes what is pending, unless that takes long.
  ~StateFolder();
  StateFolder(const StateFolder&) = delete;
  StateFolder& operator=(const StateFolder&) = delete;

  // Returns whether the task ran to its end: not if the database is absent, unusable or slow.
  bool read(Task task);
  // Runs the task within a second, in one transaction with others; or never, if the database is unusable.
  void write(Task task);

 private:
  class Worker;
  std::shared_ptr<Worker> worker_;
};

}  // namespace rubato
