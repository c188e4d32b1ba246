// Adds the schema information_schema to a catalog.
#include <algorithm>
#include <chrono>
#include <map>
#include <numeric>

#include "connector/batch_scan.h"
#include "connector/connectors.h"
#include "expr/conjunct_filter.h"
#include "vector/value_rows.h"

namespace rubato {
namespace {

constexpr std::string_view kSchema = "information_schema";
// The tables about tables start with a catalog, a schema and a table.
constexpr size_t kNameColumns = 3;

// The names that a scan's filters let through: only these tables are looked at.
class Selection {
 public:
  Selection(Connector& connector, std::string catalog, const ScanSpec& spec, QueryContext& query)
      : connector(connector), catalog(std::move(catalog)), query_(query) {
    for (size_t i = 0; i < spec.fields.size(); ++i) {
      if (spec.fields[i].index >= kNameColumns) continue;
      layout_.push_back(spec.columns[i]);
      parts_.push_back(spec.fields[i].index);
    }
    for (const ExprPtr& filter : spec.filters) {
      bool onNames = filter->deterministic;
      forEachColumn(*filter,
                    [&](const Column& column) { onNames &= std::ranges::count(layout_, column) > 0; });
      // Whether an error counts is decided later, on whole rows.
      if (onNames) filters_.push_back(filter->canFail ? trueIfFailing(filter) : filter);
    }
  }

  Connector& connector;
  std::string catalog;

  std::vector<std::string> tablesOf(const std::string& schema) const {
    std::vector<std::string> names = connector.tables(schema);
    ValueRows rows;
    rows.reserve(names.size());
    for (const std::string& name : names) rows.push_back(namesRow(schema, name));
    ConjunctFilter filter(filters_, layout_, {});
    std::vector<std::string> kept;
    size_t first = 0;
    for (const Batch& batch : batchesOf(std::vector(kNameColumns, Type::varchar()), rows)) {
      for (const uint32_t row : filter.select(batch.select(parts_)))
        kept.push_back(std::move(names[first + row]));
      first += batch.rows();
    }
    return kept;
  }

  void forEachTable(const std::string& schema, std::span<const std::string> names,
                    FunctionRef<void(const Table&)> visit) const {
    connector.forEachTable({catalog, schema}, names, [&](const Table& table) {
      query_.checkCancelled();
      visit(table);
    });
  }

  std::vector<Value> namesRow(const std::string& schema, const std::string& table,
                              std::vector<Value> rest = {}) const {
    rest.insert(rest.begin(), {Value::varchar(catalog), Value::varchar(schema), Value::varchar(table)});
    return rest;
  }

 private:
  static ExprPtr trueIfFailing(const ExprPtr& filter) {
    const ExprPtr yes = makeLiteral(Value::boolean(true));
    return makeCoalesce({makeTry(makeCoalesce({filter, makeLiteral(Value::boolean(false))})), yes});
  }

