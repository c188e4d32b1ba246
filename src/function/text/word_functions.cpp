// Functions that compare strings, or reduce them to a common form.
#include <utf8proc.h>

#include <numeric>
#include <unordered_map>

#include "function/row_function.h"
#include "function/text/stemmers.h"
#include "function/utf8.h"

namespace rubato {
namespace {

using Text = std::string_view;

bool isAsciiByte(char byte) { return static_cast<uint8_t>(byte) < 0x80; }

// False if the text is not valid UTF-8.
bool decodeAll(Text text, std::u32string& out) {
  out.clear();
  for (size_t i = 0; i < text.size(); i = utf8::next(text, i)) {
    const int32_t codePoint = isAsciiByte(text[i]) ? text[i] : utf8::decode(text, i);
    if (codePoint == utf8::kInvalid) return false;
    out += static_cast<char32_t>(codePoint);
  }
  return true;
}

NoValue failInvalidText(CheckedCall& call) { return call.invalidArgument("Invalid UTF-8 encoding"); }

// Myers' algorithm: a column of the table is two words of its differences, for up to 64 ASCII characters.
int64_t editDistanceOfShort(Text text, Text pattern) {
  std::array<uint64_t, 128> places;
  for (const char c : text) places[c] = 0;
  for (const char c : pattern) places[c] = 0;
  for (size_t i = 0; i < pattern.size(); ++i) places[pattern[i]] |= uint64_t{1} << i;
  const size_t last = pattern.size() - 1;
  uint64_t rises = UINT64_MAX;
  uint64_t falls = 0;
  auto distance = static_cast<int64_t>(pattern.size());
  for (const char c : text) {
    const uint64_t same = (((places[c] & rises) + rises) ^ rises) | places[c] | falls;
    const uint64_t risesAcross = falls | ~(same | rises);
    const uint64_t fallsAcross = rises & same;
    distance += static_cast<int64_t>(risesAcross >> last & 1) - static_cast<int64_t>(fallsAcross >> last & 1);
    rises = fallsAcross << 1 | ~(same | risesAcross << 1 | 1);
    falls = (risesAcross << 1 | 1) & same;
  }
  return distance;
}

int64_t editDistance(std::u32string_view longer, std::u32string_view shorter) {
  std::vector<uint32_t> costs(shorter.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char32_t c : longer) {
    uint32_t diagonal = costs[0]++;
    for (size_t i = 1; i < costs.size(); ++i) {
      const uint32_t cost = std::min({costs[i - 1] + 1, costs[i] + 1, diagonal + (c != shorter[i - 1])});
      diagonal = std::exchange(costs[i], cost);
    }
  }
  return costs.back();
}

int64_t levenshtein(CheckedCall& call, Text a, Text b) {
  constexpr size_t kMaxCells = 1'000'000;
  const size_t aLength = utf8::length(a);
  const size_t bLength = utf8::length(b);
  if (aLength == 0 || bLength == 0) return static_cast<int64_t>(aLength + bLength);
  if (aLength < bLength) std::swap(a, b);
  if (std::max(aLength, bLength) * (std::min(aLength, bLength) - 1) > kMaxCells) {
    return call.invalidArgument("The combined inputs for Levenshtein distance are too large");
  }
  if (b.size() <= 64 && utf8::isAscii(a) && utf8::isAscii(b)) return editDistanceOfShort(a, b);
  std::u32string longer;
  std::u32string shorter;
  if (!decodeAll(a, longer) || !decodeAll(b, shorter)) return failInvalidText(call);
  return editDistance(longer, shorter);
}

int64_t hamming(CheckedCall& call, Text a, Text b) {
  const size_t length = utf8::length(a);
  if (length != utf8::length(b)) {
    return call.invalidArgument("The input strings to hamming_distance function must have the same length");
  }
  int64_t distance = 0;
  if (length == a.size() && length == b.size()) {
    for (size_t i = 0; i < length; ++i) distance += a[i] != b[i];
    return distance;
  }
  for (size_t i = 0, j = 0; i < a.size() && j < b.size(); i = utf8::next(a, i), j = utf8::next(b, j)) {
    distance += utf8::at(a, i) != utf8::at(b, j);
  }
  return distance;
}

// What becomes of each listed character; the first mention counts.
struct Translation {
  static constexpr int32_t kDropped = -2;

  std::array<int32_t, 128> ascii;
  std::unordered_map<int32_t, int32_t> others;

  // From the size of `from` in bytes, then `from`, then `to`.
  static Translation prepare(Text key) {
    size_t size = 0;
    std::memcpy(&size, key.data(), sizeof size);
    const Text from = key.substr(sizeof size, size);
    const Text to = key.substr(sizeof size + size);
    Translation translation;
    for (size_t i = 0, j = 0; i < from.size(); i = utf8::next(from, i), j = utf8::next(to, j)) {
      translation.others.try_emplace(utf8::decode(from, i), j < to.size() ? utf8::decode(to, j) : kDropped);
    }
    for (int32_t c = 0; c < std::ssize(translation.ascii); ++c) translation.ascii[c] = translation.lookUp(c);
    return translation;
  }

