#include "base/text.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace rubato {
namespace {

// Insertions, deletions, replacements and swaps of neighbours each count as one edit.
size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
    older.swap(previous);
    previous.swap(row);
  }
  return previous.back();
}

std::string shiftLetters(std::string_view text, char from, char to) {
  std::string result(text);
  for (char& c : result) {
    if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
  }
  return result;
}

}  // namespace

std::string asciiLower(std::string_view text) { return shiftLetters(text, 'A', 'a'); }
std::string asciiUpper(std::string_view text) { return shiftLetters(text, 'a', 'A'); }

std::string didYouMean(std::string_view name, std::span<const std::string> candidates) {
  constexpr size_t kLongestName = 128;
  if (name.size() > kLongestName) return "";
  const std::string wanted = asciiLower(name);
  const std::string* nearest = nullptr;
  size_t fewestEdits = std::clamp<size_t>((name.size() + 1) / 3, 1, 4) + 1;
  for (const std::string& candidate : candidates) {
    if (candidate == name || candidate.size() > kLongestName) continue;
    const size_t edits = editDistance(wanted, asciiLower(candidate));
    if (edits < fewestEdits && edits < std::max(name.size(), candidate.size())) {
      fewestEdits = edits;
      nearest = &candidate;
    }
  }
  return nearest ? ". Did you mean '" + *nearest + "'?" : "";
}

}  // namespace rubato
