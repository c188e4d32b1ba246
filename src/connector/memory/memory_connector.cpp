#include <functional>
#include <map>
#include <mutex>

#include "connector/connectors.h"
#include "connector/memory/memory_table.h"

namespace rubato {
namespace {

using MemoryTablePtr = std::shared_ptr<const MemoryTable>;
using Schema = std::map<std::string, MemoryTablePtr>;

template <typename Map>
std::vector<std::string> keysOf(const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& [key, value] : map) keys.push_back(key);
  return keys;
}

class MemorySink final : public TableSink {
 public:
  MemorySink(const std::vector<ColumnSchema>& columns, std::function<void(const StoredRows&)> publish)
      : rows_(columns), publish_(std::move(publish)) {}

  void append(size_t /*worker*/, const Batch& batch) override {
    const std::scoped_lock lock(mutex_);
    rows_.append(batch);
  }
  void commit() override { publish_(rows_.finish()); }

 private:
  std::mutex mutex_;
  MemoryTableWriter rows_;
  std::function<void(const StoredRows&)> publish_;
};

class MemoryConnector final : public Connector {
 public:
  std::vector<std::string> schemas() override {
    const std::scoped_lock lock(mutex_);
    return keysOf(schemas_);
  }

  std::vector<std::string> tables(const std::string& schema) override {
    const std::scoped_lock lock(mutex_);
    return schemas_.contains(schema) ? keysOf(schemas_.at(schema)) : std::vector<std::string>();
  }

  std::vector<std::string> views(const std::string& schema) override {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> names;
    if (!schemas_.contains(schema)) return names;
    for (const auto& [name, table] : schemas_.at(schema)) {
      if (table->view()) names.push_back(name);
    }
    return names;
  }

  std::shared_ptr<const ConnectorTable> findTable(const TableName& name) override {
    const std::scoped_lock lock(mutex_);
    return find(name);
  }

  void createSchema(const std::string& schema, const ObjectProperties& /*properties*/,
                    const std::string& /*owner*/) override {
    const std::scoped_lock lock(mutex_);
    if (!schemas_.try_emplace(schema).second) {
      fail(ErrorCode::kSchemaAlreadyExists, "Schema '{}' already exists", schema);
    }
  }

  void dropSchema(const std::string& schema) override {
    const std::scoped_lock lock(mutex_);
    if (!existingSchema(schema).empty()) {
      fail(ErrorCode::kSchemaNotEmpty, "Cannot drop non-empty schema '{}'", schema);
    }
    schemas_.erase(schema);
  }

  std::unique_ptr<TableSink> createTable(const NewRelation& relation,
                                         const WriteSession& /*session*/) override {
    const std::scoped_lock lock(mutex_);
    checkVacant(relation.name);
    return std::make_unique<MemorySink>(relation.columns, [relation, this](const StoredRows& rows) {
      const TableName& name = relation.name;
      MemoryTablePtr table =
          MemoryTable(name, relation.columns).withComment({}, relation.comment)->withRows(rows);
      const std::scoped_lock commitLock(mutex_);
      checkVacant(name);
      schemas_.at(name.schema).emplace(name.table, std::move(table));
    });
  }

  std::unique_ptr<TableSink> insertInto(const Table& target, const WriteSession& /*session*/) override {
    const TableName& name = target.name();
    const std::scoped_lock lock(mutex_);
    const MemoryTablePtr table = existingTable(name);
    return std::make_unique<MemorySink>(
        table->columns(), [this, name, identity = table->identity()](const StoredRows& rows) {
          const std::scoped_lock commitLock(mutex_);
          const MemoryTablePtr current = find(name);
          if (!current || current->identity() != identity) {
            fail(ErrorCode::kTransactionConflict, "Table '{}' was dropped or renamed during the insert",
                 name.toString());
          }
          schemas_.at(name.schema).at(name.table) = current->withRows(rows);
        });
  }

  void createView(const NewRelation& relation, const ViewDefinition& view, bool replace) override {
    const TableName& name = relation.name;
    const std::scoped_lock lock(mutex_);
    if (const MemoryTablePtr old = find(name); !replace || !old || !old->view()) checkVacant(name);
    schemas_.at(name.schema)[name.table] =
        MemoryTable(name, relation.columns, view, relation.owner).withComment({}, relation.comment);
  }

  void renameTable(const TableName& name, const TableName& newName) override {
    const std::scoped_lock lock(mutex_);
    checkVacant(newName);
    schemas_.at(newName.schema).emplace(newName.table, existingTable(name)->withName(newName));
    schemas_.at(name.schema).erase(name.table);
  }

  void setComment(const TableName& name, const std::optional<std::string>& column,
                  const std::optional<std::string>& comment) override {
    const std::scoped_lock lock(mutex_);
    MemoryTablePtr changed = existingTable(name)->withComment(column, comment);
    schemas_.at(name.schema).at(name.table) = std::move(changed);
  }

  void dropTable(const TableName& name) override {
    const std::scoped_lock lock(mutex_);
    existingTable(name);
    schemas_.at(name.schema).erase(name.table);
  }

 private:
  // The callers of these hold the mutex.
  MemoryTablePtr find(const TableName& name) const {
    const auto schema = schemas_.find(name.schema);
    if (schema == schemas_.end()) return nullptr;
    const auto table = schema->second.find(name.table);
    return table == schema->second.end() ? nullptr : table->second;
  }

  MemoryTablePtr existingTable(const TableName& name) const {
    MemoryTablePtr table = find(name);
    if (!table) fail(ErrorCode::kTableNotFound, "Table '{}' does not exist", name.toString());
    return table;
  }

  const Schema& existingSchema(const std::string& schema) const {
    if (!schemas_.contains(schema)) fail(ErrorCode::kNotFound, "Schema {} not found", schema);
    return schemas_.at(schema);
  }

  void checkVacant(const TableName& name) const {
    if (existingSchema(name.schema).contains(name.table)) {
      fail(ErrorCode::kTableAlreadyExists, "Table '{}' already exists", name.toString());
    }
  }

  std::mutex mutex_;
  std::map<std::string, Schema> schemas_{{"default", {}}};
};

}  // namespace

std::unique_ptr<Connector> makeMemoryConnector() { return std::make_unique<MemoryConnector>(); }

}  // namespace rubato
