#include "function/regexp/regexp_properties.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace rubato {
namespace {

struct Property {
  std::string_view name;
  std::string_view members;
};

// The names that PCRE2 lacks or reads otherwise. It knows categories, scripts and binary properties.
constexpr Property kProperties[] = {
    {"alnum", R"(\p{Alphabetic}\p{Nd})"},
    {"alpha", R"(\p{Alphabetic})"},
    {"ascii", R"(\x{0}-\x{7f})"},
    {"assigned", R"(\P{Cn})"},
    {"blank", R"(\t\p{Zs})"},
    {"cntrl", R"(\p{Cc})"},
    {"control", R"(\p{Cc})"},
    {"digit", R"(\p{Nd})"},
    {"graph", R"([^\p{White_Space}\p{Cc}\p{Cn}])"},
    {"letter", R"(\p{L})"},
    {"lower", R"(\p{Lowercase})"},
    {"print", R"([^\p{Zl}\p{Zp}\p{Cc}\p{Cn}])"},
    {"punct", R"(\p{P})"},
    {"punctuation", R"(\p{P})"},
    {"space", R"(\p{White_Space})"},
    {"upper", R"(\p{Uppercase})"},
    {"word", R"(\p{Alphabetic}\p{M}\p{Nd}\p{Pc})"},
    {"xdigit", "0-9a-fA-F"},
    {"javadigit", R"(\p{Nd})"},
    {"javaletter", R"(\p{L})"},
    {"javaletterordigit", R"(\p{L}\p{Nd})"},
    {"javalowercase", R"(\p{Lowercase})"},
    {"javaspacechar", R"(\p{Z})"},
    {"javauppercase", R"(\p{Uppercase})"},
    {"javawhitespace", R"(\t-\r\x{1c}-\x{1f}[\p{Z}&&[^\x{a0}\x{2007}\x{202f}]])"},
    {"inarabic", R"(\x{600}-\x{6ff})"},
    {"inbasiclatin", R"(\x{0}-\x{7f})"},
    {"incjkunifiedideographs", R"(\x{4e00}-\x{9fff})"},
    {"incombiningdiacriticalmarks", R"(\x{300}-\x{36f})"},
    {"incyrillic", R"(\x{400}-\x{4ff})"},
    {"indevanagari", R"(\x{900}-\x{97f})"},
    {"inemoticons", R"(\x{1f600}-\x{1f64f})"},
    {"ingreek", R"(\x{370}-\x{3ff})"},
    {"inhangulsyllables", R"(\x{ac00}-\x{d7af})"},
    {"inhebrew", R"(\x{590}-\x{5ff})"},
    {"inhiragana", R"(\x{3040}-\x{309f})"},
    {"inkatakana", R"(\x{30a0}-\x{30ff})"},
    {"inlatin1supplement", R"(\x{80}-\x{ff})"},
    {"inthai", R"(\x{e00}-\x{e7f})"},
};

}  // namespace

std::string regexpPropertyClass(std::string_view name) {
  const std::string lower = asciiLower(name);
  if (lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) return {};
  const auto* found = std::ranges::find(kProperties, lower, &Property::name);
  return found != std::end(kProperties) ? std::string(found->members) : fmt::format("\\p{{{}}}", name);
}

}  // namespace rubato
