#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "connector/connectors.h"
#include "connector/files/footer_cache.h"

namespace rubato {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

class FolderTest : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "rubato-XXXXXX";
    ASSERT_NE(::mkdtemp(pattern.data()), nullptr);
    folder = pattern;
    connector = makeFolderConnector(folder);
  }
  void TearDown() override { fs::remove_all(folder); }

  void put(const std::string& fixture, const std::string& name) const {
    fs::create_directories((folder / name).parent_path());
    fs::copy_file("tests/data/tables/" + fixture, folder / name, fs::copy_options::overwrite_existing);
  }

  TablePtr find(const std::string& table) const { return connector->findTable({"hive", "default", table}); }

  void expectError(const std::string& table, const std::string& words) const {
    try {
      find(table);
      ADD_FAILURE() << table << " was found";
    } catch (const Error& error) {
      EXPECT_NE(error.message().find(words), std::string::npos) << error.message();
    }
  }

  // Files that have only just changed are never cached.
  static void letTimePass() { std::this_thread::sleep_for(std::chrono::milliseconds(30)); }

  fs::path folder;
  std::unique_ptr<Connector> connector;
};

TEST_F(FolderTest, NamesTablesInLowerCaseWithoutTheExtension) {
  put("Plain.parquet", "Sales.2024.PARQUET");
  put("Plain.parquet", "v1.2/part");
  put("foreign.txt", "_SUCCESS");
  put("foreign.txt", ".hidden");
  EXPECT_EQ(connector->tables("default"), (Names{"sales.2024", "v1.2"}));
  EXPECT_EQ(find("sales.2024")->estimateRows(), 3);
  EXPECT_EQ(find("sales"), nullptr);
}

TEST_F(FolderTest, SeesAddedChangedAndRemovedFiles) {
  put("Plain.parquet", "t/1");
  letTimePass();
  const TablePtr before = find("t");
  EXPECT_EQ(find("t")->version(), before->version());
  put("misnamed.parquet", "t/2");
  EXPECT_EQ(find("t")->estimateRows(), 4);
  put("misnamed.parquet", "t/1");
  EXPECT_EQ(find("t")->estimateRows(), 2);
  EXPECT_NE(find("t")->version(), before->version());
  fs::remove_all(folder / "t");
  EXPECT_EQ(find("t"), nullptr);
  EXPECT_EQ(before->estimateRows(), 3);
}

TEST_F(FolderTest, KeepsATableUntilAnythingBelowItChanges) {
  const auto settled = [&] {
    letTimePass();
    TablePtr table = find("t");
    EXPECT_EQ(find("t"), table);
    return table;
  };
  put("Plain.parquet", "t/k=1/a");
  fs::create_directory(folder / "t/k=2");
  EXPECT_EQ(settled()->estimateRows(), 3);
  put("Plain.parquet", "t/k=2/a");
  EXPECT_EQ(settled()->estimateRows(), 6);
  put("misnamed.parquet", "t/k=2/a");
  EXPECT_EQ(settled()->estimateRows(), 4);
  put("Plain.parquet", "t.parquet");
  expectError("t", "could be");
}

TEST_F(FolderTest, TheVersionOfManyPartitionsCoversEachOfThem) {
  for (int k = 0; k < 120; ++k) put("Plain.parquet", fmt::format("t/k={}/a", k));
  const std::string before = find("t")->version();
  EXPECT_EQ(find("t")->version(), before);
  EXPECT_EQ(find("t")->estimateRows(), 360);
  put("Plain.parquet", "t/k=60/b");
  EXPECT_NE(find("t")->version(), before);
}

TEST_F(FolderTest, KeepsAFooterUntilTheFileChangesEvenIfItsTimeIsPutBack) {
  const fs::path file = folder / "t";
  const auto load = [&] { return loadFooter(defaultFileSystem(), *defaultFileSystem()->find(file)); };
  put("escaped/p=c++/0.parquet", "t");
  letTimePass();
  const KnownFilePtr first = load();
  EXPECT_EQ(load(), first);

  const auto modified = fs::last_write_time(file);
  put("escaped/p=5%25/0.parquet", "t");
  fs::last_write_time(file, modified);
  ASSERT_EQ(defaultFileSystem()->find(file)->version, first->data().version);
  EXPECT_EQ(load()->summary(0).max, Value::bigint(3));
}

TEST_F(FolderTest, AFaultFailsOnlyItsOwnTable) {
  put("Plain.parquet", "good.parquet");
  put("foreign.txt", "bad.parquet");
  put("Plain.parquet", "both.parquet");
  put("misnamed.parquet", "BOTH.orc");
  put("Plain.parquet", "loop/part");
  fs::create_directory_symlink(".", folder / "loop/again");
  fs::create_symlink("nowhere", folder / "dangling");
  fs::create_directory(folder / "bare");
  put("Plain.parquet", "delta/part");
  put("foreign.txt", "delta/_delta_log/0.json");

  expectError("bad", "bad.parquet' is neither ORC nor Parquet");
  expectError("both", "BOTH.orc' or '");
  expectError("loop", "symbolic link");
  expectError("dangling", "dangling' does not exist");
  expectError("bare", "holds no data files");
  expectError("delta", "Delta Lake");
  EXPECT_EQ(find("good")->estimateRows(), 3);
  EXPECT_THROW(makeFolderConnector(folder / "good.parquet"), Error);
}

TEST_F(FolderTest, EstimatesFromFootersAndPartitions) {
  for (const char* name : {"t/k=1/a", "t/k=1/b", "t/k=9/a"}) put("Plain.parquet", name);
  const ColumnEstimate id = find("t")->estimateColumn(0);
  EXPECT_EQ(id.min, Value::bigint(1));
  EXPECT_EQ(id.max, Value::bigint(2));
  EXPECT_DOUBLE_EQ(id.nullFraction, 1.0 / 3);
  const ColumnEstimate key = find("t")->estimateColumn(2);
  EXPECT_EQ(key.max, Value::bigint(9));
  EXPECT_EQ(key.distinctValues, 2);
}

TEST(ColumnSummaryTest, AddsDistinctValuesOfSeparateRangesOnly) {
  const auto part = [](int64_t min, int64_t max) {
    return ColumnSummary{10'000, 0, Value::bigint(min), Value::bigint(max), 50};
  };
  EXPECT_EQ(combineSummaries(std::vector{part(51, 100), part(1, 50)}).distinctValues, 100);
  EXPECT_NEAR(*combineSummaries(std::vector{part(1, 50), part(1, 50)}).distinctValues, 50, 1);
}

}  // namespace
}  // namespace rubato
