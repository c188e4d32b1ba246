#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace rubato {

// A regular expression that has to match all of a name. Any thread may use it.
class NamePattern {
 public:
  // A pattern that a rule leaves out. It matches everything.
  NamePattern() = default;
  // Throws INVALID_FUNCTION_ARGUMENT.
  explicit NamePattern(std::string text);

  bool isGiven() const { return given_; }
  // As far as its text shows.
  bool matchesAll() const { return !given_ || text_ == ".*"; }
  // Throws if the search takes too long, so that no rule is passed over.
  bool matches(std::string_view name) const;

 private:
  struct Compiled;

  bool given_ = false;
  std::string text_;
  // Null if the text stands for itself.
  std::shared_ptr<Compiled> compiled_;
};

}  // namespace rubato
