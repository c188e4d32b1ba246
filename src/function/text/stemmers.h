#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

// The Snowball stemming algorithms, on code points. They expect lower case.
namespace rubato {

void stemEnglish(std::u32string& word);
void stemFrench(std::u32string& word);

// A word, and the tests and edits at its end that the algorithms are made of.
class StemmedWord {
 public:
  using Letters = std::u32string_view;

  StemmedWord(std::u32string& text, Letters vowels) : text_(text), vowels_(vowels) {}

 protected:
  static bool isOneOf(char32_t letter, Letters set) { return set.find(letter) != Letters::npos; }
  bool isVowel(size_t index) const { return index < text_.size() && isOneOf(text_[index], vowels_); }
  bool hasVowelBefore(size_t end) const { return text_.find_first_of(vowels_) < end; }

  // Past the first consonant that follows a vowel from `begin` on.
  size_t regionAfter(size_t begin) const {
    const size_t consonant = text_.find_first_not_of(vowels_, text_.find_first_of(vowels_, begin));
    return consonant == Letters::npos ? text_.size() : consonant + 1;
  }

  // Whether the word ends in the longest of the space-separated suffixes that start at `from` or later.
  // The edits below then apply to that suffix.
  bool find(Letters suffixes, size_t from = 0) {
    start_ = Letters::npos;
    while (!suffixes.empty()) {
      const Letters suffix = suffixes.substr(0, suffixes.find(U' '));
      suffixes.remove_prefix(std::min(suffix.size() + 1, suffixes.size()));
      if (text_.size() >= from + suffix.size() && text_.ends_with(suffix)) {
        start_ = std::min(start_, text_.size() - suffix.size());
      }
    }
    return start_ != Letters::npos;
  }

  // The same among several lists; returns the list that has it, or the number of lists.
  size_t findAmong(std::span<const Letters> lists, size_t from = 0) {
    size_t best = lists.size();
    size_t start = Letters::npos;
    for (size_t i = 0; i < lists.size(); ++i) {
      if (!find(lists[i], from) || start_ >= start) continue;
      best = i;
      start = start_;
    }
    start_ = start;
    return best;
  }

  size_t start() const { return start_; }
  bool follows(Letters letters) const { return start_ > 0 && isOneOf(text_[start_ - 1], letters); }
  // Replaces the suffix if it starts at `region` or later.
  bool replace(size_t region, Letters with = {}) {
    if (start_ < region) return false;
    text_.replace(start_, Letters::npos, with);
    return true;
  }

  std::u32string& text_;

 private:
  Letters vowels_;
  size_t start_ = 0;
};

}  // namespace rubato
