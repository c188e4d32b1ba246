#pragma once

#include "engine/statement_context.h"

namespace rubato {

enum class PropertyHolder : uint8_t { kSchema, kTable, kView, kColumn };

// Evaluates a WITH (name = value) list. What is set to DEFAULT is left out.
ObjectProperties bindProperties(std::span<const ast::Property> given, PropertyHolder holder,
                                const std::string& catalog, const StatementContext& context);

// A column of CREATE TABLE or ADD COLUMN.
ColumnSchema declaredColumn(const ast::ColumnDefinition& column, const std::string& catalog,
                            const StatementContext& context);

// The columns of a table or view made from a query. Throws MISMATCHED_COLUMN_ALIASES.
std::vector<ColumnSchema> queryColumns(const BoundQuery& bound, std::span<const ast::Identifier> aliases);

// Throws unless the columns have distinct names and known types.
void checkColumns(std::span<const ColumnSchema> columns, const StatementContext& context);

}  // namespace rubato