  int32_t lookUp(int32_t codePoint) const {
    const auto found = others.find(codePoint);
    return found == others.end() ? codePoint : found->second;
  }
};

Text translate(Call& call, Text text, Text from, Text to) {
  const size_t size = from.size();
  const Translation& translation = call.prepared(
      call.scratch().append(reinterpret_cast<const char*>(&size), sizeof size).append(from).append(to),
      Translation::prepare);
  std::string& out = call.scratch();
  for (size_t i = 0; i < text.size(); i = utf8::next(text, i)) {
    const int32_t mapped =
        isAsciiByte(text[i]) ? translation.ascii[text[i]] : translation.lookUp(utf8::decode(text, i));
    if (mapped >= 0x80) {
      utf8::append(out, mapped);
    } else if (mapped >= 0) {
      out += static_cast<char>(mapped);
    } else if (mapped == utf8::kInvalid) {
      out += utf8::at(text, i);
    }
  }
  return call.copy(out);
}

Text normalize(CheckedCall& call, Text text, Text form) {
  if (form != "NFC" && form != "NFD" && form != "NFKC" && form != "NFKD") {
    return call.invalidArgument("Normalization form must be one of [NFD, NFC, NFKD, NFKC]");
  }
  if (utf8::isAscii(text)) return text;
  const int options = UTF8PROC_STABLE | (form.back() == 'C' ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE) |
                      (form[2] == 'K' ? UTF8PROC_COMPAT : 0);
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                   static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<void, decltype(&std::free)> owner(bytes, std::free);
  if (size < 0) return failInvalidText(call);
  return call.copy({reinterpret_cast<const char*>(bytes), static_cast<size_t>(size)});
}

Text soundex(CheckedCall& call, Text text) {
  // For A to Z. A 0 parts equal digits, and a dash does not.
  constexpr Text kDigits = "0123012-02245501262301-202";
  constexpr size_t kLength = 4;
  std::string& code = call.scratch();
  char previous = 0;
  for (size_t i = 0; i < text.size() && code.size() < kLength; i = utf8::next(text, i)) {
    // In capitals ß is SS, which has the code of one S.
    const int32_t letter = utf8::at(text, i) == "ß" ? 'S' : utf8::toUpper(std::max(utf8::decode(text, i), 0));
    const utf8proc_category_t category = utf8proc_category(letter);
    if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_LO) continue;
    if (letter > 'Z') return call.invalidArgument("The character is not mapped: {}", utf8::at(text, i));
    const char digit = kDigits[letter - 'A'];
    if (code.empty()) {
      code += static_cast<char>(letter);
    } else if (digit > '0' && digit != previous) {
      code += digit;
    }
    if (digit != '-') previous = digit;
  }
  if (!code.empty()) code.resize(kLength, '0');
  return call.copy(code);
}

bool passesLuhn(CheckedCall& call, Text digits) {
  int64_t sum = 0;
  for (size_t i = 0; i < digits.size(); ++i) {
    if (digits[i] < '0' || digits[i] > '9') return call.invalidArgument("Input contains non-digit character");
    const int value = (digits[i] - '0') * ((digits.size() - i) % 2 == 0 ? 2 : 1);
    sum += value / 10 + value % 10;
  }
  return !digits.empty() && sum % 10 == 0;
}

Text stemIn(CheckedCall& call, Text text, Text language) {
  constexpr Text kOtherLanguages[] = {"ca", "da", "de", "es", "eu", "fi", "hu", "hy", "ir",
                                      "it", "lt", "nl", "no", "pt", "ro", "ru", "sv", "tr"};
  if (language != "en" && language != "fr") {
    if (std::ranges::count(kOtherLanguages, language) == 0) {
      return call.invalidArgument("Unknown stemmer language: {}", language);
    }
    return call.fail(ErrorCode::kNotSupported, "word_stem supports only 'en' and 'fr', not '{}'", language);
  }
  std::u32string word;
  if (!decodeAll(text, word)) return failInvalidText(call);
  (language == "en" ? stemEnglish : stemFrench)(word);
  std::string& out = call.scratch();
  for (const char32_t letter : word) utf8::append(out, static_cast<int32_t>(letter));
  return call.copy(out);
}

Text stem(CheckedCall& call, Text text) { return stemIn(call, text, "en"); }

}  // namespace

void registerWordFunctions(FunctionRegistry& registry) {
  registry.scalar(
      "levenshtein_distance",
      {"The fewest insertions, deletions and replacements of characters that turn one string into another.",
       "levenshtein_distance('forte', 'porter')", "2"},
      {{"(varchar, varchar) -> bigint", perRow<levenshtein>}});
  registry.scalar(
      "hamming_distance",
      {"In how many places two strings of one length differ.", "hamming_distance('largo', 'lento')", "3"},
      {{"(varchar, varchar) -> bigint", perRow<hamming>}});
  registry.scalar(
      "translate",
      {"Replaces each character of the second argument by that in its place in the third, or by nothing.",
       "translate('più mosso', 'ùs', 'u')", "piu moo"},
      {{"(varchar, varchar, varchar) -> varchar", perRow<translate>}});
  registry.scalar("normalize",
                  {"In a Unicode normal form: NFC, or the one named by the keyword NFD, NFKC or NFKD.",
                   "length(normalize('più', NFD))", "4"},
                  {{"(varchar, varchar) -> varchar", perRow<normalize>}});
  registry.scalar("soundex", {"The Soundex code of an English name.", "soundex('Purcell')", "P624"},
                  {{"(varchar) -> varchar(4)", perRow<soundex>}});
  registry.scalar("luhn_check",
                  {"Whether digits end in their Luhn check digit.", "luhn_check('1230')", "true"},
                  {{"(varchar) -> boolean", perRow<passesLuhn>}});
  registry.scalar(
      "word_stem",
      {"The Snowball stem of a word in English, or in French with 'fr'.", "word_stem('slowing')", "slow"},
      {{"(varchar(x)) -> varchar(x)", perRow<stem>},
       {"(varchar(x), varchar) -> varchar(x)", perRow<stemIn>}});
}

}  // namespace rubato
