#pragma once

#include <span>
#include <string>

#include "binder/expressions.h"

namespace rubato {

// Lets a statement be bound although no catalog knows some of its tables. A stand-in takes the place of each.
// It has the columns that earlier bindings of the statement asked for, and a wildcard for all others. They
// are of the type unknown, which coerces to any.
class Leniency {
 public:
  // A wildcard's name is its table's and then this.
  static constexpr std::string_view kWildcardSuffix = ".*";

  virtual ~Leniency() = default;

  virtual TablePtr standIn(const TableName& name) = 0;
  // The statement uses a column that one of these wildcards must stand for.
  virtual void noteColumn(const std::string& column, std::span<const std::string> wildcards) = 0;
  // It was taken for one of the innermost query's, but a wildcard further out could stand for it too.
  virtual void noteMaybeOuter(const std::string& column, const std::string& wildcard) = 0;
  // Whether a value of the type unknown can be anything but NULL so far.
  virtual bool isGuessing() const = 0;
};

namespace binder {

// Whether nothing is known of a value of this type.
bool isGuessed(const Type& type, const Binding& binding);

// For a name that the scope lacks: a value computed from the wildcards that may stand for it. Null if there
// are none.
ExprPtr guessColumn(std::span<const ast::Identifier> name, const Scope& scope, const Binding& binding);

// The field of a row of which nothing is known.
ExprPtr guessField(ExprPtr row, const ast::Identifier& field);

}  // namespace binder
}  // namespace rubato
