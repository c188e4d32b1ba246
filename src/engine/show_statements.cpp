#include <algorithm>

#include "engine/statements.h"

namespace rubato {
namespace {

// A table of text. LIKE looks at its first column.
struct Listing {
  std::vector<std::string> headings;
  std::vector<std::vector<std::string>> rows;
};

Listing listNames(std::string heading, std::vector<std::string> names) {
  std::ranges::sort(names);
  Listing listing{{std::move(heading)}};
  for (std::string& name : names) listing.rows.push_back({std::move(name)});
  return listing;
}

Listing listSchemas(const ast::Show& show, const StatementContext& context) {
  const std::string catalog = show.source ? show.source->toString() : context.session.catalog;
  if (catalog.empty()) {
    context.refuse(ErrorCode::kMissingCatalogName,
                   "Catalog must be specified when session catalog is not set");
  }
  return listNames("Schema", context.requireCatalog(catalog).schemas());
}

Listing listTables(const ast::Show& show, const StatementContext& context) {
  const SchemaName name = context.qualifySchema(show.source);
  return listNames("Table", context.requireSchema(name).tables(name.schema));
}

Listing listColumns(const ast::Show& show, StatementContext& context) {
  const TablePtr table = show.path ? context.openFiles(*show.path) : context.requireTable(*show.source);
  Listing listing{{"Column", "Type", "Extra", "Comment"}};
  for (const ColumnSchema& column : table->columns()) {
    listing.rows.push_back({column.name, column.type.toString(), "", ""});
  }
  return listing;
}

Listing listProperties(const Session& session) {
  Listing listing{{"Name", "Value", "Default", "Type", "Description"}};
  for (const SessionProperty& property : sessionProperties()) {
    listing.rows.push_back({std::string(property.name), std::string(session.property(property.name)),
                            std::string(property.defaultValue), property.type().toString(),
                            std::string(property.description)});
  }
  return listing;
}

Listing list(const ast::Show& show, StatementContext& context) {
  switch (show.subject) {
    case ast::Show::Subject::kCatalogs:
      return listNames("Catalog", context.engine.catalogNames());
    case ast::Show::Subject::kSchemas:
      return listSchemas(show, context);
    case ast::Show::Subject::kTables:
      return listTables(show, context);
    case ast::Show::Subject::kColumns:
      return listColumns(show, context);
    case ast::Show::Subject::kSession:
      return listProperties(context.session);
    case ast::Show::Subject::kFunctions:
      break;
  }
  context.refuse(ErrorCode::kNotSupported, "SHOW FUNCTIONS is not supported");
}

bool matchesPattern(const std::string& name, const ast::Show& show, const StatementContext& context) {
  if (!show.pattern) return true;
  ast::Expression like{.kind = ast::ExpressionKind::kLike, .position = context.position};
  const auto addArgument = [&](const std::string& text) {
    like.arguments.push_back(std::make_shared<ast::Expression>(
        ast::Expression{.kind = ast::ExpressionKind::kString, .position = context.position, .text = text}));
  };
  addArgument(name);
  addArgument(*show.pattern);
  if (show.escape) addArgument(*show.escape);
  return bindConstant(like, context.binding).asBool();
}

}  // namespace

void run(const ast::Show& show, StatementContext& context) {
  const Listing listing = list(show, context);
  std::vector<ColumnSchema> columns;
  columns.reserve(listing.headings.size());
  for (const std::string& heading : listing.headings) columns.push_back({heading, Type::varchar()});
  std::vector<std::vector<Value>> rows;
  for (const std::vector<std::string>& texts : listing.rows) {
    if (!matchesPattern(texts.front(), show, context)) continue;
    std::ranges::transform(texts, std::back_inserter(rows.emplace_back()), Value::varchar);
  }
  context.answer(columns, rows);
}

}  // namespace rubato
