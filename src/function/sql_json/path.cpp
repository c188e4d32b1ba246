#include "function/sql_json/path.h"

#include <algorithm>

#include "type/value_text.h"

namespace rubato::json {
namespace {

template <typename T>
using Spelled = std::pair<std::string_view, T>;

constexpr Spelled<PathKind> kComparisons[] = {
    {"==", PathKind::kEqual},       {"<>", PathKind::kNotEqual},       {"!=", PathKind::kNotEqual},
    {"<=", PathKind::kLessOrEqual}, {">=", PathKind::kGreaterOrEqual}, {"<", PathKind::kLess},
    {">", PathKind::kGreater}};
constexpr Spelled<PathKind> kMethods[] = {{"type", PathKind::kType},         {"size", PathKind::kSize},
                                          {"keyvalue", PathKind::kKeyValue}, {"double", PathKind::kDouble},
                                          {"abs", PathKind::kAbs},           {"ceiling", PathKind::kCeiling},
                                          {"floor", PathKind::kFloor}};
constexpr Spelled<Operator> kSums[] = {{"+", Operator::kAdd}, {"-", Operator::kSubtract}};
constexpr Spelled<Operator> kProducts[] = {
    {"*", Operator::kMultiply}, {"/", Operator::kDivide}, {"%", Operator::kModulus}};

bool isDigit(char byte) { return byte >= '0' && byte <= '9'; }
bool isWordByte(char byte) {
  return isDigit(byte) || byte == '_' || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

void checkDepth(uint32_t depth) {
  if (depth > kMaxPathDepth)
    fail(ErrorCode::kInvalidPath, "The JSON path is nested more than {} levels deep", kMaxPathDepth);
}

// Predicates and values share one grammar, so that a parenthesis needs no look-ahead; each operator then
// checks which it was given.
class PathParser {
 public:
  PathParser(std::string_view text, std::span<const PathVariable> variables)
      : rest_(text), variables_(variables) {}

  Path run() {
    const bool lax = takeWord("lax");
    if (!lax && !takeWord("strict")) expected("'lax' or 'strict'");
    PathNodePtr root = sum();
    skipBlanks();
    if (!rest_.empty() || root->isPredicate()) expected("an accessor or an arithmetic operator");
    return {lax, std::move(root)};
  }

 private:
  [[noreturn]] void expected(std::string_view what) const {
    fail(ErrorCode::kSyntaxError, "JSON path: expected {} at {}", what,
         rest_.empty() ? "the end" : fmt::format("'{:.20}'", rest_));
  }

  void skipBlanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }
  bool take(std::string_view symbol) {
    skipBlanks();
    const bool found = rest_.starts_with(symbol);
    if (found) rest_.remove_prefix(symbol.size());
    return found;
  }
  void expect(std::string_view symbol) {
    if (!take(symbol)) expected(fmt::format("'{}'", symbol));
  }
  template <typename T>
  std::optional<T> takeOneOf(std::span<const Spelled<T>> choices) {
    for (const auto& [symbol, meaning] : choices) {
      if (take(symbol)) return meaning;
    }
    return std::nullopt;
  }
  // Empty if none follows.
  std::string_view nextWord() {
    skipBlanks();
    if (rest_.empty() || isDigit(rest_[0])) return {};
    return {rest_.begin(), std::ranges::find_if_not(rest_, isWordByte)};
  }
  bool takeWord(std::string_view word) { return nextWord() == word && take(word); }

  PathNodePtr make(PathNode node) const {
    const bool joinsPredicates = node.kind >= PathKind::kIsUnknown;
    const bool needsNumbers = node.kind >= PathKind::kAbs && node.kind <= PathKind::kArithmetic;
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const PathNode& operand = *node.operands[i];
      const bool needsPredicate = joinsPredicates || (node.kind == PathKind::kFilter && i == 1);
      if (operand.isPredicate() != needsPredicate)
        expected(needsPredicate ? "a comparison" : "a value, not a predicate,");
      if (needsNumbers && !operand.literal.isNull() && !operand.literal.type().isNumeric()) {
        fail(ErrorCode::kInvalidPath, "JSON path: cannot compute with a {}", operand.literal.type());
      }
      node.height = std::max(node.height, operand.height + 1);
    }
    checkDepth(node.height);
    return std::make_shared<PathNode>(std::move(node));
  }
  PathNodePtr literal(Value value) const {
    return make({.kind = PathKind::kLiteral, .literal = std::move(value)});
  }

