// The tables, views and columns that a statement names, even where the optimizer removes them.
#include <algorithm>

#include "analysis/analyses.h"
#include "analysis/guesses.h"
#include "analysis/subject.h"
#include "analysis/syntax_walk.h"
#include "engine/access/statement_access.h"

namespace rubato::analysis {
namespace {

// Finds each table's entry, in order of first mention.
class InputList {
 public:
  explicit InputList(std::vector<Input>& inputs) : inputs_(inputs) {}

  Input& operator[](const TableName& name) {
    const auto [entry, isNew] = places_.try_emplace({name.catalog, name.schema, name.table}, inputs_.size());
    return isNew ? inputs_.emplace_back(Input{name}) : inputs_[entry->second];
  }

 private:
  std::vector<Input>& inputs_;
  std::map<std::tuple<std::string, std::string, std::string>, size_t> places_;
};

// A table is referenced once for each user who reads it.
void addColumns(const ReferencedTable& reference, Input& input) {
  const std::vector<std::string> earlier = std::exchange(input.columns, {});
  for (size_t i = 0; i < reference.named.size(); ++i) {
    if (!reference.named[i] && earlier.empty()) continue;
    std::string name = displayColumn(reference.table->columns()[i].name);
    if (reference.named[i] || std::ranges::count(earlier, name) > 0) input.columns.push_back(std::move(name));
  }
}

// A `*` must not spell out the columns that the user is refused.
void keepSeenColumns(Input& input, const StatementContext& context) {
  const std::vector<ColumnSchema> seen = visibleColumns(*input.table, context);
  std::erase_if(input.columns, [&](const std::string& name) {
    return std::ranges::count(seen, name, &ColumnSchema::name) == 0;
  });
}

void addWrittenNames(const ast::Query& query, const BindContext& context, InputList& inputs) {
  const auto add = [&](const ast::QualifiedName& name) {
    const size_t needed = !context.schema.empty() && !context.catalog.empty() ? 1
                          : !context.catalog.empty()                          ? 2
                                                                              : 3;
    if (name.parts.size() >= needed && name.parts.size() <= 3)
      inputs[qualifyTableName(name, context)].direct = true;
  };
  walkSyntax(query, {add, [](const ast::Expression&) {}});
}

void find(Subject& subject, Result& result) {
  InputList inputs(result.inputs);
  for (const ReferencedTable& reference : subject.references.tables) {
    // What a view is made of is none of the business of a user who is refused.
    if (!reference.direct && !subject.references.denials.empty()) continue;
    Input& input = inputs[reference.table->name()];
    if (!isStandIn(*reference.table)) input.table = reference.table;
    input.direct |= reference.direct;
    addColumns(reference, input);
    if (!subject.references.denials.empty() && input.table) keepSeenColumns(input, subject.context);
  }
  if (!subject.bound && subject.work.query)
    addWrittenNames(*subject.work.query, subject.context.binding, inputs);
}

void write(const Result& result, uint32_t asked, JsonOut& json) {
  json.objects("inputs", result.inputs, [&](const Input& input) {
    json.text("table", displayName(input.name));
    json.text("kind", !input.table ? "unknown" : input.table->view() ? "view" : "table");
    json.boolean("direct", input.direct);
    json.texts("columns", input.columns);
    if (asked & kPredicates) writePredicates(input, json);
    if (asked & kPartitions) writePartitions(input, json);
  });
}

}  // namespace

const Analysis kTablesAnalysis{"tables", kInputs, find, write};

}  // namespace rubato::analysis
