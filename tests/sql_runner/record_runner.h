#pragma once

#include <string>
#include <vector>

#include "engine/engine.h"
#include "test_file.h"

namespace rubato {

// Why a record fails.
struct Mismatch {
  std::string text;
};

// Runs the records of one file, in one session of a fresh engine.
class RecordRunner {
 public:
  // With `update`, an expected part that differs is replaced and is no failure.
  explicit RecordRunner(bool update);

  // Throws Mismatch, or the statement's unexpected Error.
  void check(Record& record);

 private:
  // The words of a heading after the first.
  using Words = std::vector<std::string_view>;

  void checkQuery(Record& record, const std::string& sql, const Words& words);
  void checkError(Record& record, const std::string& sql, const Words& words);
  void checkPlan(Record& record, const std::string& sql, const Words& words);
  void start(std::shared_ptr<AccessControl> accessControl);
  void setAccessFile(const std::string& name, const std::string& text);
  void reject(Record& record, Lines actual) const;

  bool update_;
  // The texts of the records `rules` and `groups`.
  std::map<std::string, std::string> accessFiles_;
  std::optional<Engine> engine_;
  Session session_;
};

}  // namespace rubato
