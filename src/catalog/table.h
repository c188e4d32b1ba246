#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "type/value.h"

namespace rubato {

class Plan;
struct Scan;

// All in lower case. For files named in the query, `table` is the path as written and the rest is empty.
struct TableName {
  std::string catalog;
  std::string schema;
  std::string table;

  std::string toString() const { return catalog.empty() ? table : catalog + "." + schema + "." + table; }
  bool operator==(const TableName&) const = default;
};

struct ColumnSchema {
  std::string name;
  Type type;
  std::optional<std::string> comment;
  // Only for describing it.
  bool nullable = true;
  // Like "$path": read only when named, and never written or listed. Such columns come last.
  bool hidden = false;
  bool partitionKey = false;
};

// A stored query.
struct ViewDefinition {
  std::string sql;
  // What its table names are relative to: the session's when it was created. May be empty.
  std::string catalog;
  std::string schema;
  bool runsAsInvoker = false;
};

// For estimates only: no answer may depend on these.
struct ColumnEstimate {
  std::optional<Value> min;
  std::optional<Value> max;
  std::optional<double> distinctValues;
  double nullFraction = 0;
};

// What a scan of the table costs, in probes of a hash table (about 3 ns each). The defaults are a local
// file's.
struct AccessCost {
  // For each stored row, whether or not the scan's filters keep it.
  double perStoredRow = 0.2;
  // For each row that the scan returns, times the number of its columns.
  double perReturnedValue = 0.3;
  // The most keys for which a runtime filter spares the scan the cost of returning the other rows.
  double maxFilterKeys = 1e18;
  // Whether the optimizer may scan a few thousand rows to improve its estimates.
  bool cheapToSample = true;
};

// One state of a table: a statement sees the same columns and data however long it runs.
class Table {
 public:
  virtual ~Table() = default;

  virtual const TableName& name() const = 0;
  virtual const std::vector<ColumnSchema>& columns() const = 0;
  std::span<const ColumnSchema> visibleColumns() const {
    std::span<const ColumnSchema> visible = columns();
    while (!visible.empty() && visible.back().hidden) visible = visible.first(visible.size() - 1);
    return visible;
  }
  virtual std::optional<std::string> comment() const { return std::nullopt; }
  // Null unless this is a view, which is never scanned: the binder puts its query in its place.
  virtual const ViewDefinition* view() const { return nullptr; }
  // Differs whenever the data or the columns may differ.
  // It may list every partition, so planning asks for estimatesVersion().
  virtual std::string version() const = 0;
  // For keying estimates, samples and history: always cheap, but it may miss a change within a partition.
  virtual std::string estimatesVersion() const { return version(); }
  // False if a sample would open partitions that the query may not need.
  virtual bool allowsSampling() const { return true; }
  // False for a database's table, whose data can change under one version. Estimates may still be kept by
  // version, but never rows or results.
  virtual bool hasReliableVersion() const { return true; }
  // Null unless this table stands for a subplan that its source computes. That subplan's scans name the
  // tables really read, and its outputs are this table's columns, by position.
  virtual std::shared_ptr<const Plan> pushedPlan() const { return nullptr; }
  // True for a table that the statement computes for itself, so that its name says nothing of its rows.
  virtual bool isTemporary() const { return false; }
  // What such a table is computed from: a recursive query's base and step.
  virtual std::vector<std::shared_ptr<const Plan>> definingPlans() const { return {}; }
  // For EXPLAIN: the SQL that a scan of this table sends to a database.
  virtual std::optional<std::string> remoteQuery(const Scan& /*scan*/) const { return std::nullopt; }

  virtual double estimateRows() const = 0;
  virtual ColumnEstimate estimateColumn(size_t index) const = 0;
  virtual AccessCost accessCost() const { return {}; }
  // Whether its scans run filters themselves. If not, they are given none.
  virtual bool acceptsFilters() const { return false; }
  // Whether its scans follow a FieldSpec's path, as scanFiles does.
  virtual bool acceptsSubfields() const { return false; }
  // For EXPLAIN: the parts of a nested column that scans read, as in "m['k']". Empty if they read all.
  virtual std::string describeSubfields(size_t /*column*/) const { return {}; }
};

using TablePtr = std::shared_ptr<const Table>;

}  // namespace rubato
