#include "cli/progress_line.h"

#include <fmt/format.h>
#include <unistd.h>

#include <utility>

#include "cli/file_io.h"

namespace rubato {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

// 999, 1.5K, 20.0M
std::string abbreviated(double amount, double step) {
  if (amount < step) return fmt::format("{:.0f}", amount);
  const char* prefix = "KMGTP";
  amount /= step;
  for (; amount >= step && prefix[1] != '\0'; ++prefix) amount /= step;
  return fmt::format("{:.1f}{}", amount, *prefix);
}

}  // namespace

void ProgressLine::draw() {
  const std::scoped_lock lock(mutex_);
  const size_t width = terminalWidth(STDERR_FILENO);
  if (hidden_ || width == 0) return;
  const QueryProgress& progress = query_.progress();
  const std::string line =
      fmt::format("Running: {}, {}/{} splits, {}B in memory", summary(), progress.completedSplits.load(),
                  progress.totalSplits.load(), abbreviated(query_.memory()->used(), 1024));
  writeStandardError(fmt::format("{}{}", kEraseLine, line.substr(0, width - 1)));
  drawn_ = true;
}

void ProgressLine::hide() {
  const std::scoped_lock lock(mutex_);
  hidden_ = true;
  if (std::exchange(drawn_, false)) writeStandardError(kEraseLine);
}

std::string ProgressLine::summary() const {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - started_;
  return fmt::format("{:.2f}s, {} rows scanned, {}B read", elapsed.count(),
                     abbreviated(query_.progress().scannedRows, 1000),
                     abbreviated(query_.progress().readBytes, 1024));
}

}  // namespace rubato
