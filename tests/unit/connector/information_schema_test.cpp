#include <gtest/gtest.h>

#include "base/thread_pool.h"
#include "connector/connectors.h"

namespace rubato {
namespace {

// Has the tables of tpch, and notes which are opened.
class WatchedConnector final : public Connector {
 public:
  explicit WatchedConnector(std::vector<std::string>& opened) : opened_(opened) {}

  std::vector<std::string> schemas() override { return tpch_->schemas(); }
  std::vector<std::string> tables(const std::string& schema) override { return tpch_->tables(schema); }
  std::shared_ptr<const ConnectorTable> findTable(const TableName& name) override {
    opened_.push_back(name.toString());
    return tpch_->findTable(name);
  }

 private:
  std::unique_ptr<Connector> tpch_ = makeTpchConnector();
  std::vector<std::string>& opened_;
};

// The tables that a scan opens under a filter for tiny.region.
std::vector<std::string> openedBy(const std::string& table) {
  std::vector<std::string> opened;
  const auto connector = withInformationSchema(std::make_unique<WatchedConnector>(opened));
  ScanSpec spec;
  for (const char* name : {"tiny", "region"}) {
    const Column column{static_cast<ColumnId>(spec.columns.size() + 1), Type::varchar()};
    spec.columns.push_back(column);
    spec.fields.push_back({column.id, column.type});
    spec.filters.push_back(
        makeCompare(Comparison::kEqual, makeColumn(column), makeLiteral(Value::varchar(name))));
  }
  ThreadPool threads(1);
  QueryContext query(threads);
  connector->findTable({"c", "information_schema", table})->scan(spec, query);
  return opened;
}

TEST(InformationSchema, OpensOnlyTheTablesThatAFilterWants) {
  EXPECT_EQ(openedBy("columns"), std::vector<std::string>{"c.tiny.region"});
  EXPECT_TRUE(openedBy("tables").empty());
}

}  // namespace
}  // namespace rubato
