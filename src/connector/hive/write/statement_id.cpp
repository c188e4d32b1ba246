#include "connector/hive/write/statement_id.h"

#include <fmt/format.h>
#include <sys/random.h>

#include <charconv>

#include "base/error.h"
#include "storage/file_system.h"

namespace rubato::hive {
namespace {

constexpr size_t kTimeDigits = 12;
constexpr size_t kIdDigits = 32;
constexpr std::string_view kFileMark = "rubato-";

std::chrono::milliseconds now() {
  using namespace std::chrono;
  return duration_cast<milliseconds>(system_clock::now().time_since_epoch());
}

}  // namespace

std::string newStatementId() {
  uint64_t random[2] = {};
  invariant(getrandom(random, sizeof random, 0) == sizeof random, "the system gives random bytes");
  return fmt::format("{:012x}{:016x}{:04x}", now().count(), random[0], random[1] & 0xFFFF);
}

bool isStatementId(std::string_view text) {
  return text.size() == kIdDigits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::chrono::milliseconds ageOfStatement(std::string_view id) {
  int64_t start = 0;
  const std::string_view digits = id.substr(0, kTimeDigits);
  std::from_chars(digits.data(), digits.data() + digits.size(), start, 16);
  return now() - std::chrono::milliseconds(start);
}

std::string dataFileName(std::string_view id, uint32_t number, std::optional<uint32_t> bucket,
                         std::string_view extension) {
  return fmt::format("{}{}{}-{:05}.{}", bucket ? fmt::format("{:06}_0_", *bucket) : "", kFileMark, id, number,
                     extension);
}

std::string_view statementOfFile(std::string_view path) {
  const std::string_view name = baseName(path);
  const size_t mark = name.find(kFileMark);
  if (mark == std::string_view::npos) return {};
  const std::string_view id = name.substr(mark + kFileMark.size(), kIdDigits);
  return isStatementId(id) ? id : std::string_view();
}

}  // namespace rubato::hive
