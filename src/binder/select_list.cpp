#include "binder/select_list.h"

#include <algorithm>

#include "base/text.h"
#include "binder/nested_values.h"
#include "sql/grammar.h"

namespace rubato::binder {
namespace {

using Kind = ast::ExpressionKind;

OutputItem singleItem(const ast::SelectItem& item) {
  OutputItem result{.expression = item.expression.get(), .position = item.position};
  if (!item.aliases.empty()) {
    result.output.rename(item.aliases.front());
  } else if (item.expression->is(Kind::kName) || item.expression->is(Kind::kField)) {
    result.output.rename(item.expression->names.back());
  }
  return result;
}

[[noreturn]] void noSuchRelation(const ast::SelectItem& item, const Scope& source) {
  const std::vector<ast::Identifier>& prefix = item.expression->names;
  std::vector<std::string> relations;
  for (const Field& field : source.fields()) {
    if (!field.qualifier.empty()) relations.push_back(field.qualifier.back());
  }
  const std::string name = dottedName(prefix);
  failAt(item.position, ErrorCode::kTableNotFound, "Unable to resolve reference {}{}", name,
         didYouMean(name, relations));
}

std::vector<const Field*> fieldsOfStar(const ast::SelectItem& item, const Scope& source) {
  std::vector<const Field*> fields;
  // t.* may mean a relation of an enclosing query.
  for (const Scope* scope = &source; scope && fields.empty();
       scope = item.expression ? scope->outer() : nullptr) {
    for (const Field& field : scope->fields()) {
      if (field.hidden) continue;
      if (!item.expression || field.isUnder(item.expression->names)) fields.push_back(&field);
    }
  }
  if (fields.empty() && item.expression) noSuchRelation(item, source);
  return fields;
}

// As in Trino, a column of a row type has to be qualified: t.r.*, as r.* means a relation.
bool isStarOfRow(const ast::SelectItem& item, const Scope& source) {
  if (!item.expression) return false;
  if (!item.expression->is(Kind::kName)) return true;
  const NamePath path = findPath(item.expression->names, source);
  return path.column && item.expression->names.size() - path.fields.size() > 1;
}

void appendFieldsOfRow(const ast::SelectItem& item, const Type& type, std::vector<OutputItem>& items) {
  if (!type.is(TypeKind::kRow)) {
    failAt(item.position, ErrorCode::kTypeMismatch, "Cannot take the fields of a value of type {}", type);
  }
  std::vector<Field> names;
  for (const std::string& name : type.fieldNames()) names.push_back({asciiLower(name), name});
  renameFields(names, item.aliases);
  for (size_t i = 0; i < names.size(); ++i) {
    const ast::ExpressionPtr index = grammar::share({.kind = Kind::kInteger, .text = std::to_string(i + 1)});
    const ast::ExpressionPtr field = grammar::share(
        {.kind = Kind::kSubscript, .position = item.position, .arguments = {item.expression, index}});
    items.push_back(
        {.expression = field.get(), .output = names[i], .position = item.position, .implied = field});
  }
}

void appendStar(const ast::SelectItem& item, const Scope& source, std::vector<OutputItem>& items) {
  const std::vector<const Field*> fields = fieldsOfStar(item, source);
  std::vector<Field> names;
  names.reserve(fields.size());
  for (const Field* field : fields) {
    field->noteNamed();
    names.push_back({field->name, field->spelling});
  }
  renameFields(names, item.aliases);
  for (size_t i = 0; i < fields.size(); ++i) items.push_back({nullptr, fields[i], names[i], item.position});
}

}  // namespace

std::vector<OutputItem> expandSelectList(const ast::Select& select, const Scope& source, TypeFinder typeOf,
                                         Binding& binding) {
  std::vector<OutputItem> items;
  for (const ast::SelectItem& item : select.items) {
    if (!item.star) {
      items.push_back(singleItem(item));
      continue;
    }
    if (!item.expression && source.fields().empty()) {
      failAt(item.position, ErrorCode::kColumnNotFound, "SELECT * not allowed {}",
             select.from ? "from relation that has no columns" : "in queries without FROM clause");
    }
    const size_t before = items.size();
    if (isStarOfRow(item, source)) {
      appendFieldsOfRow(item, typeOf(*item.expression), items);
    } else {
      appendStar(item, source, items);
    }
    binding.grow(static_cast<int64_t>(items.size() - before));
  }
  return items;
}

std::optional<size_t> ordinalOf(const ast::Expression& node, size_t columns, std::string_view clause) {
  if (!node.is(Kind::kInteger)) return std::nullopt;
  const int64_t ordinal = std::stoll(node.text);
  if (ordinal < 1 || static_cast<size_t>(ordinal) > columns) {
    failAt(node.position, ErrorCode::kInvalidColumnReference, "{} position {} is not in select list", clause,
           ordinal);
  }
  return ordinal - 1;
}

}  // namespace rubato::binder
