// Functions that look for one string in another.
#include <algorithm>

#include "function/row_function.h"
#include "function/scalar/substring_search.h"
#include "function/utf8.h"

namespace rubato {
namespace {

using Text = std::string_view;

constexpr size_t kNotFound = Text::npos;

// Occurrences may overlap. `visit` returns false to stop.
void forEachOccurrence(Text text, Text needle, const auto& visit) {
  size_t at = findSubstring(text, needle);
  while (at != kNotFound && visit(at)) at = findSubstring(text, needle, at + 1);
}

int64_t positionAt(Text text, size_t offset) {
  return offset == kNotFound ? 0 : static_cast<int64_t>(utf8::length(text.substr(0, offset))) + 1;
}

int64_t firstPosition(Text text, Text needle) { return positionAt(text, findSubstring(text, needle)); }

int64_t nthPosition(CheckedCall& call, Text text, Text needle, int64_t instance) {
  if (instance == 0) return call.invalidArgument("'instance' must be a positive or negative number.");
  if (needle.empty()) return 1;
  if (instance < 0) {
    ++instance;
    forEachOccurrence(text, needle, [&](size_t) { return ++instance, true; });
  }
  size_t found = kNotFound;
  forEachOccurrence(text, needle, [&](size_t at) {
    if (instance == 1) found = at;
    return instance-- > 1;
  });
  return positionAt(text, found);
}

bool startsWith(Text text, Text prefix) { return text.starts_with(prefix); }

// Calls `visit` with the texts between separators until it returns false. An empty separator lies between
// any two code points.
void forEachPart(Text text, Text separator, const auto& visit) {
  for (size_t begin = 0; !separator.empty() || begin < text.size();) {
    const size_t end = separator.empty() ? utf8::next(text, begin) : findSubstring(text, separator, begin);
    if (!visit(text.substr(begin, end - begin)) || end == kNotFound) return;
    begin = end + separator.size();
  }
}

Text splitPart(CheckedCall& call, Text text, Text separator, int64_t index) {
  if (index <= 0) return call.invalidArgument("Index must be greater than zero");
  Text last;
  forEachPart(text, separator, [&](Text part) {
    last = part;
    return --index > 0;
  });
  if (index > 0) return call.null();
  return last;
}

Text replaceAll(CheckedCall& call, Text text, Text search, Text replacement) {
  // An empty text is also found at both ends.
  const bool atEnds = search.empty();
  size_t parts = 0;
  forEachPart(text, search, [&](Text) { return ++parts, true; });
  const size_t count = atEnds ? parts + 1 : parts - 1;
  if (count == 0) return text;
  const size_t size = text.size() + count * replacement.size() - count * search.size();
  if (size > Call::kMaxStringBytes)
    return call.invalidArgument("inputs to \"replace\" function are too large");
  char* const bytes = call.strings().allocate(size);
  char* end = atEnds ? std::ranges::copy(replacement, bytes).out : bytes;
  forEachPart(text, search, [&](Text part) {
    end = std::ranges::copy(part, end).out;
    if (--parts > 0 || atEnds) end = std::ranges::copy(replacement, end).out;
    return true;
  });
  return {bytes, size};
}

Text removeAll(CheckedCall& call, Text text, Text search) { return replaceAll(call, text, search, {}); }

}  // namespace

void registerStringSearch(FunctionRegistry& registry) {
  registry.scalar(
      "strpos",
      {"Where a string first occurs, counted from 1, or 0; or its nth occurrence, from the end if "
       "n is negative.",
       "strpos('andante', 'an', 2)", "4"},
      {{"(varchar, varchar) -> bigint", perRow<firstPosition>},
       {"(varchar, varchar, bigint) -> bigint", perRow<nthPosition>}});
  registry.scalar("starts_with",
                  {"Whether a string begins with another.", "starts_with('largo', 'la')", "true"},
                  {{"(varchar, varchar) -> boolean", perRow<startsWith>}});
  registry.scalar(
      "split_part",
      {"The nth field between separators, or NULL if there are fewer.", "split_part('a,b,c', ',', 2)", "b"},
      {{"(varchar(x), varchar, bigint) -> varchar(x)", perRow<splitPart>}});
  registry.scalar(
      "replace",
      {"Replaces or removes every occurrence of a string.", "replace('andante', 'an', '-')", "-d-te"},
      {{"(varchar(x), varchar) -> varchar(x)", perRow<removeAll>},
       {"(varchar(x), varchar, varchar(z)) -> varchar(x + z * (x + 1))", perRow<replaceAll>}});
}

}  // namespace rubato
