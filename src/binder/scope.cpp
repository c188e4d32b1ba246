#include "binder/scope.h"

#include <algorithm>

#include "base/text.h"

namespace rubato::binder {

void Field::rename(const ast::Identifier& alias) {
  name = alias.name;
  spelling = alias.spelling;
}

bool Field::isUnder(std::span<const ast::Identifier> prefix) const {
  return prefix.size() <= qualifier.size() &&
         std::ranges::equal(prefix, std::span(qualifier).last(prefix.size()), {}, &ast::Identifier::name);
}

std::vector<Column> Relation::columns() const {
  std::vector<Column> columns;
  columns.reserve(fields.size());
  for (const Field& field : fields) columns.push_back(field.column);
  return columns;
}

void renameFields(std::vector<Field>& fields, std::span<const ast::Identifier> aliases) {
  if (!aliases.empty()) std::erase_if(fields, [](const Field& field) { return field.hidden; });
  if (!aliases.empty() && aliases.size() != fields.size()) {
    failAt(aliases.front().position, ErrorCode::kMismatchedColumnAliases,
           "Column alias list has {} entries but relation has {} columns", aliases.size(), fields.size());
  }
  for (size_t i = 0; i < aliases.size(); ++i) fields[i].rename(aliases[i]);
}

const Field* Scope::findHere(std::span<const ast::Identifier> name) const {
  // Up to here, a scope's few look-ups cost less than an index does.
  constexpr size_t kMaxSearchedFields = 256;
  const Field* found = nullptr;
  const auto consider = [&](const Field& field) {
    if (!field.isUnder(name.first(name.size() - 1))) return;
    if (found) {
      failAt(name.front().position, ErrorCode::kAmbiguousName, "Column '{}' is ambiguous", dottedName(name));
    }
    found = &field;
  };
  if (fields_.size() <= kMaxSearchedFields) {
    for (const Field& field : fields_) {
      if (field.name == name.back().name) consider(field);
    }
    return found;
  }
  if (byName_.empty()) {
    byName_.reserve(fields_.size());
    for (const Field& field : fields_) byName_.emplace(field.name, &field);
  }
  for (auto [entry, end] = byName_.equal_range(name.back().name); entry != end; ++entry)
    consider(*entry->second);
  return found;
}

Scope::Match Scope::find(std::span<const ast::Identifier> name) const {
  for (const Scope* scope = this; scope; scope = scope->outer_) {
    if (const Field* field = scope->findHere(name)) return {field, scope};
    // In t.x, a row named t, such as a lambda's parameter, hides a relation t further out.
    const Field* row = name.size() > 1 ? scope->findHere(name.first(1)) : nullptr;
    if (row && row->column.type.is(TypeKind::kRow)) break;
  }
  return {};
}

Scope::Match Scope::resolve(std::span<const ast::Identifier> name) const {
  if (const Match match = find(name); match.field) return match;
  failAt(name.front().position, ErrorCode::kColumnNotFound, "Column '{}' cannot be resolved{}",
         dottedName(name), hintFor(name));
}

Column Scope::columnOf(const Field& field, SourcePosition position) const {
  field.noteNamed();
  if (!grouped_) return field.column;
  if (const auto key = grouped_->keys.find(field.column.id); key != grouped_->keys.end()) return key->second;
  if (!grouped_->misuse) {
    grouped_->misuse.emplace(
        ErrorCode::kExpressionNotAggregate,
        fmt::format("'{}' must be an aggregate expression or appear in GROUP BY clause", field.name),
        position);
  }
  return field.column;
}

// A near name under the same qualifier, or else the same name under another.
std::string Scope::hintFor(std::span<const ast::Identifier> name) const {
  const std::span prefix = name.first(name.size() - 1);
  std::vector<std::string> siblings;
  std::vector<std::string> namesakes;
  for (const Scope* scope = this; scope; scope = scope->outer_) {
    for (const Field& field : scope->fields_) {
      if (field.secret) continue;
      if (field.name == name.back().name) {
        namesakes.push_back(field.qualifier.empty() ? field.name : field.qualifier.back() + "." + field.name);
      } else if (!field.name.empty() && field.isUnder(prefix)) {
        siblings.push_back(field.name);
      }
    }
  }
  std::string hint = didYouMean(name.back().name, siblings);
  if (!hint.empty() || namesakes.empty()) return hint;
  return fmt::format(". Did you mean '{}'?", namesakes.front());
}

std::string dottedName(std::span<const ast::Identifier> parts) {
  return ast::QualifiedName{{parts.begin(), parts.end()}}.toString();
}

}  // namespace rubato::binder
