#pragma once

#include <chrono>
#include <mutex>
#include <string>

#include "base/query_context.h"

namespace rubato {

// The line on standard error that a running statement keeps up to date. Any thread may call it.
class ProgressLine {
 public:
  explicit ProgressLine(QueryContext& query) : query_(query) {}

  void draw();
  // Erases the line and draws it no more.
  void hide();
  // "0.52s, 6M rows scanned, 48.2MB read"
  std::string summary() const;

 private:
  QueryContext& query_;
  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  bool drawn_ = false;
  bool hidden_ = false;
};

}  // namespace rubato
