#pragma once

#include <deque>
#include <string>
#include <vector>

#include "base/error.h"
#include "catalog/table.h"

namespace rubato {

// A table or view that a statement names, as one user reads it.
struct ReferencedTable {
  TablePtr table;
  // The session's user, or the owner of the view that names it, or the user of a row filter or mask.
  std::string user;
  // False if only views, row filters or masks name it.
  bool direct = false;
  // A view that runs as its owner shows it to another user, which takes GRANT_SELECT.
  bool throughDefiner = false;
  // For each column of the table, whether it is named, by `*` too.
  std::vector<char> named;
  // The same for the table's own row filter and masks; empty if it has none.
  std::vector<char> namedByRules;
  // The SQL of the row filter that applies, or empty; and the names of the masked columns.
  std::string rowFilter;
  std::vector<std::string> maskedColumns;
  // The plan's barriers above them; see plan/barrier.h.
  std::vector<std::shared_ptr<const Plan>> barriers;

  bool names(size_t column) const { return named[column] || (!namedByRules.empty() && namedByRules[column]); }
  // In the table's order.
  std::vector<std::string> namedColumns() const;
};

// What a statement names, whether or not its plan needs it. The binder fills it in if BindContext points to
// it. WITH queries are no tables, and neither is the target of a write.
struct References {
  // In order of first mention. A table is there once for each way in which it is read.
  std::deque<ReferencedTable> tables;

  // If set, a statement that is denied something is bound all the same, and must not run.
  bool collectsDenials = false;
  // PERMISSION_DENIED errors, each once.
  std::vector<Error> denials;

  // Finds or adds the entry. Entries never move.
  ReferencedTable& note(const TablePtr& table, const std::string& user, bool throughDefiner);
  // Collects or throws.
  void deny(Error denial);
};

}  // namespace rubato
