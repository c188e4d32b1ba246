// Priority sampling: a scan's priority is its weight over a uniform random number, and the highest stay.
#include "advice/table_usage.h"

#include "plan/plan.h"

namespace rubato::advice {
namespace {

constexpr size_t kKeptScans = 1024;

ScanSpec specOf(const analysis::TableUse& use) {
  ScanSpec spec{.filters = use.filters};
  for (const auto& [column, index] : use.scan->as<Scan>()->columns) {
    spec.fields.push_back({.index = index, .type = column.type});
    spec.columns.push_back(column);
  }
  return spec;
}

bool sameColumn(const ColumnSchema& a, const ColumnSchema& b) { return a.name == b.name && a.type == b.type; }

}  // namespace

void TableUsage::add(const analysis::Input& input, int64_t runs, PlanHash seed) {
  // It may be altered while the log is read.
  const std::vector<ColumnSchema>& columns = table_->columns();
  if (!std::ranges::equal(columns, input.table->columns(), sameColumn)) return;
  auto next = input.columns.begin();
  for (size_t i = 0; i < columns.size() && next != input.columns.end(); ++i) {
    if (columns[i].name != *next) continue;
    named_[i] = true;
    ++next;
  }
  for (size_t i = 0; i < input.uses.size(); ++i) {
    scanCount_ += runs;
    for (const size_t column : input.uses[i].columns) named_[column] = true;
    draw(input.uses[i], runs, hashParts(seed, i).low);
  }
}

void TableUsage::draw(const analysis::TableUse& use, double weight, uint64_t random) {
  const double priority = weight / ((static_cast<double>(random) + 1) * 0x1p-64);
  // One more is kept, as the threshold.
  if (drawn_.size() > kKeptScans) {
    if (priority <= drawn_.front().priority) return;
    std::ranges::pop_heap(drawn_, std::greater(), &Drawn::priority);
    drawn_.pop_back();
  }
  drawn_.push_back({priority, {specOf(use), weight}});
  std::ranges::push_heap(drawn_, std::greater(), &Drawn::priority);
}

std::vector<LoggedScan> TableUsage::scans() const {
  const bool sampled = drawn_.size() > kKeptScans;
  std::vector<LoggedScan> scans;
  double total = 0;
  for (const Drawn& each : std::span(drawn_).subspan(sampled)) {
    LoggedScan& scan = scans.emplace_back(each.scan);
    if (sampled) scan.weight = std::max(scan.weight, drawn_.front().priority);
    total += scan.weight;
  }
  for (LoggedScan& scan : scans) scan.weight *= scanCount_ / total;
  return scans;
}

}  // namespace rubato::advice
