#pragma once

#include <map>
#include <set>

#include "analysis/analysis.h"
#include "binder/leniency.h"
#include "function/foreign_functions.h"

namespace rubato::analysis {

// Stands for the session's catalog or schema if it has none. Names are shown without it.
inline constexpr std::string_view kUnnamed = "?";

std::string displayName(const TableName& name);
// A wildcard is shown as "*".
std::string displayColumn(const std::string& column);
bool isStandIn(const Table& table);

// Supplies the declared functions and, if the options are lenient, guesses what no catalog knows. A statement
// is bound again for as long as that teaches something.
class Guesses final : public Leniency, public ForeignFunctions {
 public:
  explicit Guesses(const Options& options) : options_(options) {}

  // Whether a column has been learned since the last call.
  bool takeNews() { return std::exchange(news_, false); }
  // If the error shows that an unknown function in the query is an aggregate, it is one from now on.
  void learnFrom(const Error& error, const ast::Query& query);
  // Whether the error may come from a wrong guess and not from the statement.
  bool mayHaveCaused(const Error& error) const;
  // Before each binding.
  void forgetDoubts() { doubts_.clear(); }
  // A sentence for each guess.
  std::vector<std::string> notes() const;

  TablePtr standIn(const TableName& name) override;
  void noteColumn(const std::string& column, std::span<const std::string> wildcards) override;
  void noteMaybeOuter(const std::string& column, const std::string& wildcard) override;
  bool isGuessing() const override { return !columnsByWildcard_.empty() || !unknownFunctions_.empty(); }

  bool isAggregate(std::string_view name) const override;
  ScalarFunctionPtr scalar(std::string_view name, std::span<const Type> arguments, Operator op) override;
  AggregateFunctionPtr aggregate(std::string_view name, std::span<const Type> arguments) override;

 private:
  struct Signature {
    Type result;
    bool deterministic = true;
  };

  // Nothing if the built-in functions are to decide.
  std::optional<Signature> signatureOf(std::string_view name, std::span<const Type> arguments,
                                       bool aggregate);

  const Options& options_;
  std::map<std::string, std::set<std::string>> columnsByWildcard_;
  // The columns that any of several stand-ins may have.
  std::map<std::string, std::set<std::string>> doubts_;
  // Columns, and the tables that they were given to.
  std::set<std::pair<std::string, std::string>> maybeOuter_;
  std::set<std::string, std::less<>> unknownFunctions_;
  std::set<std::string, std::less<>> unknownAggregates_;
  bool news_ = false;
};

}  // namespace rubato::analysis
