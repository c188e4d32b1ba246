#pragma once

#include "connector/remote/database.h"

namespace rubato::remote {

// A stored table that a query reads, as it was when the statement was planned.
struct SourceTable {
  TableName name;
  std::shared_ptr<const TableDescription> description;
};

struct RemoteQuery {
  // Names its columns as outputName does.
  std::string select;
  std::vector<Term> outputs;
  std::vector<SourceTable> sources;
};

std::string outputName(size_t position);

// The query that gives exactly the plan's rows, or nothing. All of its scans must be of this database.
std::optional<RemoteQuery> writePlan(const Plan& plan, const Database& database);

}  // namespace rubato::remote