  QueryContext& query_;
  std::vector<Column> layout_;
  std::vector<size_t> parts_;
  std::vector<ExprPtr> filters_;
};

void listSchema(const Selection& selection, const std::string& schema, ValueRows& rows) {
  rows.push_back({Value::varchar(selection.catalog), Value::varchar(schema)});
}

void listTables(const Selection& selection, const std::string& schema, ValueRows& rows) {
  const std::vector<std::string> views = selection.connector.views(schema);
  for (const std::string& name : selection.tablesOf(schema)) {
    const bool isView = std::ranges::binary_search(views, name);
    rows.push_back(selection.namesRow(schema, name, {Value::varchar(isView ? "VIEW" : "BASE TABLE")}));
  }
}

void listViews(const Selection& selection, const std::string& schema, ValueRows& rows) {
  selection.forEachTable(schema, selection.connector.views(schema), [&](const Table& table) {
    // A table may have taken the view's name meanwhile.
    if (const ViewDefinition* view = table.view()) {
      rows.push_back(selection.namesRow(schema, table.name().table, {Value::varchar(view->sql)}));
    }
  });
}

void listColumns(const Selection& selection, const std::string& schema, ValueRows& rows) {
  selection.forEachTable(schema, selection.tablesOf(schema), [&](const Table& table) {
    int64_t position = 0;
    for (const ColumnSchema& column : table.visibleColumns()) {
      rows.push_back(selection.namesRow(
          schema, table.name().table,
          {Value::varchar(column.name), Value::bigint(++position), Value::null(Type::varchar()),
           Value::varchar(column.nullable ? "YES" : "NO"), Value::varchar(column.type.toString())}));
    }
  });
}

struct Definition {
  std::vector<std::string_view> columns;
  // Null for the tables about roles and privileges, of which there are none.
  void (*list)(const Selection& selection, const std::string& schema, ValueRows& rows) = nullptr;
};

const std::map<std::string, Definition>& definitions() {
  static const std::map<std::string, Definition> all = {
      {"applicable_roles", {{"grantee", "grantee_type", "role_name", "is_grantable"}}},
      {"columns",
       {{"table_catalog", "table_schema", "table_name", "column_name", "ordinal_position", "column_default",
         "is_nullable", "data_type"},
        listColumns}},
      {"enabled_roles", {{"role_name"}}},
      {"roles", {{"role_name"}}},
      {"schemata", {{"catalog_name", "schema_name"}, listSchema}},
      {"table_privileges",
       {{"grantor", "grantor_type", "grantee", "grantee_type", "table_catalog", "table_schema", "table_name",
         "privilege_type", "is_grantable", "with_hierarchy"}}},
      {"tables", {{"table_catalog", "table_schema", "table_name", "table_type"}, listTables}},
      {"views", {{"table_catalog", "table_schema", "table_name", "view_definition"}, listViews}}};
  return all;
}

class MetadataTable final : public ConnectorTable {
 public:
  MetadataTable(TableName name, const Definition& definition, Connector& connector)
      : name_(std::move(name)), definition_(definition), connector_(connector) {
    for (const std::string_view column : definition.columns) {
      columns_.push_back(
          {std::string(column), column == "ordinal_position" ? Type::bigint() : Type::varchar()});
    }
  }

  const TableName& name() const override { return name_; }
  const std::vector<ColumnSchema>& columns() const override { return columns_; }
  // Any other table may have changed.
  std::string version() const override {
    return fmt::to_string(std::chrono::system_clock::now().time_since_epoch().count());
  }
  bool allowsSampling() const override { return false; }
  double estimateRows() const override { return kBatchRows; }
  ColumnEstimate estimateColumn(size_t) const override { return {}; }
  bool acceptsFilters() const override { return true; }

  std::unique_ptr<TableScan> scan(ScanSpec spec, QueryContext& query) const override {
    ValueRows rows;
    if (definition_.list) {
      const Selection selection(connector_, name_.catalog, spec, query);
      std::vector<std::string> schemas = connector_.schemas();
      // As in Trino, its own tables are listed even if access rules hide the schema.
      if (name_.table != "schemata" && std::ranges::count(schemas, kSchema) == 0)
        schemas.emplace_back(kSchema);
      for (const std::string& schema : schemas) definition_.list(selection, schema, rows);
    }
    std::vector<Batch> batches = filtered(rows, spec);
    const size_t count = batches.size();
    return makeBatchScan(count, [batches = std::move(batches)](size_t index) { return batches[index]; });
  }

 private:
  std::vector<Batch> filtered(const ValueRows& rows, const ScanSpec& spec) const {
    std::vector<Type> types;
    std::ranges::transform(columns_, std::back_inserter(types), &ColumnSchema::type);
    std::vector<size_t> fields;
    std::ranges::transform(spec.fields, std::back_inserter(fields), &FieldSpec::index);
    std::vector<size_t> outputs(spec.outputCount);
    std::iota(outputs.begin(), outputs.end(), 0);
    ConjunctFilter filter(spec.filters, spec.columns, std::move(outputs));
    std::vector<Batch> batches = batchesOf(types, rows);
    for (Batch& batch : batches) {
      batch = filter.apply(batch.select(fields));
      batch.load();
    }
    return batches;
  }

