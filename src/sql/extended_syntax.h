#pragma once

#include "sql/ast.h"

// The trees of row patterns, table functions and routines. A field that holds keywords has them in lower
// case.
namespace rubato::ast {

struct Property {
  Identifier name;
  // Null for DEFAULT.
  ExpressionPtr value;
};

// ---- Row patterns ----

struct RowPattern {
  enum class Kind : uint8_t {
    kVariable,
    kEmpty,
    kStart,
    kEnd,
    kSequence,
    kAlternatives,
    kPermutation,
    kExcluded,
    kRepeated,
  };

  Kind kind = Kind::kEmpty;
  std::optional<Identifier> variable;
  std::vector<RowPattern> children;
  // Of kRepeated. A* has neither bound.
  std::optional<int64_t> atLeast;
  std::optional<int64_t> atMost;
  bool reluctant = false;
};

struct NamedExpression {
  Identifier name;
  ExpressionPtr value;
};

struct VariableSubset {
  Identifier name;
  std::vector<Identifier> variables;
};

// What MATCH_RECOGNIZE and a window frame have in common.
struct RowMatching {
  std::vector<NamedExpression> measures;
  // "to next row" or "past last row"; "to first" or "to last", with a target; or empty.
  std::string skip;
  std::optional<Identifier> skipTarget;
  // "initial", "seek" or empty.
  std::string searchMode;
  std::optional<RowPattern> pattern;
  std::vector<VariableSubset> subsets;
  std::vector<NamedExpression> definitions;
};

struct MatchRecognize {
  RelationPtr input;
  Expressions partitionBy;
  std::vector<SortItem> orderBy;
  // "one row per match", "all rows per match with unmatched rows", ..., or empty.
  std::string rowsPerMatch;
  RowMatching matching;
};

// ---- Table functions ----

struct TableArgument {
  RelationPtr table;
  std::optional<Expressions> partitionBy;
  // "prune", "keep" or empty.
  std::string whenEmpty;
  std::vector<SortItem> orderBy;
};

struct DescriptorField {
  Identifier name;
  std::optional<TypeName> type;
};

struct Descriptor {
  // None for CAST(NULL AS DESCRIPTOR).
  std::vector<DescriptorField> fields;
};

struct TableFunctionArgument {
  std::optional<Identifier> name;
  std::variant<ExpressionPtr, TableArgument, Descriptor> value;
};

struct TableFunction {
  QualifiedName name;
  std::vector<TableFunctionArgument> arguments;
  std::vector<std::vector<QualifiedName>> copartitions;
};

// ---- Routines ----

struct RoutineStep;

struct RoutineBranch {
  // Null for ELSE, and for the body of a block or a loop.
  ExpressionPtr condition;
  std::vector<RoutineStep> steps;
};

struct RoutineStep {
  // "return", "set", "declare", "iterate", "leave", "case", "if", "begin", "loop", "while" or "repeat".
  std::string keyword;
  // The variables set or declared, or a label.
  std::vector<Identifier> names;
  std::optional<TypeName> type;
  // What is returned or assigned, the operand of CASE, or the condition of a loop.
  ExpressionPtr value;
  std::vector<RoutineBranch> branches;
};

struct RoutineParameter {
  std::optional<Identifier> name;
  TypeName type;
};

struct Routine {
  QualifiedName name;
  std::vector<RoutineParameter> parameters;
  TypeName returns;
  std::optional<Identifier> language;
  // "not deterministic", "called on null input", "security definer", ...
  std::vector<std::string> traits;
  std::optional<std::string> comment;
  std::vector<Property> properties;
  // A string is the text of AS $$...$$, in another language.
  std::variant<RoutineStep, std::string> body;
};

struct SessionSetting {
  QualifiedName name;
  ExpressionPtr value;
};

struct QueryPrelude {
  std::vector<SessionSetting> settings;
  std::vector<Routine> functions;
};

}  // namespace rubato::ast
