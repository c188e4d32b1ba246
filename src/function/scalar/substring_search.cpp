#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/scalar/substring_search.cpp"
#include "function/scalar/substring_search.h"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rubato::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Bytes = hn::CappedTag<uint8_t, 64>;

// Finds where a needle may start, by the first, middle and last of its first 64 bytes. A test that starts
// within a text or at its end therefore reads less than 128 bytes past it.
class Probe {
 public:
  explicit Probe(std::string_view needle)
      : last_(std::min<size_t>(needle.size(), 64) - 1),
        middle_(last_ / 2),
        bytes_{static_cast<uint8_t>(needle[0]), static_cast<uint8_t>(needle[middle_]),
               static_cast<uint8_t>(needle[last_])} {}

  // Which of the first `starts` places from `text` on, as far as one vector reaches.
  HWY_INLINE auto test(const char* text, size_t starts) const {
    const Bytes d;
    const auto differs = [&](size_t offset, uint8_t byte) HWY_ATTR {
      return hn::Xor(hn::LoadU(d, reinterpret_cast<const uint8_t*>(text) + offset), hn::Set(d, byte));
    };
    const auto difference =
        hn::Or3(differs(0, bytes_[0]), differs(middle_, bytes_[1]), differs(last_, bytes_[2]));
    return hn::And(hn::Eq(difference, hn::Zero(d)), hn::FirstN(d, std::min(starts, hn::Lanes(d))));
  }

 private:
  size_t last_;
  size_t middle_;
  uint8_t bytes_[3];
};

size_t findFrom(std::string_view text, std::string_view needle, size_t from) {
  const Bytes d;
  const Probe probe(needle);
  const size_t end = text.size() - needle.size() + 1;
  const size_t begin = from;
  size_t wasted = 0;
  while (from < end) {
    const intptr_t lane = hn::FindFirstTrue(d, probe.test(text.data() + from, end - from));
    if (lane < 0) {
      from += hn::Lanes(d);
      continue;
    }
    from += lane;
    if (std::memcmp(text.data() + from, needle.data(), needle.size()) == 0) return from;
    ++from;
    // Text that keeps nearly matching would take quadratic time here, and does not in memmem.
    wasted += needle.size();
    if (wasted > 4 * (from - begin + needle.size())) {
      const void* found = memmem(text.data() + from, text.size() - from, needle.data(), needle.size());
      return found ? static_cast<const char*>(found) - text.data() : std::string_view::npos;
    }
  }
  return std::string_view::npos;
}

// Every string gets as many tests as the longest needs, so that the inner loop's branch is predicted.
uint32_t selectProbed(std::span<const StringView> strings, std::string_view needle,
                      uint32_t* HWY_RESTRICT rows) {
  constexpr size_t kMaxReach = 128;
  const Bytes d;
  const Probe probe(needle);
  const auto startsIn = [&](size_t size) { return size + 1 - std::min(size + 1, needle.size()); };
  uint32_t longest = 0;
  for (const StringView& string : strings) longest = std::max(longest, string.size());
  const size_t reach = std::min(startsIn(longest), kMaxReach);

  uint32_t count = 0;
  for (uint32_t row = 0; row < strings.size(); ++row) {
    const char* text = strings[row].data();
    const size_t starts = startsIn(strings[row].size());
    auto found = probe.test(text, starts);
    for (size_t step = hn::Lanes(d); step < reach; step += hn::Lanes(d)) {
      const size_t offset = std::min(step, starts);
      found = hn::Or(found, probe.test(text + offset, starts - offset));
    }
    rows[count] = row;
    count += static_cast<uint32_t>(!hn::AllFalse(d, found)) | static_cast<uint32_t>(starts > kMaxReach);
  }
  return count;
}

}  // namespace rubato::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rubato {

HWY_EXPORT(findFrom);
HWY_EXPORT(selectProbed);

size_t findSubstring(std::string_view padded, std::string_view needle, size_t from) {
  if (from + needle.size() > padded.size()) return std::string_view::npos;
  return needle.empty() ? from : HWY_DYNAMIC_DISPATCH(findFrom)(padded, needle, from);
}

uint32_t selectMayContain(std::span<const StringView> strings, std::string_view needle, uint32_t* rows) {
  return HWY_DYNAMIC_DISPATCH(selectProbed)(strings, needle, rows);
}

}  // namespace rubato
#endif
