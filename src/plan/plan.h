#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "catalog/table.h"
#include "expr/expr.h"
#include "function/aggregate_function.h"
#include "function/window_function.h"

namespace rubato {

class Plan;
class StageResult;
using PlanPtr = std::shared_ptr<const Plan>;

// ---- Leaves ----

struct ScanColumn {
  Column column;
  size_t tableIndex = 0;
};

struct Scan {
  TablePtr table;
  // Everything read. The first `outputCount` are the output; only the filters need the rest.
  std::vector<ScanColumn> columns;
  size_t outputCount = 0;
  // Conjuncts that run inside the reader.
  std::vector<ExprPtr> filters;
};

// Rows of expressions without columns. No rows is the empty relation; one empty row is a missing FROM.
struct Values {
  std::vector<Column> columns;
  std::vector<std::vector<ExprPtr>> rows;
};

// What a finished stage produced, back in the plan with its exact size.
struct Materialized {
  std::shared_ptr<const StageResult> result;
  std::vector<Column> columns;
};

// ---- One input ----

struct Filter {
  ExprPtr predicate;
};

// Its output is these columns only. An input column passes through under its own id; any other
// expression, a second copy of a column too, gets a new one.
struct Project {
  std::vector<Column> columns;
  std::vector<ExprPtr> expressions;
};

// Each input row once for each projection: grouping sets, and aggregates with different DISTINCTs.
struct Expand {
  std::vector<Column> columns;
  std::vector<std::vector<ExprPtr>> projections;
};

struct AggregateCall {
  Column output;
  AggregateFunctionPtr function;
  std::vector<ExprPtr> arguments;
  // May be null. The arguments are computed only for the rows that pass.
  ExprPtr filter;
  // The optimizer rewrites these away; the executor never sees one.
  bool distinct = false;
};

// Output: the keys, under their ids, then the calls. With no keys, exactly one row.
struct Aggregate {
  std::vector<Column> keys;
  std::vector<AggregateCall> calls;
};

struct SortKey {
  Column column;
  bool descending = false;
  bool nullsFirst = false;
};

// With a limit, a top-N. Only Project, Filter and Limit above it keep the order.
struct Sort {
  std::vector<SortKey> keys;
  std::optional<int64_t> limit;
};

struct Limit {
  int64_t offset = 0;
  std::optional<int64_t> count;
};

enum class FrameUnit : uint8_t { kRows, kRange, kGroups };

struct FrameBound {
  enum class Kind : uint8_t { kUnboundedPreceding, kPreceding, kCurrentRow, kFollowing, kUnboundedFollowing };

