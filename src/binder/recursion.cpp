#include "binder/recursion.h"

#include "binder/projection.h"
#include "binder/recursive_table.h"
#include "binder/syntax_search.h"
#include "binder/typing.h"
#include "type/coercion.h"

namespace rubato::binder {
namespace {

struct Reference {
  SourcePosition position;
  // The outermost place around it in which a step may not refer to itself, or empty.
  std::string_view forbiddenPlace;
};

// Finds the uses of a query's name, in the order of the text.
class ReferenceFinder {
 public:
  template <typename Node>
  static std::vector<Reference> find(const Node& node, const ast::Identifier& name) {
    ReferenceFinder finder(name.name);
    finder.visit(node);
    return std::move(finder.found_);
  }

 private:
  explicit ReferenceFinder(std::string_view name) : name_(name) {}

  template <typename Node>
  void visit(const std::shared_ptr<const Node>& node) {
    if (node) visit(*node);
  }
  template <typename Node>
  void visit(const std::vector<Node>& nodes) {
    for (const Node& node : nodes) visit(node);
  }
  template <typename Node>
  void visitInside(std::string_view forbiddenPlace, const Node& node) {
    const size_t first = found_.size();
    visit(node);
    if (forbiddenPlace.empty()) return;
    for (size_t i = first; i < found_.size(); ++i) found_[i].forbiddenPlace = forbiddenPlace;
  }

  void visit(const ast::Expression& root) {
    findNode(root, [&](const ast::Expression& node) {
      visit(node.query);
      return false;
    });
  }

  void visit(const ast::Query& query) {
    if (query.recursive) {
      failAt(query.with.front().name.position, ErrorCode::kNestedRecursive, "nested recursive WITH query");
    }
    const bool outerHidden = hidden_;
    for (const ast::NamedQuery& named : query.with) {
      visit(named.query);
      hidden_ = hidden_ || named.name.name == name_;
    }
    std::visit([this](const auto& body) { visit(body); }, query.body);
    visit(query.orderBy);
    hidden_ = outerHidden;
  }

  void visit(const ast::SortItem& item) { visit(item.key); }
  void visit(const ast::Values& values) { visit(values.rows); }

  void visit(const ast::Select& select) {
    for (const ast::SelectItem& item : select.items) visit(item.expression);
    visit(select.from);
    visit(select.where);
    if (select.groupBy) {
      for (const ast::GroupingElement& element : select.groupBy->elements) visit(element.sets);
    }
    visit(select.having);
    for (const ast::NamedWindow& named : select.windows) {
      visit(named.window.partitionBy);
      visit(named.window.orderBy);
    }
  }

  static std::string_view forbiddenOperand(const ast::SetOperation& operation, bool first) {
    if (operation.op == ast::SetOperator::kUnion) return {};
    if (operation.op == ast::SetOperator::kIntersect) return operation.all ? "INTERSECT ALL" : "";
    if (first) return operation.all ? "left relation of EXCEPT ALL" : "";
    return operation.all ? "right relation of EXCEPT ALL" : "right relation of EXCEPT DISTINCT";
  }

  void visit(const ast::SetOperation& operation) {
    for (size_t i = 0; i < operation.operands.size(); ++i) {
      visitInside(forbiddenOperand(operation, i == 0), operation.operands[i]);
    }
  }

  void visit(const ast::Join& join) {
    using enum ast::JoinType;
    const ast::JoinType type = join.type;
    visitInside(type == kRight  ? "left source of RIGHT join"
                : type == kFull ? "left source of FULL join"
                                : "",
                join.left);
    visitInside(type == kLeft   ? "right source of LEFT join"
                : type == kFull ? "right source of FULL join"
                                : "",
                join.right);
    visit(join.on);
  }

  // The binder refuses the kinds that are left out, or they hold no query.
  void visit(const ast::Relation& relation) {
    const auto* node = &relation.node;
    if (const auto* table = std::get_if<ast::TableReference>(node)) {
      const std::vector<ast::Identifier>& name = table->name.parts;
      if (!hidden_ && name.size() == 1 && name[0].name == name_) found_.push_back({relation.position});
    }
    if (const auto* derived = std::get_if<ast::DerivedTable>(node)) visit(derived->query);
    if (const auto* unnest = std::get_if<ast::Unnest>(node)) visit(unnest->arguments);
    if (const auto* aliased = std::get_if<ast::AliasedRelation>(node)) visit(aliased->input);
    if (const auto* sampled = std::get_if<ast::SampledRelation>(node)) visit(sampled->input);
    if (const auto* join = std::get_if<ast::Join>(node)) visit(*join);
  }

