#include "function/regexp/regexp_syntax.h"

#include <charconv>
#include <optional>
#include <vector>

#include "base/error.h"
#include "function/regexp/regexp_properties.h"
#include "function/utf8.h"

namespace rubato {
namespace {

constexpr size_t kNone = std::string::npos;
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kNothing = R"([^\x{0}-\x{10ffff}])";
constexpr int32_t kMaxClassDepth = 10;

[[noreturn]] void refuse(std::string_view why) { fail(ErrorCode::kInvalidFunctionArgument, "{}", why); }

bool isOneOf(char byte, std::string_view bytes) { return bytes.find(byte) != kNone; }

std::string literal(int32_t codePoint) {
  return utf8::isValidCodePoint(codePoint) ? fmt::format("\\x{{{:x}}}", codePoint) : std::string(kNothing);
}

class Translator {
 public:
  explicit Translator(std::string_view pattern) : rest_(pattern) {}

  std::string run() {
    while (!rest_.empty()) item();
    closeOptionGroups();
    if (!groups_.empty()) refuse("end pattern with unmatched parenthesis");
    return std::move(out_);
  }

 private:
  struct Group {
    size_t start;
    bool extendedOutside;
    // Options such as (?i) make a group that lasts to the end of the enclosing one, across alternatives.
    bool implicit;
  };

