#include "learn/subplan_key.h"

#include <algorithm>

namespace rubato {

PlanHash SubplanKey::plain() const {
  PlanHash sum = terms;
  for (const PlanHash& members : classes) {
    if (members != PlanHash()) sum += classTerm(members);
  }
  return sum;
}

PlanHash SubplanKey::filtered() const {
  PlanHash sum = plain();
  for (const RuntimeFilter& filter : filters) sum += filter.term;
  return sum;
}

const SubplanKey::KeyColumn* SubplanKey::find(ColumnId id) const {
  const auto found = std::ranges::find(columns, id, &KeyColumn::id);
  return found == columns.end() ? nullptr : &*found;
}

PlanHash SubplanKey::hashOf(ColumnId id) const {
  const KeyColumn* column = find(id);
  return column ? column->hash : PlanHash();
}

void SubplanKey::equate(ColumnId a, ColumnId b) {
  const auto classOf = [&](ColumnId id) {
    const auto column = std::ranges::find(columns, id, &KeyColumn::id);
    if (column == columns.end()) return kNoClass;
    if (column->equalClass == kNoClass) {
      column->equalClass = static_cast<int32_t>(classes.size());
      classes.push_back(column->hash);
    }
    return column->equalClass;
  };
  const int32_t kept = classOf(a);
  const int32_t merged = classOf(b);
  if (kept == merged || kept == kNoClass || merged == kNoClass) return;
  classes[kept] += std::exchange(classes[merged], {});
  for (KeyColumn& column : columns) {
    if (column.equalClass == merged) column.equalClass = kept;
  }
}

void SubplanKey::markColumns() {
  if (std::exchange(joined, true)) return;
  terms = plain();
  classes.clear();
  for (KeyColumn& column : columns) column = {column.id, hashParts(terms, column.hash)};
}

void SubplanKey::inherit(const SubplanKey& input) {
  filters.insert(filters.end(), input.filters.begin(), input.filters.end());
  for (const uint32_t stage : input.stages) {
    if (std::ranges::find(stages, stage) == stages.end()) stages.push_back(stage);
  }
  seconds += input.seconds;
  if (input.largest && isLarger(*input.largest, largest)) largest = input.largest;
  lasting &= input.lasting;
  unseen |= input.unseen;
}

void SubplanKey::include(const SubplanKey& input) {
  inherit(input);
  for (KeyColumn column : input.columns) {
    if (column.equalClass != kNoClass) column.equalClass += static_cast<int32_t>(classes.size());
    columns.push_back(column);
  }
  classes.insert(classes.end(), input.classes.begin(), input.classes.end());
}

PlanHash classTerm(PlanHash memberSum) { return hashParts(ExprKind::kCompare, memberSum); }

bool isLarger(const TableEra& table, const TableEra* other) {
  return !other || std::pair(table.rows, table.hash) > std::pair(other->rows, other->hash);
}

PlanHash attachmentTerm(JoinKind kind, const Join& join, PlanHash attached, const SubplanKey& columns) {
  ExprHasher hasher(HashDetail::kExact, [&](ColumnId id) { return columns.hashOf(id); });
  PlanHash condition;
  for (const JoinKey& key : join.keys) condition += hasher.of(key);
  for (const ExprPtr& conjunct : conjunctsOf(join.condition)) condition += hasher.of(conjunct);
  return hashParts("join", kind, attached, condition, hasher.of(join.markTest));
}

}  // namespace rubato
