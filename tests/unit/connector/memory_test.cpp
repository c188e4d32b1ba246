#include <gtest/gtest.h>

#include <numeric>

#include "base/thread_pool.h"
#include "connector/connectors.h"

namespace rubato {
namespace {

class MemoryTest : public testing::Test {
 protected:
  std::unique_ptr<TableSink> create() const {
    return connector->createTable({name, {{"n", Type::bigint()}}}, {statement});
  }

  std::unique_ptr<TableSink> startInsert() const {
    return connector->insertInto(*connector->findTable(name), {statement});
  }

  static Batch numbers(int64_t first, uint32_t count) {
    const auto vector = Vector::flat(Type::bigint(), count);
    std::iota(vector->mutableValues<int64_t>(), vector->mutableValues<int64_t>() + count, first);
    return {{vector}, count};
  }

  void insert(int64_t first, uint32_t count) const {
    const auto sink = startInsert();
    sink->append(0, numbers(first, count));
    sink->commit();
  }

  static std::vector<Batch> read(const ConnectorTable& table) {
    ThreadPool threads(1);
    QueryContext query(threads);
    const auto scan = table.scan({.fields = {{0, Type::bigint()}}, .outputCount = 1}, query);
    const auto reader = scan->makeReader();
    std::vector<Batch> batches;
    for (size_t split = 0; split < scan->splitCount(); ++split) {
      reader->open(split);
      while (auto batch = reader->next()) batches.push_back(*batch);
    }
    return batches;
  }

  ThreadPool pool{1};
  mutable QueryContext statement{pool};
  std::unique_ptr<Connector> connector = makeMemoryConnector();
  TableName name{"memory", "default", "t"};
};

TEST_F(MemoryTest, OverlappingInsertsBothLandAndOldStatesStayAsTheyWere) {
  create()->commit();
  const auto before = connector->findTable(name);
  const auto slow = startInsert();
  slow->append(0, numbers(0, 5));
  insert(5, 2);
  EXPECT_EQ(connector->findTable(name)->estimateRows(), 2);
  slow->commit();
  EXPECT_EQ(connector->findTable(name)->estimateRows(), 7);
  EXPECT_NE(connector->findTable(name)->version(), before->version());
  EXPECT_TRUE(read(*before).empty());
}

TEST_F(MemoryTest, OfTwoCreationsTheFirstToCommitWins) {
  const auto loser = create();
  create()->commit();
  EXPECT_THROW(loser->commit(), Error);
}

TEST_F(MemoryTest, ATableThatTakesAnothersNameIsAnotherTable) {
  create()->commit();
  const std::string version = connector->findTable(name)->version();
  const auto late = startInsert();
  connector->dropTable(name);
  create()->commit();
  EXPECT_THROW(late->commit(), Error);
  EXPECT_NE(connector->findTable(name)->version(), version);
}

TEST_F(MemoryTest, SmallInsertsMergeAndKeepTheirOrder) {
  create()->commit();
  for (int64_t n = 0; n < 500; ++n) insert(n, 1);
  const std::vector<Batch> batches = read(*connector->findTable(name));
  EXPECT_LE(batches.size(), 9U);
  int64_t next = 0;
  for (const Batch& batch : batches) {
    for (uint32_t row = 0; row < batch.rows(); ++row) ASSERT_EQ(batch.column(0)->at<int64_t>(row), next++);
  }
  EXPECT_EQ(next, 500);
}

TEST_F(MemoryTest, EstimatesAcrossInserts) {
  create()->commit();
  insert(1, 30'000);
  insert(20'001, 30'000);
  const ColumnEstimate estimate = connector->findTable(name)->estimateColumn(0);
  EXPECT_EQ(estimate.min, Value::bigint(1));
  EXPECT_EQ(estimate.max, Value::bigint(50'000));
  EXPECT_NEAR(*estimate.distinctValues, 50'000, 5'000);
}

}  // namespace
}  // namespace rubato
