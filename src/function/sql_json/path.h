#pragma once

#include <span>
#include <string>
#include <vector>

#include "function/scalar_function.h"
#include "type/value.h"

// The path language of json_exists, json_value and json_query.
namespace rubato::json {

inline constexpr uint32_t kMaxPathDepth = 250;

enum class PathKind : uint8_t {
  kRoot,      // $
  kCurrent,   // @
  kLast,      // last
  kVariable,  // variable
  kLiteral,   // literal
  // These apply to each item of their first operand.
  kMember,      // key
  kMembers,     // .*
  kDescendant,  // key
  kElements,    // then the two ends of each subscript's range; none for [*]
  kFilter,      // then a predicate
  kType,
  kSize,
  kKeyValue,
  kDouble,
  kAbs,
  kCeiling,
  kFloor,
  kPlus,
  kMinus,
  kArithmetic,  // op
  // Predicates.
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kStartsWith,
  kExists,
  kIsUnknown,
  kNot,
  kAnd,
  kOr,
};

struct PathNode {
  PathKind kind = PathKind::kRoot;
  // The two ends of a subscript without `to` are one node.
  std::vector<std::shared_ptr<const PathNode>> operands;
  std::string key;
  size_t variable = 0;
  Value literal;
  Operator op = Operator::kNone;
  uint32_t height = 1;

  bool isPredicate() const { return kind >= PathKind::kEqual; }
};

using PathNodePtr = std::shared_ptr<const PathNode>;

struct Path {
  bool lax = true;
  PathNodePtr root;
};

// A name given by PASSING.
struct PathVariable {
  std::string name;
  // Whether its value is JSON text, and not a SQL scalar.
  bool isJson = false;
};

// Throws SYNTAX_ERROR, INVALID_PATH, or NOT_SUPPORTED for what Trino lacks too.
Path parsePath(std::string_view text, std::span<const PathVariable> variables);

}  // namespace rubato::json
