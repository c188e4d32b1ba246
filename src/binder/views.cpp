#include "binder/views.h"

#include "binder/projection.h"
#include "binder/typing.h"
#include "sql/parser.h"
#include "type/coercion.h"

namespace rubato::binder {
namespace {

// Each use parses the text again, and pays for that too.
constexpr int64_t kTextBytesPerPlanUnit = 64;

Relation planStoredQuery(const Table& view, Binding& binding) {
  const std::string& sql = view.view()->sql;
  binding.grow(std::ssize(sql) / kTextBytesPerPlanUnit);
  try {
    return planQuery(*std::get<ast::QueryPtr>(parseStatement(sql).node), {binding});
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kPermissionDenied) throw;
    // A limit is the whole statement's, though no place in the view's text is a place in that.
    if (error.code() == ErrorCode::kStackOverflow || error.code() == ErrorCode::kQueryTextTooLarge) {
      throw Error(error.code(), error.message());
    }
    fail(ErrorCode::kInvalidView, "Failed analyzing stored view '{}': {}", view.name().toString(),
         error.what());
  }
}

// Empty if there is none.
std::string findDifference(std::span<const ColumnSchema> stored, std::span<const Field> fields) {
  if (stored.size() != fields.size()) {
    return fmt::format("it has {} columns, but its query now has {}", stored.size(), fields.size());
  }
  for (size_t i = 0; i < stored.size(); ++i) {
    if (fields[i].name != stored[i].name || !canCoerce(fields[i].column.type, stored[i].type)) {
      return fmt::format("its column {} is [{}] of type {}, but its query now gives [{}] of type {}", i + 1,
                         stored[i].name, stored[i].type, fields[i].name, fields[i].column.type);
    }
  }
  return {};
}

}  // namespace

Relation planView(const Table& view, Binding& binding) {
  Relation relation;
  binding.insideView(view, [&] { relation = planStoredQuery(view, binding); });
  if (const std::string difference = findDifference(view.columns(), relation.fields); !difference.empty()) {
    fail(ErrorCode::kViewIsStale, "View '{}' is stale or in invalid state: {}", view.name().toString(),
         difference);
  }
  Projection projection(binding, *relation.plan);
  for (size_t i = 0; i < relation.fields.size(); ++i) {
    Field& field = relation.fields[i];
    field.column = projection.add(coerce(makeColumn(field.column), view.columns()[i].type), field.name);
  }
  relation.plan = projection.over(relation.plan);
  return relation;
}

}  // namespace rubato::binder
