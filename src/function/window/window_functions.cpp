// The functions that exist only with OVER. exec/window computes them.
#include "function/registry.h"

namespace rubato {
namespace {

void registerRankings(FunctionRegistry& registry) {
  registry.window("row_number",
                  {"The row's number in its partition, from 1.",
                   "row_number() OVER (ORDER BY x) FROM (VALUES 5, 5, 7) t(x) ORDER BY x DESC LIMIT 1", "3"},
                  WindowKind::kRowNumber, {"() -> bigint"});
  registry.window("rank",
                  {"One more than the number of rows that sort before the row.",
                   "rank() OVER (ORDER BY x) FROM (VALUES 5, 5, 7) t(x) ORDER BY x DESC LIMIT 1", "3"},
                  WindowKind::kRank, {"() -> bigint"});
  registry.window("dense_rank",
                  {"The rank, without gaps after ties.",
                   "dense_rank() OVER (ORDER BY x) FROM (VALUES 5, 5, 7) t(x) ORDER BY x DESC LIMIT 1", "2"},
                  WindowKind::kDenseRank, {"() -> bigint"});
  registry.window(
      "percent_rank",
      {"(rank - 1) / (rows of the partition - 1), or 0 for a single row.",
       "percent_rank() OVER (ORDER BY x) FROM (VALUES 5, 6, 7) t(x) ORDER BY x % 2 LIMIT 1", "0.5"},
      WindowKind::kPercentRank, {"() -> double"});
  registry.window("cume_dist",
                  {"The share of the partition's rows that sort before the row or tie with it.",
                   "cume_dist() OVER (ORDER BY x) FROM (VALUES 5, 7) t(x) ORDER BY x LIMIT 1", "0.5"},
                  WindowKind::kCumeDist, {"() -> double"});
  registry.window("ntile",
                  {"The row's bucket, from 1, when the partition is cut into `n` even buckets.",
                   "ntile(2) OVER (ORDER BY x) FROM (VALUES 5, 6, 7) t(x) ORDER BY x DESC LIMIT 1", "2"},
                  WindowKind::kNtile, {"(bigint) -> bigint"});
}

void registerValues(FunctionRegistry& registry) {
  registry.window("lag",
                  {"The value some rows (by default one) before the row; else the third argument, or NULL.",
                   "lag(x, 1, 0) OVER (ORDER BY x) FROM (VALUES 5, 7) t(x) ORDER BY x DESC LIMIT 1", "5"},
                  WindowKind::kLag, {"(T) -> T", "(T, bigint) -> T", "(T, bigint, T) -> T"});
  registry.window("lead",
                  {"The value some rows (by default one) after the row; else the third argument, or NULL.",
                   "lead(x) OVER (ORDER BY x) FROM (VALUES 5, 7) t(x) ORDER BY x LIMIT 1", "7"},
                  WindowKind::kLead, {"(T) -> T", "(T, bigint) -> T", "(T, bigint, T) -> T"});
  registry.window("first_value",
                  {"The value in the frame's first row.",
                   "first_value(x) OVER (ORDER BY x) FROM (VALUES 5, 7) t(x) LIMIT 1", "5"},
                  WindowKind::kFirstValue, {"(T) -> T"});
  registry.window("last_value",
                  {"The value in the frame's last row.",
                   "last_value(x) OVER (ORDER BY x) FROM (VALUES 5, 7) t(x) ORDER BY x LIMIT 1", "5"},
                  WindowKind::kLastValue, {"(T) -> T"});
  registry.window("nth_value",
                  {"The value in the frame's `n`th row, counting from 1.",
                   "nth_value(x, 2) OVER (ORDER BY x) FROM (VALUES 5, 7) t(x) ORDER BY x DESC LIMIT 1", "7"},
                  WindowKind::kNthValue, {"(T, bigint) -> T"});
}

}  // namespace

void registerWindowFunctions(FunctionRegistry& registry) {
  registerRankings(registry);
  registerValues(registry);
}

}  // namespace rubato
