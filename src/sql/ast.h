#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"

// The syntax tree: what a statement says, with no name looked up. Immutable once parsed.
namespace rubato::ast {

struct Expression;
struct Query;
struct Relation;
// In json_syntax.h.
struct JsonClauses;
struct JsonTable;
// In extended_syntax.h.
struct MatchRecognize;
struct QueryPrelude;
struct RowMatching;
struct TableFunction;

using ExpressionPtr = std::shared_ptr<const Expression>;
using Expressions = std::vector<ExpressionPtr>;
using QueryPtr = std::shared_ptr<const Query>;
using RelationPtr = std::shared_ptr<const Relation>;

struct Identifier {
  // In lower case, quoted or not: names never differ by case.
  std::string name;
  // As written, without quotes. Output columns keep it.
  std::string spelling;
  bool quoted = false;
  SourcePosition position;
};

struct QualifiedName {
  std::vector<Identifier> parts;

  SourcePosition position() const { return parts.front().position; }
  // The lower-case parts, with dots between.
  std::string toString() const;
};

struct TypeName {
  // In lower case and without parameters: "decimal", "timestamp with time zone", "interval day to second".
  std::string base;
  std::vector<int64_t> numbers;
  std::vector<TypeName> children;
  // Set on a named field of a row.
  std::string fieldName;
  SourcePosition position;
};

// ---- Expressions ----

struct SortItem {
  ExpressionPtr key;
  bool descending = false;
  std::optional<bool> nullsFirst;
};

struct FrameBound {
  enum class Kind : uint8_t { kUnboundedPreceding, kPreceding, kCurrentRow, kFollowing, kUnboundedFollowing };

  Kind kind = Kind::kCurrentRow;
  ExpressionPtr offset;
};

struct WindowFrame {
  enum class Unit : uint8_t { kRows, kRange, kGroups };

  Unit unit = Unit::kRange;
  FrameBound start;
  FrameBound end;
  // MEASURES, PATTERN and their like.
  std::shared_ptr<const RowMatching> matching;
};

struct Window {
  // The named window that this one refines, or is.
  std::optional<Identifier> base;
  Expressions partitionBy;
  std::vector<SortItem> orderBy;
  std::optional<WindowFrame> frame;
  SourcePosition position;
};

// What a call may have beside its arguments.
struct CallClauses {
  bool distinct = false;
  std::vector<SortItem> orderBy;
  ExpressionPtr filter;
  std::optional<bool> ignoreNulls;
  std::optional<Window> window;
  // For row patterns: "running", "final" or empty, and the A of count(A.*).
  std::string processingMode;
  std::optional<Identifier> starLabel;
};

// Each kind says which fields of Expression it uses; [a, b] are its arguments.
enum class ExpressionKind : uint8_t {
  kNull,
  kBoolean,       // text: "true" or "false"
  kInteger,       // text: in base ten, perhaps negative; it fits a bigint
  kDecimal,       // text
  kDouble,        // text
  kString,        // text
  kBinary,        // text: the bytes
  kTypedLiteral,  // type, text: DATE '2024-02-29'
  kInterval,      // text, negated, names: one field, or the first and the last
  kParameter,     // index
  kName,          // names: a.b.c
  kField,         // [row], names
  kSubscript,     // [collection, index]
  kNegate,        // [value]
  kUnaryPlus,     // [value]
  kArithmetic,    // [left, right], text: + - * / %
  kComparison,    // [left, right], text: = <> < <= > >=
  kDistinctFrom,  // [left, right], negated
  kAnd,           // two or more
  kOr,            // two or more
  kNot,           // [value]
  kIsNull,        // [value], negated
  kBetween,       // [value, low, high], negated
  kLike,          // [value, pattern] and perhaps the escape, negated
  kInList,        // the value, then the list; negated
  kInSubquery,    // [value], query, negated
  kAny,           // [value], text: the comparison, query
  kAll,           // [value], text: the comparison, query
  kExists,        // query
  kSubquery,      // query
  kSearchedCase,  // condition, result, ..., and last the ELSE, a kNull if there is none
  kSimpleCase,    // the operand, then value, result, ..., and last the ELSE
  kIf,            // [condition, result] and perhaps the other result
  kNullIf,        // [value, other]
  kCoalesce,      // two or more
  kTry,           // [value]
  kCast,          // [value], type
  kTryCast,       // [value], type
  kExtract,       // [value], text: the field, in lower case
  kAtTimeZone,    // [value, zone]
  kCurrent,       // text: "current_date", "localtime", "current_user", ...; perhaps [precision]
  kCall,          // names, clauses; also ||, SUBSTRING, TRIM, POSITION, NORMALIZE and LISTAGG
  kGrouping,      // columns
  kLambda,        // names: the parameters, [body]
  kArray,         // elements
  kRow,           // fields
  kJson,          // text: "json_value", "json_array", ...; json; see json_syntax.h
  kMeasure,       // names, clauses: the `name OVER window` of a row pattern
};

struct Expression {
  ExpressionKind kind = ExpressionKind::kNull;
  bool negated = false;
  // Where Trino reports this node's errors: for an infix operator, at the operator.
  SourcePosition position;
  int32_t index = 0;
  std::string text;
  std::vector<Identifier> names;
  Expressions arguments;
  std::shared_ptr<const TypeName> type;
  std::shared_ptr<const CallClauses> clauses;
  std::shared_ptr<const JsonClauses> json;
  QueryPtr query;
  // Of the tree. Trees that differ only in how their names are qualified have the same.
  size_t hash = 0;

