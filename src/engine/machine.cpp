#include "engine/machine.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace rubato {
namespace {

// Address space only: a page costs memory once it is touched.
constexpr size_t kStackBytes = size_t{128} << 20;

// The folders of this process's control group and of those above it, whose limits all apply.
// `controller` names a version 1 hierarchy; empty is the single one of version 2.
std::vector<std::string> controlGroups(const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const size_t first = line.find(':');
    const size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = "," + line.substr(first + 1, second - first - 1) + ",";
    if (controllers.find("," + controller + ",") == std::string::npos) continue;
    const std::string path = line.substr(second + 1) + "/";
    for (size_t slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
      folders.push_back("/sys/fs/cgroup/" + controller + path.substr(0, slash + 1));
    }
  }
  return folders;
}

// The numbers that a file starts with. No limit is written as "max" or -1, which gives none.
std::vector<int64_t> limitsIn(const std::string& path) {
  std::vector<int64_t> numbers;
  std::ifstream file(path);
  for (int64_t number = 0; file >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

}  // namespace

size_t usableCores() {
  cpu_set_t allowed;
  int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                      : sysconf(_SC_NPROCESSORS_ONLN);
  const auto applyQuota = [&](const std::vector<int64_t>& quota, const std::vector<int64_t>& period) {
    if (!quota.empty() && !period.empty()) cores = std::min(cores, (quota.front() - 1) / period.back() + 1);
  };
  for (const std::string& folder : controlGroups("")) {
    const std::vector<int64_t> quotaAndPeriod = limitsIn(folder + "cpu.max");
    applyQuota(quotaAndPeriod, quotaAndPeriod);
  }
  for (const std::string& folder : controlGroups("cpu")) {
    applyQuota(limitsIn(folder + "cpu.cfs_quota_us"), limitsIn(folder + "cpu.cfs_period_us"));
  }
  return std::max<int64_t>(cores, 1);
}

int64_t usableMemory() {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const auto& [controller, file] : {std::pair{"", "memory.max"}, {"memory", "memory.limit_in_bytes"}}) {
    for (const std::string& folder : controlGroups(controller)) {
      for (const int64_t limit : limitsIn(folder + file)) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

void deepenThreadStacks() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

}  // namespace rubato