  TableName name_;
  const Definition& definition_;
  Connector& connector_;
  std::vector<ColumnSchema> columns_;
};

class DescribedConnector final : public Connector {
 public:
  explicit DescribedConnector(std::unique_ptr<Connector> inner) : inner_(std::move(inner)) {}

  std::vector<std::string> schemas() override {
    std::vector<std::string> names = inner_->schemas();
    names.emplace_back(kSchema);
    return names;
  }
  bool hasSchema(const std::string& schema) override {
    return schema == kSchema || inner_->hasSchema(schema);
  }

  std::vector<std::string> tables(const std::string& schema) override {
    if (schema != kSchema) return inner_->tables(schema);
    std::vector<std::string> names;
    for (const auto& [name, definition] : definitions()) names.push_back(name);
    return names;
  }
  std::vector<std::string> views(const std::string& schema) override { return inner_->views(schema); }

  std::shared_ptr<const ConnectorTable> findTable(const TableName& name) override {
    return name.schema == kSchema ? findMetadataTable(name, *this) : inner_->findTable(name);
  }
  void forEachTable(const SchemaName& schema, std::span<const std::string> names,
                    FunctionRef<void(const Table&)> visit) override {
    if (schema.schema == kSchema) return Connector::forEachTable(schema, names, visit);
    inner_->forEachTable(schema, names, visit);
  }

  std::vector<PropertySpec> tablePropertySpecs() override { return inner_->tablePropertySpecs(); }
  std::vector<PropertySpec> schemaPropertySpecs() override { return inner_->schemaPropertySpecs(); }
  ObjectProperties tableProperties(const TableName& name) override {
    return name.schema == kSchema ? ObjectProperties() : inner_->tableProperties(name);
  }
  ObjectProperties schemaProperties(const std::string& schema) override {
    return schema == kSchema ? ObjectProperties() : inner_->schemaProperties(schema);
  }

  void createSchema(const std::string& schema, const ObjectProperties& properties,
                    const std::string& owner) override {
    inner_->createSchema(schema, properties, owner);
  }
  void dropSchema(const std::string& schema) override { inner_->dropSchema(schema); }
  void renameSchema(const std::string& schema, const std::string& newName) override {
    writerOf({.schema = schema}).renameSchema(schema, newName);
  }
  std::unique_ptr<TableSink> createTable(const NewRelation& table, const WriteSession& session) override {
    return writerOf(table.name).createTable(table, session);
  }
  void createView(const NewRelation& relation, const ViewDefinition& view, bool replace) override {
    writerOf(relation.name).createView(relation, view, replace);
  }
  std::unique_ptr<TableSink> insertInto(const Table& table, const WriteSession& session) override {
    return writerOf(table.name()).insertInto(table, session);
  }
  void addColumn(const TableName& name, const ColumnSchema& column) override {
    writerOf(name).addColumn(name, column);
  }
  void dropColumn(const TableName& name, const std::string& column) override {
    writerOf(name).dropColumn(name, column);
  }
  void renameColumn(const TableName& name, const std::string& column, const std::string& newName) override {
    writerOf(name).renameColumn(name, column, newName);
  }
  void dropTable(const TableName& name) override { writerOf(name).dropTable(name); }
  void renameTable(const TableName& name, const TableName& newName) override {
    writerOf(name).renameTable(name, newName);
  }
  void setComment(const TableName& name, const std::optional<std::string>& column,
                  const std::optional<std::string>& comment) override {
    writerOf(name).setComment(name, column, comment);
  }

 private:
  Connector& writerOf(const TableName& name) const {
    if (name.schema == kSchema) fail(ErrorCode::kNotSupported, "{} cannot be changed", kSchema);
    return *inner_;
  }

  std::unique_ptr<Connector> inner_;
};

}  // namespace

std::shared_ptr<const ConnectorTable> findMetadataTable(const TableName& name, Connector& connector) {
  const auto found = definitions().find(name.table);
  return found == definitions().end() ? nullptr
                                      : std::make_shared<MetadataTable>(name, found->second, connector);
}

std::unique_ptr<Connector> withInformationSchema(std::unique_ptr<Connector> connector) {
  return std::make_unique<DescribedConnector>(std::move(connector));
}

}  // namespace rubato
