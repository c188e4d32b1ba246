#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "expr/expr.h"

namespace rubato {

class ColumnSet {
 public:
  ColumnSet() = default;
  explicit ColumnSet(std::span<const Column> columns) {
    for (const Column& column : columns) add(column.id);
  }

  void add(ColumnId id) {
    if (id / 64 >= words_.size()) words_.resize(id / 64 + 4);
    words_[id / 64] |= uint64_t{1} << (id % 64);
  }
  void addColumnsOf(const Expr& expr) {
    forEachColumn(expr, [this](const Column& column) { add(column.id); });
  }
  void unite(const ColumnSet& other) {
    words_.resize(std::max(words_.size(), other.words_.size()));
    for (size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
  }
  void intersect(const ColumnSet& other) {
    words_.resize(std::min(words_.size(), other.words_.size()));
    for (size_t i = 0; i < words_.size(); ++i) words_[i] &= other.words_[i];
  }

  bool contains(ColumnId id) const { return id / 64 < words_.size() && (words_[id / 64] >> (id % 64) & 1); }
  bool containsAny(std::span<const Column> columns) const {
    return std::ranges::any_of(columns, [this](const Column& column) { return contains(column.id); });
  }
  bool containsAll(std::span<const Column> columns) const {
    return std::ranges::all_of(columns, [this](const Column& column) { return contains(column.id); });
  }
  // Whether the expression uses no other column.
  bool covers(const Expr& expr) const {
    bool all = true;
    forEachColumn(expr, [&](const Column& column) { all &= contains(column.id); });
    return all;
  }
  // Whether the expression uses any of these columns.
  bool touches(const Expr& expr) const {
    bool any = false;
    forEachColumn(expr, [&](const Column& column) { any |= contains(column.id); });
    return any;
  }

 private:
  std::vector<uint64_t> words_;
};

}  // namespace rubato