  bool is(ExpressionKind other) const { return kind == other; }
  bool isLiteral() const { return kind <= ExpressionKind::kInterval; }
};

// ---- Relations ----

// FOR VERSION AS OF, or FOR TIMESTAMP AS OF.
struct TablePeriod {
  bool version = false;
  // BEFORE instead of AS OF.
  bool before = false;
  ExpressionPtr point;
};

struct TableReference {
  QualifiedName name;
  std::optional<TablePeriod> period;
};

// FROM 'path/or/glob'
struct FileReference {
  std::string path;
};

struct DerivedTable {
  QueryPtr query;
  bool lateral = false;
};

struct Unnest {
  Expressions arguments;
  bool withOrdinality = false;
};

struct AliasedRelation {
  RelationPtr input;
  Identifier alias;
  std::vector<Identifier> columns;
};

struct SampledRelation {
  RelationPtr input;
  bool bernoulli = false;
  ExpressionPtr percentage;
};

enum class JoinType : uint8_t { kCross, kInner, kLeft, kRight, kFull };

// A comma between relations is a cross join.
struct Join {
  JoinType type = JoinType::kCross;
  RelationPtr left;
  RelationPtr right;
  bool natural = false;
  ExpressionPtr on;
  std::vector<Identifier> usingColumns;
};

struct Relation {
  std::variant<TableReference, FileReference, DerivedTable, Unnest, AliasedRelation, SampledRelation, Join,
               std::shared_ptr<const MatchRecognize>, std::shared_ptr<const TableFunction>,
               std::shared_ptr<const JsonTable>>
      node;
  SourcePosition position;
};

// ---- Queries ----

struct SelectItem {
  // With `star`, what stands before `.*`, or null for a bare `*`.
  ExpressionPtr expression;
  bool star = false;
  // One at most, unless `star`.
  std::vector<Identifier> aliases;
  SourcePosition position;
};

struct GroupingElement {
  enum class Kind : uint8_t { kSimple, kRollup, kCube, kSets };

  Kind kind = Kind::kSimple;
  // Exactly one for kSimple.
  std::vector<Expressions> sets;
};

struct GroupBy {
  bool distinct = false;
  std::vector<GroupingElement> elements;
};

struct NamedWindow {
  Identifier name;
  Window window;
};

// Also `TABLE t`, as SELECT * FROM t.
struct Select {
  bool distinct = false;
  std::vector<SelectItem> items;
  RelationPtr from;
  ExpressionPtr where;
  std::optional<GroupBy> groupBy;
  ExpressionPtr having;
  std::vector<NamedWindow> windows;
};

struct Values {
  Expressions rows;
};

enum class SetOperator : uint8_t { kUnion, kIntersect, kExcept };

// A run of one operator is one node, read from left to right.
struct SetOperation {
  SetOperator op = SetOperator::kUnion;
  bool all = false;
  std::vector<QueryPtr> operands;
  // CORRESPONDING, with the columns after BY, if any.
  std::optional<std::vector<Identifier>> corresponding;
};

struct NamedQuery {
  Identifier name;
  std::vector<Identifier> columns;
  QueryPtr query;
};

// LIMIT or FETCH FIRST.
struct RowLimit {
  // An integer or a parameter; null for LIMIT ALL.
  ExpressionPtr count;
  bool fetch = false;
  bool withTies = false;
  SourcePosition position;
};

struct Query {
  std::vector<NamedQuery> with;
  bool recursive = false;
  // A QueryPtr is a query in parentheses.
  std::variant<Select, Values, SetOperation, QueryPtr> body;
  std::vector<SortItem> orderBy;
  // An integer or a parameter.
  ExpressionPtr offset;
  std::optional<RowLimit> limit;
  SourcePosition position;
  // WITH SESSION and WITH FUNCTION.
  std::shared_ptr<const QueryPrelude> prelude;
};

// The other statements are in statement.h.
struct Insert {
  QualifiedName table;
  std::vector<Identifier> columns;
  QueryPtr query;
};

}  // namespace rubato::ast
