// sql_test [--update] [FILE or FOLDER]...: runs SQL text tests, by default all of tests/sql.
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <future>

#include "engine/machine.h"
#include "record_runner.h"

namespace rubato {
namespace {

namespace fs = std::filesystem;

struct Totals {
  int passed = 0;
  int failed = 0;
};

std::vector<fs::path> testFilesIn(const fs::path& path) {
  if (!fs::is_directory(path)) return {path};
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    if (entry.path().extension() == ".test") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

// Empty if it passes.
std::string failureOf(Record& record, RecordRunner& runner) {
  try {
    runner.check(record);
    return "";
  } catch (const Mismatch& mismatch) {
    return mismatch.text;
  } catch (const Error& error) {
    return fmt::format("{}: {}", errorName(error.code()), error.what());
  }
}

void runFile(const fs::path& path, bool update, Totals& totals) {
  std::ifstream input(path);
  if (!input) throw std::runtime_error("cannot read " + path.string());
  const std::string text(std::istreambuf_iterator<char>(input), {});
  std::vector<Record> records = parseRecords(text);
  RecordRunner runner(update);
  for (Record& record : records) {
    if (record.heading.empty()) continue;
    const std::string failure = failureOf(record, runner);
    ++(failure.empty() ? totals.passed : totals.failed);
    if (failure.empty()) continue;
    fmt::print("{}:{}: {}\n  {}\n    {}\n\n", path.string(), record.lineNumber, failure, record.heading,
               fmt::join(record.sql, "\n    "));
    std::fflush(stdout);
  }
  if (const std::string updated = formatRecords(records); update && updated != text) {
    if (!(std::ofstream(path) << updated << std::flush))
      throw std::runtime_error("cannot write " + path.string());
    fmt::print("updated {}\n", path.string());
  }
}

bool runAll(std::vector<std::string> arguments) {
  const bool update = std::erase(arguments, "--update") > 0;
  if (arguments.empty()) arguments.emplace_back("tests/sql");
  Totals totals;
  for (const std::string& argument : arguments) {
    for (const fs::path& file : testFilesIn(argument)) runFile(file, update, totals);
  }
  fmt::print("{} passed, {} failed\n", totals.passed, totals.failed);
  return totals.passed > 0 && totals.failed == 0;
}

}  // namespace
}  // namespace rubato

int main(int argc, char** argv) {
  rubato::deepenThreadStacks();
  try {
    return std::async(std::launch::async, rubato::runAll, std::vector<std::string>(argv + 1, argv + argc))
                   .get()
               ? 0
               : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "sql_test: {}\n", error.what());
    return 2;
  }
}
