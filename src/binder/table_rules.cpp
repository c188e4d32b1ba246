#include "binder/table_rules.h"

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "binder/expressions.h"
#include "binder/projection.h"
#include "binder/typing.h"
#include "catalog/access/access_rules.h"
#include "plan/barrier.h"
#include "type/coercion.h"

namespace rubato::binder {
namespace {

// A row filter or a mask, as messages call it.
struct RuleLabel {
  ErrorCode code;
  // "row filter for 'hive.web.clicks'"
  std::string text;

  std::string capitalized() const { return asciiUpper(text.substr(0, 1)) + text.substr(1); }
};

ExprPtr failure(ErrorCode code, std::string message, const Type& type) {
  return coerce(
      callFunction("fail", {makeLiteral(Value::ofInteger(Type::integer(), static_cast<int32_t>(code))),
                            makeLiteral(Value::varchar(std::move(message)))}),
      type);
}

bool readsColumns(const Expr& expr) {
  return expr.is(ExprKind::kColumn) ||
         std::ranges::any_of(expr.arguments, [](const ExprPtr& argument) { return readsColumns(*argument); });
}

bool canFailOnStoredValues(const Expr& expr) {
  if (!expr.canFail) return false;
  if (expr.function && (expr.function->canFail || !expr.lambdas.empty())) return readsColumns(expr);
  return std::ranges::any_of(expr.arguments,
                             [](const ExprPtr& argument) { return canFailOnStoredValues(*argument); });
}

// An error's message may quote the value that the rule hides, so another takes its place.
ExprPtr withMuteErrors(const ExprPtr& value, const RuleLabel& label) {
  if (!canFailOnStoredValues(*value)) return value;
  const ExprPtr fails = makeIsNull(makeTry(makeIsNull(value)));
  return makeCase(
      {fails, failure(label.code, label.capitalized() + " failed on a row", value->type), makeTry(value)});
}

// Binds the expressions of one table's rule over its rows.
class RuleBinder {
 public:
  // `stored` is null for rows that are not read from the table.
  RuleBinder(const Table& table, TablePtr stored, std::vector<Field> fields, Binding& binding)
      : table_(table), stored_(std::move(stored)), fields_(std::move(fields)), binding_(binding) {
    const TableName& name = table.name();
    for (Field& field : fields_) field.qualifier = {name.catalog, name.schema, name.table};
  }

  ExprPtr filter(const RuleExpression& filter, Prerequisites& prerequisites) {
    const RuleLabel label{ErrorCode::kInvalidRowFilter,
                          fmt::format("row filter for '{}'", table_.name().toString())};
    std::vector<ExprPtr> conjuncts = conjunctsOf(bind(filter, label, Type::boolean(), prerequisites));
    for (ExprPtr& conjunct : conjuncts) conjunct = withMuteErrors(conjunct, label);
    return makeAnd(std::move(conjuncts));
  }

  ExprPtr mask(const RuleExpression& mask, const Field& field, Prerequisites& prerequisites) {
    const RuleLabel label{ErrorCode::kInvalidColumnMask,
                          fmt::format("column mask for '{}.{}'", table_.name().toString(), field.name)};
    return withMuteErrors(bind(mask, label, field.column.type, prerequisites), label);
  }

 private:
  ExprPtr bind(const RuleExpression& expression, const RuleLabel& label, const Type& type,
               Prerequisites& prerequisites) {
    const Binding::Author author = authorOf(expression, label);
    noteColumnsAs(author);
    const Scope scope(fields_, nullptr);
    ExprPtr value;
    try {
      binding_.writtenBy(author, [&] {
        value = bindExpression(*expression.syntax, {{binding_}, Clause::kWhere, scope, prerequisites});
      });
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kPermissionDenied) throw;
      fail(error.code(), "Invalid {}: {}", label.text, error.message());
    }
    if (!canCoerce(value->type, type)) {
      fail(ErrorCode::kTypeMismatch, "Expected {} to be of type {}, but was {}", label.text, type,
           value->type);
    }
    return coerce(std::move(value), type);
  }

  Binding::Author authorOf(const RuleExpression& expression, const RuleLabel& label) const {
    const Binding::Author& reader = binding_.author();
    // Further in, the same reader meets the same rule.
    const std::vector<Binding::Author>& authors = binding_.authors();
    for (size_t i = 1; i < authors.size(); ++i) {
      if (authors[i].isRule && authors[i].table->name() == table_.name() &&
          authors[i - 1].user == reader.user) {
        fail(label.code, "{} is recursive", label.capitalized());
      }
    }
    return {.table = &table_,
            .catalog = table_.name().catalog,
            .schema = table_.name().schema,
            .user = expression.user.empty() ? reader.user : expression.user,
            .isDefiner = reader.isDefiner,
            .isRule = true};
  }

