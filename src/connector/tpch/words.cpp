#include "connector/tpch/words.h"

#include <algorithm>
#include <charconv>

namespace rubato::tpch {

Words words(std::string_view list) {
  constexpr std::string_view kSeparator = ", ";
  Words result;
  for (size_t begin = 0; begin < list.size();) {
    const size_t end = std::min(list.find(kSeparator, begin), list.size());
    const std::string_view entry = list.substr(begin, end - begin);
    const size_t star = entry.find('*');
    size_t weight = 1;
    if (star != std::string_view::npos) std::from_chars(&entry[star + 1], list.data() + end, weight);
    result.insert(result.end(), weight, std::string(entry.substr(0, star)));
    begin = end + kSeparator.size();
  }
  return result;
}

Words combine(const Words& heads, std::string_view separator, const Words& tails) {
  Words result;
  for (const std::string& head : heads) {
    for (const std::string& tail : tails) result.push_back(std::string(head).append(separator).append(tail));
  }
  return result;
}

}  // namespace rubato::tpch
