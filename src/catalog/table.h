#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "type/value.h"

namespace rubato {

// All in lower case. For files named in the query, `table` is the path as written and the rest is empty.
struct TableName {
  std::string catalog;
  std::string schema;
  std::string table;

  std::string toString() const { return catalog.empty() ? table : catalog + "." + schema + "." + table; }
};

struct ColumnSchema {
  std::string name;
  Type type;
};

// For estimates only: no answer may depend on these.
struct ColumnEstimate {
  std::optional<Value> min;
  std::optional<Value> max;
  std::optional<double> distinctValues;
  double nullFraction = 0;
};

// One state of a table: a statement sees the same columns and data however long it runs.
class Table {
 public:
  virtual ~Table() = default;

  virtual const TableName& name() const = 0;
  virtual const std::vector<ColumnSchema>& columns() const = 0;
  // Differs whenever the data or the columns may differ.
  virtual std::string version() const = 0;

  virtual double estimateRows() const = 0;
  virtual ColumnEstimate estimateColumn(size_t index) const = 0;
  // Whether its scans run filters themselves. If not, they are given none.
  virtual bool acceptsFilters() const { return false; }
};

using TablePtr = std::shared_ptr<const Table>;

}  // namespace rubato