  // As in Trino, the rule's user must be allowed the columns that it names.
  void noteColumnsAs(const Binding::Author& author) {
    if (!stored_) return;
    ReferencedTable& reference = binding_.context().references->note(stored_, author.user, author.isDefiner);
    reference.namedByRules.resize(fields_.size());
    for (size_t i = 0; i < fields_.size(); ++i) fields_[i].named = &reference.namedByRules[i];
  }

  const Table& table_;
  TablePtr stored_;
  std::vector<Field> fields_;
  Binding& binding_;
};

PlanPtr without(const std::unordered_set<const Plan*>& nodes, const PlanPtr& plan) {
  std::vector<PlanPtr> inputs = plan->inputs();
  for (PlanPtr& input : inputs) input = without(nodes, input);
  return nodes.contains(plan.get()) ? inputs.front() : withInputs(plan, std::move(inputs));
}

bool namesMaskedColumn(const ReferencedTable& reference) {
  for (size_t i = 0; i < reference.named.size(); ++i) {
    if (reference.named[i] &&
        std::ranges::count(reference.maskedColumns, reference.table->columns()[i].name) > 0)
      return true;
  }
  return false;
}

}  // namespace

Relation underRule(Relation rows, const TableRule& rule, ReferencedTable& reference, Binding& binding) {
  const BindContext& context = binding.context();
  RuleBinder binder(*reference.table, reference.table, rows.fields, binding);
  if (rule.filter.syntax) {
    Prerequisites prerequisites;
    const Filter filter{binder.filter(rule.filter, prerequisites)};
    rows.plan = binding.plan(filter, {prerequisites.attach(binding, rows.plan)});
    reference.rowFilter = rule.filter.sql;
  }

  Projection projection(binding, *rows.plan);
  Prerequisites prerequisites;
  reference.maskedColumns.clear();
  for (size_t i = 0; i < rows.fields.size(); ++i) {
    Field& field = rows.fields[i];
    const ColumnRule* limits = rule.column(field.name);
    ExprPtr value = makeColumn(field.column);
    field.secret = field.hidden || (limits && !limits->allowed);
    if (field.secret) {
      // The statement is denied if it names the column. Even so, its values never enter the plan.
      if (!context.references->collectsDenials) value = nullOf(field.column.type);
      field.hidden |= context.rules->hidesDeniedColumns();
    } else if (limits) {
      value = binder.mask(limits->mask, field, prerequisites);
      reference.maskedColumns.push_back(reference.table->columns()[i].name);
    }
    field.column = projection.add(value, field.name);
  }
  rows.plan = projection.over(prerequisites.attach(binding, rows.plan));
  if (rule.filter.syntax || !reference.maskedColumns.empty()) {
    rows.plan = reference.barriers.emplace_back(binding.plan(kBarrier, {rows.plan}));
  }
  return rows;
}

PlanPtr checkedAgainstRule(PlanPtr rows, const Table& table, Binding& binding) {
  const TableRule& rule = binding.context().rules->ruleFor(binding.author().user, table.name());
  const std::vector<Column> columns = rows->outputs();
  std::vector<Field> fields;
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string& name = table.columns()[i].name;
    if (rule.column(name) && rule.column(name)->mask.syntax) {
      fail(ErrorCode::kNotSupported, "Insert into table with column masks is not supported");
    }
    fields.push_back({asciiLower(name), name, columns[i]});
  }
  if (!rule.filter.syntax) return rows;
  Prerequisites prerequisites;
  const Error denial = accessDenied("Cannot insert row that does not match a row filter");
  const Filter check{makeCase(
      {RuleBinder(table, nullptr, std::move(fields), binding).filter(rule.filter, prerequisites),
       makeLiteral(Value::boolean(true)), failure(denial.code(), denial.message(), Type::boolean())})};
  // The check must not sink to rows that the query drops.
  rows = prerequisites.attach(binding, binding.plan(kBarrier, {std::move(rows)}));
  return keepColumns(binding, binding.plan(check, {std::move(rows)}), columns);
}

PlanPtr withoutIdleBarriers(const PlanPtr& plan, References& references) {
  std::unordered_set<const Plan*> idle;
  for (ReferencedTable& reference : references.tables) {
    if (!reference.rowFilter.empty() || namesMaskedColumn(reference)) continue;
    for (const PlanPtr& barrier : std::exchange(reference.barriers, {})) idle.insert(barrier.get());
  }
  return idle.empty() ? plan : without(idle, plan);
}

}  // namespace rubato::binder