  std::string_view name_;
  // By an inner WITH query of the same name.
  bool hidden_ = false;
  std::vector<Reference> found_;
};

[[noreturn]] void refuse(const Reference& reference, std::string_view why) {
  failAt(reference.position, ErrorCode::kInvalidRecursiveReference, "{}", why);
}

// All operands but the last.
ast::Query baseOf(const ast::Query& query) {
  ast::SetOperation operation = std::get<ast::SetOperation>(query.body);
  operation.operands.pop_back();
  if (operation.operands.size() == 1) return *operation.operands.front();
  return {.body = std::move(operation), .position = query.position};
}

void checkStep(const ast::Query& step, const ast::Identifier& name, const Reference& reference) {
  const ast::Query* inner = &step;
  for (;; inner = std::get<ast::QueryPtr>(inner->body).get()) {
    // The limit of a SELECT is its own, and allowed.
    if (inner->limit && !std::holds_alternative<ast::Select>(inner->body)) {
      failAt(inner->limit->position, ErrorCode::kInvalidLimitClause,
             "FETCH FIRST / LIMIT clause in the step relation of recursion");
    }
    if (!std::holds_alternative<ast::QueryPtr>(inner->body)) break;
  }
  const auto* select = std::get_if<ast::Select>(&inner->body);
  if (!select || ReferenceFinder::find(select->from, name).empty()) {
    refuse(reference, "recursive reference outside of FROM clause of the step relation of recursion");
  }
}

void refuseClauses(const ast::Query& query) {
  const auto refuseClause = [](SourcePosition position, std::string_view clause) {
    failAt(position, ErrorCode::kNotSupported, "immediate {} clause in recursive query is not supported",
           clause);
  };
  if (!query.with.empty()) refuseClause(query.with.front().name.position, "WITH");
  if (!query.orderBy.empty()) refuseClause(query.orderBy.front().key->position, "ORDER BY");
  if (query.offset) refuseClause(query.offset->position, "OFFSET");
  if (query.limit) refuseClause(query.limit->position, "FETCH FIRST / LIMIT");
  if (query.prelude) refuseClause(query.position, "WITH");
  if (std::get<ast::SetOperation>(query.body).corresponding) refuseClause(query.position, "CORRESPONDING");
}

// The base alone decides the types.
PlanPtr convertedStep(const Relation& step, const std::vector<ColumnSchema>& columns, Binding& binding) {
  if (step.fields.size() != columns.size()) {
    fail(ErrorCode::kTypeMismatch,
         "base and step relations of recursion have different number of fields: {}, {}", columns.size(),
         step.fields.size());
  }
  Projection projection(binding, *step.plan);
  for (size_t i = 0; i < columns.size(); ++i) {
    const Column& column = step.fields[i].column;
    if (!canCoerce(column.type, columns[i].type)) {
      fail(ErrorCode::kTypeMismatch,
           "recursion step relation output type ({}) is not coercible to recursion base relation output type "
           "({}) at column {}",
           column.type, columns[i].type, i + 1);
    }
    projection.add(coerce(makeColumn(column), columns[i].type), columns[i].name);
  }
  return projection.over(step.plan);
}

}  // namespace

bool isRecursive(const ast::NamedQuery& named) {
  const ast::Query& query = *named.query;
  const std::vector<Reference> references = ReferenceFinder::find(query, named.name);
  if (references.empty()) return false;
  const auto* operation = std::get_if<ast::SetOperation>(&query.body);
  const bool isUnion = operation && operation->op == ast::SetOperator::kUnion;
  if (const auto inBase =
          isUnion ? ReferenceFinder::find(baseOf(query), named.name) : std::vector<Reference>();
      !inBase.empty()) {
    refuse(inBase[0], "WITH table name is referenced in the base relation of recursion");
  }
  const auto inStep =
      isUnion ? ReferenceFinder::find(operation->operands.back(), named.name) : std::vector<Reference>();
  if (inStep.empty()) refuse(references[0], "recursive reference not allowed in this context");
  if (inStep.size() > 1) refuse(inStep[1], "multiple recursive references in the step relation of recursion");
  checkStep(*operation->operands.back(), named.name, inStep[0]);
  refuseClauses(query);
  if (!inStep[0].forbiddenPlace.empty()) {
    refuse(inStep[0], fmt::format("recursive reference in {}", inStep[0].forbiddenPlace));
  }
  return true;
}

TablePtr bindRecursion(const ast::NamedQuery& named, const Surroundings& surroundings,
                       TablePtr& previousLevel) {
  Relation base = planQuery(baseOf(*named.query), surroundings);
  renameFields(base.fields, named.columns);
  std::vector<ColumnSchema> columns;
  columns.reserve(base.fields.size());
  for (const Field& field : base.fields) columns.push_back({field.spelling, field.column.type});
  previousLevel = std::make_shared<RecursiveTable>(named.name.name, columns, RecursiveTable::Definition());

  const ast::Query& stepQuery = *std::get<ast::SetOperation>(named.query->body).operands.back();
  PlanPtr step = withPosition(stepQuery.position, [&] {
    return convertedStep(planQuery(stepQuery, surroundings), columns, surroundings.binding);
  });
  return std::make_shared<RecursiveTable>(
      named.name.name, std::move(columns),
      RecursiveTable::Definition{base.plan, std::move(step), previousLevel});
}

}  // namespace rubato::binder
