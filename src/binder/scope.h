#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "plan/plan.h"
#include "sql/ast.h"

namespace rubato::binder {

// A column as a query can name it.
struct Field {
  // In lower case; empty if it has none.
  std::string name;
  std::string spelling;
  Column column;
  // The alias of its relation, or the table's name as written.
  std::vector<std::string> qualifier;
  // Left out of `*`.
  bool hidden = false;
  // For a column of a table, its flag in ReferencedTable::named; may be null.
  char* named = nullptr;
  // The access rules hide it, so no message may suggest it.
  bool secret = false;

  void noteNamed() const {
    if (named) *named = 1;
  }
  void rename(const ast::Identifier& alias);
  // Whether `prefix`.name can mean it.
  bool isUnder(std::span<const ast::Identifier> prefix) const;
};

// Rows, and the names of their columns. The plan may have more columns than there are fields.
struct Relation {
  PlanPtr plan;
  std::vector<Field> fields;

  std::vector<Column> columns() const;
};

// Throws MISMATCHED_COLUMN_ALIASES, unless there are no aliases or one for each field.
void renameFields(std::vector<Field>& fields, std::span<const ast::Identifier> aliases);

struct GroupedColumns {
  // For each column that is a group key, the column that holds it after grouping.
  std::unordered_map<ColumnId, Column> keys;
  // The first use of any other column. It is raised last: in summ(x), the fault is the function's name.
  std::optional<Error> misuse;
};

// The fields that names can mean, from the innermost query outward. It borrows all that it is given.
class Scope {
 public:
  struct Match {
    const Field* field = nullptr;
    const Scope* scope = nullptr;
  };

  // With `grouped`, the rows have been grouped, and only the keys remain.
  Scope(std::span<const Field> fields, const Scope* outer, GroupedColumns* grouped = nullptr)
      : fields_(fields), outer_(outer), grouped_(grouped) {}

  std::span<const Field> fields() const { return fields_; }
  const Scope* outer() const { return outer_; }

  // These throw AMBIGUOUS_NAME, and give a null field if there is none.
  const Field* findHere(std::span<const ast::Identifier> name) const;
  Match find(std::span<const ast::Identifier> name) const;

  // Throws COLUMN_NOT_FOUND, with the name probably meant.
  Match resolve(std::span<const ast::Identifier> name) const;
  // The column that holds one of this scope's fields.
  Column columnOf(const Field& field, SourcePosition position) const;

 private:
  std::string hintFor(std::span<const ast::Identifier> name) const;

  std::span<const Field> fields_;
  const Scope* outer_;
  GroupedColumns* grouped_;
  // Built at the first look-up.
  mutable std::unordered_multimap<std::string_view, const Field*> byName_;
};

std::string dottedName(std::span<const ast::Identifier> parts);

}  // namespace rubato::binder