  bool take(std::string_view text) {
    const bool found = rest_.starts_with(text);
    if (found) rest_.remove_prefix(text.size());
    return found;
  }
  std::string_view takeBytes(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  // The text up to the closing byte, which is dropped.
  std::string_view takeUntil(char closing, std::string_view complaint) {
    const size_t size = rest_.find(closing);
    if (size == kNone) refuse(complaint);
    return takeBytes(size + 1).substr(0, size);
  }
  int32_t takeCharacter() {
    if (rest_.empty()) refuse("end pattern at escape");
    const int32_t codePoint = utf8::decode(takeBytes(utf8::next(rest_, 0)), 0);
    if (codePoint == utf8::kInvalid) refuse("the pattern is not valid UTF-8");
    return codePoint;
  }
  std::optional<int32_t> takeNumber(size_t mostDigits, int base) {
    uint32_t number = 0;
    const std::string_view digits = rest_.substr(0, mostDigits);
    const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
    if (parsed.ec != std::errc()) return std::nullopt;
    rest_.remove_prefix(parsed.ptr - digits.data());
    return number;
  }

  void atom(std::string_view text) {
    atomStart_ = out_.size();
    needsGroup_ = false;
    out_ += text;
  }
  void anchor(std::string_view text) {
    atom(text);
    needsGroup_ = true;
  }

  void item() {
    if (extended_ && isOneOf(rest_[0], " \t\n\r\f")) {
      takeBytes(1);
    } else if (extended_ && take("#")) {
      takeBytes(rest_.find('\n'));
    } else if (take("(?#")) {
      takeUntil(')', "end pattern in group");
    } else if (take("(")) {
      openGroup();
    } else if (take(")")) {
      closeOptionGroups();
      closeGroup();
    } else if (take("|")) {
      out_ += '|';
      atomStart_ = kNone;
    } else if (take("[")) {
      atom(characterClass(1));
    } else if (take("\\")) {
      escape();
    } else if (take(".")) {
      atom(".");
    } else if (isOneOf(rest_[0], "^$")) {
      anchor(takeBytes(1));
    } else if (const size_t size = quantifierSize()) {
      quantify(size);
    } else {
      atom(literal(takeCharacter()));
    }
  }

  // Zero if none follows. A brace that starts no {n}, {n,} or {n,m} is an ordinary character.
  size_t quantifierSize() const {
    if (rest_[0] != '{') return isOneOf(rest_[0], "*+?");
    size_t end = rest_.find_first_not_of(kDigits, 1);
    if (end == 1 || end == kNone) return 0;
    if (rest_[end] == ',') end = rest_.find_first_not_of(kDigits, end + 1);
    return end != kNone && rest_[end] == '}' ? end + 1 : 0;
  }

  // Unlike PCRE2, Joni repeats anchors and repetitions.
  void quantify(size_t size) {
    if (atomStart_ == kNone) refuse("target of repeat operator is not specified");
    if (needsGroup_) out_.insert(atomStart_, "(?:") += ')';
    out_ += takeBytes(size + (size < rest_.size() && isOneOf(rest_[size], "?+")));
    needsGroup_ = true;
  }

  void openGroup() {
    groups_.push_back({out_.size(), extended_, false});
    atomStart_ = kNone;
    if (!take("?")) {
      out_ += '(';
      ++captures_;
      return;
    }
    out_ += "(?";
    for (const std::string_view kind : {":", "=", "!", ">", "<=", "<!"}) {
      if (!take(kind)) continue;
      out_ += kind;
      return;
    }
    if (!take("<")) return options();
    out_ += '<' + groupName();
    ++captures_;
  }

  // With its closing bracket.
  std::string groupName() { return std::string(takeUntil('>', "invalid group name")) + '>'; }

  void options() {
    std::string on;
    std::string off;
    bool negated = false;
    for (; !rest_.empty() && isOneOf(rest_[0], "imsx-"); takeBytes(1)) {
      if (rest_[0] == '-') {
        negated = true;
      } else if (rest_[0] == 'x') {
        extended_ = !negated;
      } else {
        (negated ? off : on) += rest_[0];
      }
    }
    groups_.back().implicit = take(")");
    if (!groups_.back().implicit && !take(":")) refuse("undefined group option");
    out_ += on + (off.empty() ? "" : "-") + off + ':';
  }

  void closeGroup() {
    if (groups_.empty()) refuse("unmatched close parenthesis");
    out_ += ')';
    atomStart_ = groups_.back().start;
    needsGroup_ = false;
    extended_ = groups_.back().extendedOutside;
    groups_.pop_back();
  }
  void closeOptionGroups() {
    while (!groups_.empty() && groups_.back().implicit) closeGroup();
  }

  void escape() {
    if (take("Q")) {
      while (!rest_.empty() && !take("\\E")) atom(literal(takeCharacter()));
    } else if (!rest_.empty() && isOneOf(rest_[0], "bB")) {
      // Words are of any script here, though \w is not.
      atom(fmt::format("(?-aW:\\{})", takeBytes(1)));
    } else if (!rest_.empty() && isOneOf(rest_[0], "AZzG")) {
      anchor(fmt::format("\\{}", takeBytes(1)));
    } else if (take("k<")) {
      atom("\\k<" + groupName());
    } else if (const std::optional<int32_t> group = backReference()) {
      atom(fmt::format("\\g{{{}}}", *group));
    } else if (const std::string set = escapedSet(); !set.empty()) {
      atom(set.starts_with('[') ? "(?-i:" + set + ')' : set);
    } else {
      atom(literal(escapedCharacter()));
    }
  }

  // Several digits that number no group are an octal character.
  std::optional<int32_t> backReference() {
    const std::string_view before = rest_;
    const std::optional<int32_t> number = rest_.starts_with('0') ? std::nullopt : takeNumber(9, 10);
    if (number && *number <= std::max(captures_, 9)) return number;
    rest_ = before;
    return std::nullopt;
  }

  // After a backslash: \d, \p{L} and their like, or else nothing.
  std::string escapedSet() {
    if (!rest_.empty() && isOneOf(rest_[0], "dDsSwW")) return fmt::format("\\{}", takeBytes(1));
    const bool negated = take("P");
    if (!negated && !take("p")) return {};
    return property(take("{") ? takeUntil('}', "invalid character property name") : takeBytes(1), negated);
  }

  static std::string property(std::string_view name, bool negated) {
    const std::string members = regexpPropertyClass(name);
    if (members.empty()) refuse(fmt::format("invalid character property name <{}>", name));
    return (negated ? "[^" : "[") + members + ']';
  }

  // After a backslash. A letter without a meaning stands for itself.
  int32_t escapedCharacter() {
    if (const std::optional<int32_t> octal = takeNumber(3, 8)) return *octal;
    const int32_t letter = takeCharacter();
    if (letter == 'c') return takeCharacter() & 0x1F;
    if (letter == 'u') return takeNumber(4, 16).value_or(letter);
    if (letter == 'x') return hexCharacter();
    const size_t control =
        letter < 0x80 ? std::string_view("tnrfvae").find(static_cast<char>(letter)) : kNone;
    return control == kNone ? letter : "\t\n\r\f\v\a\x1B"[control];
  }

  // \xHH is a byte, so a character beyond ASCII takes several.
  int32_t hexCharacter() {
    if (take("{")) {
      const std::optional<int32_t> codePoint = takeNumber(8, 16);
      if (!codePoint || !take("}")) refuse("invalid code point value");
      return *codePoint;
    }
    const int32_t first = takeNumber(2, 16).value_or('x');
    std::string bytes(1, static_cast<char>(first));
    while (first >= 0xC2 && utf8::decode(bytes, 0) == utf8::kInvalid && bytes.size() < 4 && take("\\x")) {
      bytes += static_cast<char>(takeNumber(2, 16).value_or(0));
    }
    return bytes.size() > 1 ? utf8::decode(bytes, 0) : first;
  }

  // After the opening bracket.
  std::string characterClass(int32_t depth) {
    if (depth > kMaxClassDepth) refuse("character classes are nested too deeply");
    std::string out = take("^") ? "[^" : "[";
    std::string operand = take("]") ? literal(']') : "";
    // The character that a hyphen would start a range from.
    int32_t previous = utf8::kInvalid;
    for (;;) {
      if (rest_.empty()) refuse("premature end of char-class");
      if (const bool ends = take("]"); ends || take("&&")) {
        out += operand.empty() ? kNothing : operand;
        if (ends) return out + ']';
        out += "&&";
        operand.clear();
        previous = utf8::kInvalid;
      } else if (const std::string set = setInClass(depth); !set.empty()) {
        operand += set;
        previous = utf8::kInvalid;
      } else if (previous != utf8::kInvalid && takeInnerHyphen()) {
        if (!setInClass(depth).empty()) refuse("char-class value at end of range");
        operand += range(std::exchange(previous, utf8::kInvalid), characterInClass());
        // Joni loses a hyphen here: [0-9-_] does not match one.
        takeInnerHyphen();
      } else {
        previous = characterInClass();
        if (utf8::isValidCodePoint(previous)) operand += literal(previous);
      }
    }
  }

  bool takeInnerHyphen() { return !rest_.starts_with("-]") && !rest_.starts_with("-&&") && take("-"); }

  // Surrogates, which PCRE2 refuses as the end of a range, are in no text.
  static std::string range(int32_t first, int32_t last) {
    if (last < first) refuse("empty range in char class");
    if (!utf8::isValidCodePoint(first)) first = 0xE000;
    if (!utf8::isValidCodePoint(last)) last = last > 0x10FFFF ? 0x10FFFF : 0xD7FF;
    return first <= last ? literal(first) + '-' + literal(last) : "";
  }

  std::string setInClass(int32_t depth) {
    if (const size_t end = rest_.starts_with("[:") ? rest_.find(']') : kNone;
        end != kNone && end > 3 && rest_[end - 1] == ':') {
      const std::string_view name = takeBytes(end + 1).substr(2, end - 3);
      return property(name.substr(name.starts_with('^')), name.starts_with('^'));
    }
    if (take("[")) return characterClass(depth + 1);
    if (rest_.size() < 2 || !isOneOf(rest_[1], "dDsSwWpP") || !take("\\")) return {};
    return escapedSet();
  }

  int32_t characterInClass() {
    if (take("\\b")) return '\b';
    return take("\\") ? escapedCharacter() : takeCharacter();
  }

  std::string_view rest_;
  std::string out_;
  std::vector<Group> groups_;
  // Where, in the output, the thing that a quantifier would repeat starts.
  size_t atomStart_ = kNone;
  bool needsGroup_ = false;
  bool extended_ = false;
  int32_t captures_ = 0;
};

}  // namespace

std::string translateRegexp(std::string_view pattern) {
  if (pattern.size() > kMaxRegexpBytes)
    refuse(fmt::format("the pattern is longer than {} bytes", kMaxRegexpBytes));
  return Translator(pattern).run();
}

}  // namespace rubato