  // A chain is flat, however long.
  PathNodePtr chain(PathKind kind, std::string_view symbol, PathNodePtr (PathParser::*operand)()) {
    std::vector operands{(this->*operand)()};
    while (take(symbol)) operands.push_back((this->*operand)());
    return operands.size() == 1 ? operands[0] : make({kind, std::move(operands)});
  }
  PathNodePtr disjunction() { return chain(PathKind::kOr, "||", &PathParser::conjunction); }
  PathNodePtr conjunction() { return chain(PathKind::kAnd, "&&", &PathParser::comparison); }

  PathNodePtr comparison() {
    if (take("!")) return make({PathKind::kNot, {signedValue()}});
    PathNodePtr left = sum();
    if (const auto kind = takeOneOf<PathKind>(kComparisons)) return make({*kind, {left, sum()}});
    if (takeWord("like_regex"))
      fail(ErrorCode::kNotSupported, "like_regex predicate in JSON path is not yet supported");
    if (!takeWord("starts")) return left;
    if (!takeWord("with")) expected("'with'");
    return make({PathKind::kStartsWith, {left, signedValue()}});
  }

  PathNodePtr arithmetic(std::span<const Spelled<Operator>> operators, PathNodePtr (PathParser::*operand)()) {
    PathNodePtr left = (this->*operand)();
    while (const auto op = takeOneOf(operators)) {
      left = make({.kind = PathKind::kArithmetic, .operands = {left, (this->*operand)()}, .op = *op});
    }
    return left;
  }
  PathNodePtr sum() { return arithmetic(kSums, &PathParser::product); }
  PathNodePtr product() { return arithmetic(kProducts, &PathParser::signedValue); }

  // Every recursion passes through here.
  PathNodePtr signedValue() {
    checkDepth(++depth_);
    PathNodePtr value = take("+")   ? make({PathKind::kPlus, {signedValue()}})
                        : take("-") ? make({PathKind::kMinus, {signedValue()}})
                                    : accessors(primary());
    --depth_;
    return value;
  }

  PathNodePtr accessors(PathNodePtr base) {
    while (true) {
      if (take("..")) {
        base = make({PathKind::kDescendant, {base}, key()});
      } else if (take(".")) {
        base = take("*") ? make({PathKind::kMembers, {base}}) : memberOrMethod(base);
      } else if (take("[")) {
        base = subscripts(base);
      } else if (take("?")) {
        base = make({PathKind::kFilter, {base, parenthesized()}});
      } else {
        return base;
      }
    }
  }

  PathNodePtr parenthesized() {
    expect("(");
    PathNodePtr inner = disjunction();
    expect(")");
    return inner;
  }

  std::string key() { return take("\"") ? quoted() : name(); }
  std::string name() {
    const std::string_view word = nextWord();
    if (word.empty()) expected("a name");
    take(word);
    return std::string(word);
  }
  // After the opening quote. Two quotes stand for one.
  std::string quoted() {
    for (std::string text;; text += '"', rest_.remove_prefix(1)) {
      const size_t end = rest_.find('"');
      if (end == std::string_view::npos) expected("a closing quote");
      text += rest_.substr(0, end);
      rest_.remove_prefix(end + 1);
      if (!rest_.starts_with('"')) return text;
    }
  }

  PathNodePtr memberOrMethod(const PathNodePtr& base) {
    std::string word = key();
    if (!take("(")) return make({PathKind::kMember, {base}, std::move(word)});
    if (word == "datetime")
      fail(ErrorCode::kNotSupported, "datetime method in JSON path is not yet supported");
    const auto* method = std::ranges::find(kMethods, word, &Spelled<PathKind>::first);
    if (method == std::end(kMethods)) fail(ErrorCode::kSyntaxError, "JSON path: unknown method {}()", word);
    expect(")");
    return make({method->second, {base}});
  }

