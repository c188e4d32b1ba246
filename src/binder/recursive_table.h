#pragma once

#include "plan/plan.h"

namespace rubato {

// What a recursive WITH query is in a bound plan. The engine computes its rows, level by level, and puts
// them in its place before the plan runs.
class RecursiveTable final : public Table {
 public:
  struct Definition {
    // The outputs of both are the table's columns.
    PlanPtr base;
    PlanPtr step;
    // What the step scans for the rows of the level before. It has no definition of its own.
    TablePtr previousLevel;
  };

  RecursiveTable(std::string name, std::vector<ColumnSchema> columns, Definition definition)
      : name_{.table = std::move(name)}, columns_(std::move(columns)), definition_(std::move(definition)) {}

  const Definition& definition() const { return definition_; }

  const TableName& name() const override { return name_; }
  const std::vector<ColumnSchema>& columns() const override { return columns_; }
  std::string version() const override { return fmt::to_string(fmt::ptr(this)); }
  bool isTemporary() const override { return true; }
  std::vector<PlanPtr> definingPlans() const override {
    return definition_.base ? std::vector{definition_.base, definition_.step} : std::vector<PlanPtr>();
  }
  // Only EXPLAIN plans with this.
  double estimateRows() const override { return 1000; }
  ColumnEstimate estimateColumn(size_t /*index*/) const override { return {}; }

 private:
  TableName name_;
  std::vector<ColumnSchema> columns_;
  Definition definition_;
};

}  // namespace rubato
