#include "catalog/access/name_pattern.h"

#include <mutex>

#include "function/regexp/regexp.h"

namespace rubato {
namespace {

// Regexp may read as far past a text as it may past a vector's strings.
constexpr size_t kPadding = 128;

}  // namespace

struct NamePattern::Compiled {
  explicit Compiled(const std::string& text) : regexp("\\A(?:" + text + ")\\z") {}

  std::mutex mutex;
  Regexp regexp;
};

NamePattern::NamePattern(std::string text) : given_(true), text_(std::move(text)) {
  if (text_.find_first_of("\\^$.|?*+()[]{}") == std::string::npos) return;
  // Alone first, as "a)|(b" would be valid between the brackets.
  const Regexp alone(text_);
  compiled_ = std::make_shared<Compiled>(text_);
}

bool NamePattern::matches(std::string_view name) const {
  // Unlike Java's, this ".*" takes line breaks too, so that no name slips past a rule meant for all.
  if (matchesAll()) return true;
  if (!compiled_) return name == text_;
  std::string padded(name);
  padded.append(kPadding, '\0');
  const std::scoped_lock lock(compiled_->mutex);
  return compiled_->regexp.find({padded.data(), name.size()});
}

}  // namespace rubato
