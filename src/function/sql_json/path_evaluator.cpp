#include "function/sql_json/path_evaluator.h"

#include <algorithm>
#include <cmath>

#include "type/value_text.h"

namespace rubato::json {
namespace {

// Subscripts that repeat and filters that start again at $ can make the work exponential in the path.
constexpr int64_t kStepsPerDocument = 2'000'000;
constexpr int64_t kStepsPerByte = 100;

bool satisfies(PathKind comparison, std::partial_ordering order) {
  switch (comparison) {
    case PathKind::kEqual:
      return std::is_eq(order);
    case PathKind::kNotEqual:
      return std::is_neq(order);
    case PathKind::kLess:
      return std::is_lt(order);
    case PathKind::kLessOrEqual:
      return std::is_lteq(order);
    case PathKind::kGreater:
      return std::is_gt(order);
    default:
      return std::is_gteq(order);
  }
}

// The kinds of item on one side of a comparison.
struct Census {
  explicit Census(std::span<const Item> items) {
    for (const Item& item : items)
      (item.is(Token::kNull) ? null : isContainer(item.node.token) ? container : scalar) = true;
  }
  bool other() const { return container || scalar; }

  bool null = false;
  bool container = false;
  bool scalar = false;
};

}  // namespace

bool PathEvaluator::run(const Node& root, std::span<const std::optional<Item>> variables, size_t inputBytes) {
  root_ = root;
  variables_ = variables;
  items_.clear();
  budget_ = kStepsPerDocument + kStepsPerByte * static_cast<int64_t>(inputBytes);
  return evaluate(*path_.root, {});
}

void PathEvaluator::spend(int64_t steps) {
  budget_ -= steps;
  if (budget_ < 0)
    fail(ErrorCode::kExceededCpuLimit, "A JSON path takes too many steps for the size of its input");
}

bool PathEvaluator::refuse(std::string_view why) {
  error_ = why;
  return false;
}

bool PathEvaluator::push(const Item& item) {
  spend(1);
  items_.push_back(item);
  return true;
}

void PathEvaluator::pushChildren(const Node& parent) {
  for (const Node& child : tree_.children(parent)) push({child});
}

bool PathEvaluator::pushNumber(const std::optional<Item>& number) {
  return number ? push(*number) : refuse("numeric overflow or division by zero");
}

void PathEvaluator::drop(size_t begin, size_t end) {
  std::copy(items_.begin() + end, items_.end(), items_.begin() + begin);
  items_.resize(items_.size() - (end - begin));
}

bool PathEvaluator::evaluate(const PathNode& node, Context context) {
  switch (node.kind) {
    case PathKind::kRoot:
      return push({root_});
    case PathKind::kCurrent:
      return context.current ? push(*context.current) : refuse("@ is used outside a filter");
    case PathKind::kLast:
      return context.last >= 0 ? push(integerItem(context.last)) : refuse("last is used outside a subscript");
    case PathKind::kVariable:
      return !variables_[node.variable] || push(*variables_[node.variable]);
    case PathKind::kLiteral:
      return push(itemOf(node.literal));
    case PathKind::kArithmetic:
      return arithmetic(node, context);
    default:
      return applyToEach(node, context);
  }
}

// In lax mode an array stands for its elements.
bool PathEvaluator::evaluateUnwrapped(const PathNode& node, Context context) {
  const size_t begin = items_.size();
  if (!evaluate(node, context)) return false;
  const auto isArray = [](const Item& item) { return item.is(Token::kArray); };
  if (!path_.lax || std::none_of(items_.begin() + begin, items_.end(), isArray)) return true;
  const size_t end = items_.size();
  for (size_t i = begin; i < end; ++i) {
    if (const Item item = items_[i]; isArray(item)) {
      pushChildren(item.node);
    } else {
      push(item);
    }
  }
  drop(begin, end);
  return true;
}

bool PathEvaluator::applyToEach(const PathNode& node, Context context) {
  const bool takesArrays = node.kind == PathKind::kDescendant || node.kind == PathKind::kElements ||
                           node.kind == PathKind::kType || node.kind == PathKind::kSize;
  const size_t begin = items_.size();
  if (!(takesArrays ? evaluate(*node.operands[0], context) : evaluateUnwrapped(*node.operands[0], context)))
    return false;
  const size_t end = items_.size();
  for (size_t i = begin; i < end; ++i) {
    // A copy, as the stack may move.
    const Item item = items_[i];
    if (!apply(node, item, context, static_cast<int64_t>(i - begin))) return false;
  }
  drop(begin, end);
  return true;
}

bool PathEvaluator::apply(const PathNode& node, const Item& item, Context context, int64_t ordinal) {
  switch (node.kind) {
    case PathKind::kMember:
    case PathKind::kMembers:
      return member(node, item);
    case PathKind::kDescendant:
      descendants(node.key, item.node);
      return true;
    case PathKind::kElements:
      return elements(node, item, context);
    case PathKind::kFilter:
      return test(*node.operands[1], {&item, context.last}) != Truth::kTrue || push(item);
    case PathKind::kType:
      return push(stringItem(typeNameOf(item)));
    case PathKind::kSize:
      if (item.is(Token::kArray)) return push(integerItem(item.node.size));
      return path_.lax ? push(integerItem(1)) : refuse("size() needs an array");
    case PathKind::kKeyValue:
      return keyValues(item, ordinal);
    case PathKind::kDouble:
      return toFloating(item);
    default:
      const std::optional<Item> number = asNumber(item);
      return number ? pushNumber(calculator_.apply(node.kind, *number))
                    : refuse("an operand is not a number");
  }
}

bool PathEvaluator::member(const PathNode& node, const Item& item) {
  if (!item.is(Token::kObject)) return path_.lax || refuse("a member accessor needs an object");
  if (node.kind == PathKind::kMembers) {
    pushChildren(item.node);
    return true;
  }
  const std::span members = tree_.children(item.node);
  spend(item.node.size);
  const auto found = std::ranges::find(members, node.key, &Node::key);
  return found != members.end() ? push({*found}) : path_.lax || refuse("missing member in JSON object");
}

void PathEvaluator::descendants(std::string_view key, const Node& parent) {
  const std::span children = tree_.children(parent);
  spend(parent.size);
  if (parent.token == Token::kObject) {
    if (const auto found = std::ranges::find(children, key, &Node::key); found != children.end())
      push({*found});
  }
  for (const Node& child : children) descendants(key, child);
}

bool PathEvaluator::elements(const PathNode& node, const Item& item, Context context) {
  const bool isArray = item.is(Token::kArray);
  if (!isArray && !path_.lax) return refuse("an array accessor needs an array");
  const auto pushRange = [&](int64_t from, int64_t to) {
    for (int64_t i = from; i <= to; ++i) push(isArray ? Item{tree_.children(item.node)[i]} : item);
  };
  context.last = isArray ? int64_t{item.node.size} - 1 : 0;
  if (node.operands.size() == 1) {
    pushRange(0, context.last);
    return true;
  }
  if (context.last < 0) return path_.lax || refuse("invalid array subscript for empty array");
  for (size_t i = 1; i < node.operands.size(); i += 2) {
    const std::optional<int64_t> from = subscript(*node.operands[i], context);
    const std::optional<int64_t> to =
        node.operands[i + 1] == node.operands[i] ? from : subscript(*node.operands[i + 1], context);
    if (!from || !to) return false;
    if (!path_.lax && (*from < 0 || *from > *to || *to > context.last))
      return refuse("array subscript out of bounds");
    pushRange(std::max<int64_t>(*from, 0), std::min(*to, context.last));
  }
  return true;
}

std::optional<int64_t> PathEvaluator::subscript(const PathNode& node, Context context) {
  const std::optional<Item> number = singleNumber(node, context, false);
  if (!number) return std::nullopt;
  if (number->type->isInteger()) return static_cast<int64_t>(number->integer);
  const double rounded = std::round(toDouble(*number));
  if (std::fabs(rounded) < 0x1p63) return static_cast<int64_t>(rounded);
  refuse("an array subscript is not a bigint");
  return std::nullopt;
}

bool PathEvaluator::keyValues(const Item& item, int64_t id) {
  if (!item.is(Token::kObject)) return refuse("keyvalue() needs an object");
  const std::string& idText = tree_.newText() = std::to_string(id);
  for (uint32_t i = 0; i < item.node.size; ++i) {
    Node value = tree_.children(item.node)[i];
    const std::string_view name = std::exchange(value.key, "value");
    const Node members[] = {{.token = Token::kString, .text = name, .key = "name"},
                            value,
                            {.token = Token::kInteger, .text = idText, .key = "id"}};
    push({tree_.container(Token::kObject, members)});
  }
  return true;
}

bool PathEvaluator::toFloating(const Item& item) {
  if (const std::optional<Item> number = asNumber(item)) return push(doubleItem(toDouble(*number)));
  const auto value =
      item.is(Token::kString) ? parseFloating(item.node.text, Type::doublePrecision()) : std::nullopt;
  return value ? push(doubleItem(*value)) : refuse("double() needs a number, or a string that spells one");
}

std::optional<Item> PathEvaluator::singleNumber(const PathNode& node, Context context, bool unwrap) {
  const size_t begin = items_.size();
  if (!(unwrap ? evaluateUnwrapped(node, context) : evaluate(node, context))) return std::nullopt;
  const std::optional<Item> number = items_.size() == begin + 1 ? asNumber(items_[begin]) : std::nullopt;
  items_.resize(begin);
  if (!number) refuse("an operand or subscript is not a single number");
  return number;
}

bool PathEvaluator::arithmetic(const PathNode& node, Context context) {
  const std::optional<Item> left = singleNumber(*node.operands[0], context, true);
  const std::optional<Item> right = left ? singleNumber(*node.operands[1], context, true) : std::nullopt;
  return right && pushNumber(calculator_.apply(node.op, *left, *right));
}

PathEvaluator::Truth PathEvaluator::test(const PathNode& node, Context context) {
  spend(1);
  if (node.kind >= PathKind::kAnd) return connect(node, context);
  if (node.kind >= PathKind::kIsUnknown) {
    const Truth inner = test(*node.operands[0], context);
    if (node.kind == PathKind::kIsUnknown) return static_cast<Truth>(inner == Truth::kUnknown);
    return inner == Truth::kUnknown ? inner : static_cast<Truth>(inner == Truth::kFalse);
  }
  const size_t begin = items_.size();
  const Truth truth = testOperands(node, context);
  items_.resize(begin);
  return truth;
}

PathEvaluator::Truth PathEvaluator::connect(const PathNode& node, Context context) {
  const auto decisive = static_cast<Truth>(node.kind == PathKind::kOr);
  auto result = static_cast<Truth>(node.kind == PathKind::kAnd);
  for (const PathNodePtr& operand : node.operands) {
    const Truth truth = test(*operand, context);
    if (truth == decisive) return truth;
    if (truth == Truth::kUnknown) result = truth;
  }
  return result;
}

// An error in an operand makes the predicate unknown.
PathEvaluator::Truth PathEvaluator::testOperands(const PathNode& node, Context context) {
  const size_t begin = items_.size();
  if (node.kind == PathKind::kExists) {
    return evaluate(*node.operands[0], context) ? static_cast<Truth>(items_.size() > begin) : Truth::kUnknown;
  }
  if (!evaluateUnwrapped(*node.operands[0], context)) return Truth::kUnknown;
  const size_t middle = items_.size();
  const bool isComparison = node.kind != PathKind::kStartsWith;
  if (!(isComparison ? evaluateUnwrapped(*node.operands[1], context) : evaluate(*node.operands[1], context)))
    return Truth::kUnknown;
  const std::span left = items().subspan(begin, middle - begin);
  const std::span right = items().subspan(middle);
  return isComparison ? compare(node.kind, left, right) : startsWith(left, right);
}

// True if any pair compares so. Lax mode stops at the first; strict mode goes on, to find any error.
PathEvaluator::Truth PathEvaluator::compare(PathKind kind, std::span<const Item> left,
                                            std::span<const Item> right) {
  const Census a(left);
  const Census b(right);
  if ((a.container && b.other()) || (b.container && a.other())) return Truth::kUnknown;
  bool found = (kind == PathKind::kEqual && a.null && b.null) ||
               (kind == PathKind::kNotEqual && ((a.null && b.other()) || (b.null && a.other())));
  for (const Item& x : left) {
    spend(std::ssize(right));
    for (const Item& y : right) {
      if (found && path_.lax) return Truth::kTrue;
      if (x.is(Token::kNull) || y.is(Token::kNull)) continue;
      const std::optional<std::partial_ordering> order = compareItems(x, y);
      if (!order) return Truth::kUnknown;
      found = found || satisfies(kind, *order);
    }
  }
  return static_cast<Truth>(found);
}

PathEvaluator::Truth PathEvaluator::startsWith(std::span<const Item> texts,
                                               std::span<const Item> prefix) const {
  if (prefix.size() != 1 || !prefix[0].is(Token::kString)) return Truth::kUnknown;
  bool found = false;
  for (const Item& text : texts) {
    if (!text.is(Token::kString)) return Truth::kUnknown;
    found = found || text.node.text.starts_with(prefix[0].node.text);
    if (found && path_.lax) break;
  }
  return static_cast<Truth>(found);
}

}  // namespace rubato::json
