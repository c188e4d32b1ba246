#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "binder/binder.h"

namespace rubato::binder {

// What the whole binding of one statement shares. Every column and plan node is made here, so that no
// statement can grow a plan that is too deep for the recursive passes, or far larger than its text.
class Binding {
 public:
  static constexpr int kMaxPlanDepth = 1000;
  // In columns that leave plan nodes, and nodes of repeated expressions.
  static constexpr int64_t kMaxPlanSize = 2'000'000;

  // Lives while one level of the syntax tree is bound. WITH queries stack trees that the parser saw apart.
  class Level {
   public:
    Level(Binding& binding, int levels, SourcePosition position);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { binding_.nesting_ -= levels_; }

   private:
    Binding& binding_;
    int levels_;
  };

  // Whose text is being bound: the statement's, a view's, or that of a table's row filter or mask.
  struct Author {
    // The view or the filtered table; null for the statement.
    const Table* table = nullptr;
    // What table names are relative to.
    std::string catalog;
    std::string schema;
    // Whose permissions count.
    std::string user;
    // The user owns a view that another user reads.
    bool isDefiner = false;
    bool isRule = false;
  };

  explicit Binding(const BindContext& context)
      : context_(context), authors_{{nullptr, context.catalog, context.schema, context.user}} {}

  const BindContext& context() const { return context_; }
  const Author& author() const { return authors_.back(); }
  // From the statement inward.
  const std::vector<Author>& authors() const { return authors_; }

  Column newColumn(std::string name, Type type);
  // Columns made from now on have this id or a higher one.
  ColumnId nextColumnId() const { return nextColumnId_; }
  const std::string& nameOf(const Column& column) const { return context_.ids.nameOf(column.id); }
  PlanPtr plan(Plan::Operation operation, std::vector<PlanPtr> inputs = {});

  // Counts toward kMaxPlanSize.
  void grow(int64_t size);
  // Binds syntax that has been bound before: all of it counts.
  void repeat(FunctionRef<void()> bind);

  // Each gives the same state of a table every time.
  TablePtr table(const ast::QualifiedName& name);
  TablePtr files(const std::string& path);

  // Binds a view's query: table names are relative to the view's schema. Throws VIEW_IS_RECURSIVE.
  void insideView(const Table& view, FunctionRef<void()> bind);

  void writtenBy(Author author, FunctionRef<void()> bind);

  const Value& parameter(const ast::Expression& mark) const;

 private:
  const BindContext& context_;
  std::vector<Author> authors_;
  ColumnId nextColumnId_ = 0;
  int nesting_ = 0;
  int repeating_ = 0;
  int64_t size_ = 0;
  std::unordered_map<const Plan*, int> depths_;
  std::unordered_map<std::string, TablePtr> tables_;
  std::unordered_map<std::string, TablePtr> files_;
};

// Gives a position to an error from a layer that knows none. As in Trino, a denial has none.
template <typename Action>
auto withPosition(SourcePosition position, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    if (error.position().known() || error.code() == ErrorCode::kPermissionDenied) throw;
    throw Error(error.code(), error.message(), position);
  }
}

}  // namespace rubato::binder