  PathNodePtr subscripts(const PathNodePtr& base) {
    std::vector operands{base};
    for (bool more = !take("*"); more; more = take(",")) {
      const PathNodePtr from = sum();
      operands.insert(operands.end(), {from, takeWord("to") ? sum() : from});
    }
    expect("]");
    return make({PathKind::kElements, std::move(operands)});
  }

  PathNodePtr primary() {
    if (take("$")) return !rest_.empty() && isWordByte(rest_[0]) ? variable() : make({PathKind::kRoot});
    if (take("@")) return make({PathKind::kCurrent});
    if (take("\"")) return literal(Value::varchar(quoted()));
    if (takeWord("last")) return make({PathKind::kLast});
    if (takeWord("null")) return literal({});
    if (takeWord("true")) return literal(Value::boolean(true));
    if (takeWord("false")) return literal(Value::boolean(false));
    if (takeWord("exists")) return make({PathKind::kExists, {parenthesized()}});
    if (!rest_.starts_with('(')) return literal(number());
    PathNodePtr inner = parenthesized();
    if (!takeWord("is")) return inner;
    if (!takeWord("unknown")) expected("'unknown'");
    return make({PathKind::kIsUnknown, {inner}});
  }

  PathNodePtr variable() {
    const std::string word = name();
    const auto found = std::ranges::find(variables_, word, &PathVariable::name);
    if (found == variables_.end()) {
      fail(ErrorCode::kInvalidPath,
           "no value passed for parameter {}; a name in PASSING is in upper case unless quoted", word);
    }
    return make({.kind = PathKind::kVariable, .variable = static_cast<size_t>(found - variables_.begin())});
  }

  // Typed as in SQL.
  Value number() {
    const auto pastDigits = [&](size_t from) {
      return std::min(rest_.find_first_not_of("0123456789", from), rest_.size());
    };
    const auto holds = [&](size_t at, std::string_view bytes) {
      return at < rest_.size() && bytes.find(rest_[at]) != std::string_view::npos;
    };
    const size_t point = pastDigits(0);
    const size_t fractionEnd = holds(point, ".") ? pastDigits(point + 1) : point;
    const size_t end =
        holds(fractionEnd, "eE") ? pastDigits(fractionEnd + 1 + holds(fractionEnd + 1, "+-")) : fractionEnd;
    const std::string_view text = rest_.substr(0, end);
    const std::optional<Value> value = end == point        ? integerValue(text)
                                       : end > fractionEnd ? doubleValue(text)
                                                           : decimalValue(text, point);
    if (!value) expected("a value");
    rest_.remove_prefix(end);
    return *value;
  }
  static std::optional<Value> integerValue(std::string_view text) {
    const std::optional<int64_t> value = parseInteger(text);
    if (!value) return std::nullopt;
    return Value::ofInteger(*value == static_cast<int32_t>(*value) ? Type::integer() : Type::bigint(),
                            *value);
  }
  static std::optional<Value> doubleValue(std::string_view text) {
    const std::optional<double> value = parseFloating(text, Type::doublePrecision());
    if (!value) return std::nullopt;
    return Value::ofDouble(Type::doublePrecision(), *value);
  }
  static std::optional<Value> decimalValue(std::string_view text, size_t point) {
    const auto scale = static_cast<int32_t>(text.size() - point - 1);
    const auto precision = std::max(static_cast<int32_t>(point - text.find_first_not_of('0')) + scale, 1);
    const auto parsed = precision <= Type::kMaxDecimalPrecision ? parseDecimal(text, scale) : std::nullopt;
    if (!parsed) return std::nullopt;
    return Value::ofInteger(Type::decimal(precision, scale), parsed->value);
  }

  std::string_view rest_;
  std::span<const PathVariable> variables_;
  uint32_t depth_ = 0;
};

}  // namespace

Path parsePath(std::string_view text, std::span<const PathVariable> variables) {
  return PathParser(text, variables).run();
}

}  // namespace rubato::json