  Kind kind = Kind::kCurrentRow;
  // These are null unless the kind is kPreceding or kFollowing. The offset is a bigint, except in RANGE.
  ExprPtr offset;
  // RANGE only: the sort key moved by the offset, and the sort key as a value of that type.
  ExprPtr limit;
  ExprPtr key;
};

struct WindowFrame {
  FrameUnit unit = FrameUnit::kRange;
  FrameBound start{FrameBound::Kind::kUnboundedPreceding};
  FrameBound end;
};

struct WindowCall {
  Column output;
  WindowFunction function;
  std::vector<ExprPtr> arguments;
  // As in AggregateCall.
  ExprPtr filter;
  bool ignoreNulls = false;
  WindowFrame frame;
};

// Output: the input, then the calls. The rows come out in no certain order.
struct Window {
  std::vector<Column> partition;
  std::vector<SortKey> order;
  std::vector<WindowCall> calls;
  // If set, rows whose rank() is greater are not needed, and any of them may be dropped first.
  std::optional<int64_t> maxRank;
};

// Output: the input, then the elements, then the ordinality. Each input row comes out once for each
// element of its longest collection, and the shorter ones are padded with NULLs.
struct Unnest {
  // Arrays and maps.
  std::vector<ExprPtr> collections;
  // For each collection: a map's key and value, the fields of an array's rows, or else the element.
  std::vector<std::vector<Column>> elements;
  // A bigint that numbers each input row's output from 1.
  std::optional<Column> ordinality;
  // An input row without elements comes out once, with NULLs: LEFT JOIN.
  bool outer = false;
};

// Its input is computed once, however many Shared nodes with this id the plan holds. All of them have
// the same input, and each gives the input's columns ids of its own, by position.
struct Shared {
  uint32_t id = 0;
  std::vector<Column> columns;
};

// ---- Several inputs ----

// Input 0 is the left side, which streams; input 1 is the right side, which is built into a table.
enum class JoinKind : uint8_t {
  // Output: left columns, then right columns.
  kInner,
  kLeft,
  kRight,
  kFull,
  kSingle,  // kLeft, but a left row's second match is SUBQUERY_MULTIPLE_ROWS
  // Output: the left rows that have a match, or have none.
  kSemi,
  kAnti,
  // Output: the right rows that have a match, or have none.
  kRightSemi,
  kRightAnti,
  // Output: left columns, then `mark`: whether the row has a match.
  kMark,
};

// Whether a row of that side has no effect on the output unless it has a match.
bool dropsUnmatchedLeftRows(JoinKind kind);
bool dropsUnmatchedRightRows(JoinKind kind);

// Two columns of the same physical type and scale that must be equal.
struct JoinKey {
  Column left;
  Column right;
  // IS NOT DISTINCT FROM, not `=`.
  bool nullsEqual = false;
};

// A pair of rows matches if all keys are equal and the condition is true.
struct Join {
  JoinKind kind = JoinKind::kInner;
  std::vector<JoinKey> keys;
  // May be null.
  ExprPtr condition;

  // kMark only.
  Column mark;
  // kMark only, may be null: the comparison of IN or ANY. The mark is its three-valued OR over the
  // matches: true if it is true for one, else NULL if it is NULL for one, else false.
  ExprPtr markTest;
  // The right side may use the left side's columns: a subquery or LATERAL, as the binder gives it,
  // of kind kInner, kLeft, kSingle or kMark. The optimizer rewrites these away.
  bool correlated = false;
};

struct UnionAll {
  std::vector<Column> columns;
  // For each input, its column behind each output column.
  std::vector<std::vector<Column>> sources;
};

// An operation and its inputs. Immutable: a rewrite makes new nodes and shares the rest.
class Plan {
 public:
  using Operation = std::variant<Scan, Values, Materialized, Filter, Project, Expand, Aggregate, Sort, Limit,
                                 Window, Unnest, Shared, Join, UnionAll>;

  // Use makePlan.
  Plan(Operation operation, std::vector<PlanPtr> inputs);
  ~Plan();

  const Operation& operation() const { return operation_; }
  // Null if this is another operation.
  template <typename T>
  const T* as() const {
    return std::get_if<T>(&operation_);
  }
  const std::vector<PlanPtr>& inputs() const { return inputs_; }
  const PlanPtr& input(size_t index = 0) const { return inputs_[index]; }
  const std::vector<Column>& outputs() const { return outputs_; }
  bool produces(ColumnId id) const;

 private:
  Operation operation_;
  std::vector<PlanPtr> inputs_;
  std::vector<Column> outputs_;
};

PlanPtr makePlan(Plan::Operation operation, std::vector<PlanPtr> inputs = {});
// The same operation over other inputs; `plan` itself if they are the same ones.
PlanPtr withInputs(const PlanPtr& plan, std::vector<PlanPtr> inputs);

// A call of row_number or rank.
WindowCall rankingCall(std::string_view name, Column output);

// The position of a column that must be there.
size_t positionOf(ColumnId id, std::span<const Column> columns);

// Hands out the ids of one statement, and remembers the columns' names for EXPLAIN.
class PlanIds {
 public:
  Column newColumn(std::string name, Type type);
  const std::string& nameOf(ColumnId id) const { return names_[id]; }
  uint32_t newSharedId() { return sharedIds_++; }

 private:
  std::vector<std::string> names_;
  uint32_t sharedIds_ = 0;
};

}  // namespace rubato
