#include "connector/remote/remote_connector.h"

#include "base/text.h"
#include "connector/remote/remote_table.h"

namespace rubato::remote {
namespace {

std::vector<std::string> lowerCased(std::vector<std::string> names) {
  for (std::string& name : names) name = asciiLower(name);
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

class RemoteConnector final : public Connector {
 public:
  RemoteConnector(const CatalogProperties& properties, std::unique_ptr<Database> database)
      : database_(std::move(database)),
        ignoresCase_(properties.flag("case-insensitive-name-matching", false)) {}

  std::vector<std::string> schemas() override { return lowerCased(database_->schemas(*database_->begin())); }

  std::vector<std::string> tables(const std::string& schema) override {
    const Transaction connection = database_->begin();
    const std::optional<std::string> spelled = spelling(schema, database_->schemas(*connection));
    return spelled ? lowerCased(database_->tables(*connection, *spelled)) : std::vector<std::string>();
  }

  std::shared_ptr<const ConnectorTable> findTable(const TableName& name) override {
    if (!isSendableText(name.schema) || !isSendableText(name.table)) return nullptr;
    std::optional<TableDescription> description = describe(name);
    if (!description) return nullptr;
    if (description->columns.empty()) {
      fail(ErrorCode::kNotSupported,
           "Table {} has no column of a supported type (see unsupported-type-handling)", name.toString());
    }
    return std::make_shared<RemoteTable>(
        *database_, SourceTable{name, std::make_shared<TableDescription>(std::move(*description))});
  }

  void forEachTable(const SchemaName& schema, std::span<const std::string> names,
                    FunctionRef<void(const Table&)> visit) override {
    for (const std::string& name : names) {
      try {
        Connector::forEachTable(schema, {&name, 1}, visit);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kNotSupported && error.code() != ErrorCode::kAmbiguousName) throw;
      }
    }
  }

 private:
  std::optional<TableDescription> describe(const TableName& name) const {
    const Transaction connection = database_->begin();
    if (!ignoresCase_) {
      if (auto found = database_->describe(*connection, {name.schema, name.table})) return found;
    }
    const std::optional<std::string> schema = spelling(name.schema, database_->schemas(*connection));
    if (!schema) return std::nullopt;
    const std::optional<std::string> table = spelling(name.table, database_->tables(*connection, *schema));
    return table ? database_->describe(*connection, {*schema, *table}) : std::nullopt;
  }

  // The database's name for one in lower case.
  std::optional<std::string> spelling(const std::string& name, std::vector<std::string> known) const {
    if (!ignoresCase_ && std::ranges::count(known, name) > 0) return name;
    std::erase_if(known, [&](const std::string& other) { return asciiLower(other) != name; });
    if (known.size() > 1) {
      fail(ErrorCode::kAmbiguousName, "The name {} is ambiguous: the database has both {} and {}", name,
           known[0], known[1]);
    }
    return known.empty() ? std::nullopt : std::optional(known[0]);
  }

  std::unique_ptr<Database> database_;
  // Otherwise a name in lower case wins over those that differ from it in case.
  bool ignoresCase_;
};

}  // namespace

std::unique_ptr<Connector> makeRemoteConnector(const CatalogProperties& properties,
                                               std::unique_ptr<Database> database) {
  // They tune Trino's caches, pushdown and writes.
  properties.ignore({"case-insensitive-name-matching.cache-ttl", "metadata.*", "statistics.*",
                     "join-pushdown.*", "dynamic-filtering.*", "complex-expression-pushdown.enabled",
                     "domain-compaction-threshold", "query.*", "write.*", "insert.*"});
  return std::make_unique<RemoteConnector>(properties, std::move(database));
}

}  // namespace rubato::remote
