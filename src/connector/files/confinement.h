#pragma once

#include <string>

namespace rubato {

// A folder that paths named by a client may not leave. The default one confines nothing.
class Confinement {
 public:
  Confinement() = default;
  // An empty name confines nothing.
  explicit Confinement(const std::string& folder);

  // What to put before a path, so that a relative one starts at the folder. Refuses any `..`.
  std::string prefixFor(const std::string& path) const;
  // Throws PERMISSION_DENIED if the path leads outside, links followed, whether or not anything is there.
  void check(const std::string& path) const;

 private:
  // Without links, and ending in a slash.
  std::string folder_;
};

}  // namespace rubato
