#include "advice/repeats.h"

#include <unordered_set>

#include "optimizer/facts/plan_walk.h"

namespace rubato::advice {
namespace {

std::string exampleOf(std::string_view sql) {
  constexpr size_t kLongest = 2000;
  if (sql.size() <= kLongest) return std::string(sql);
  size_t end = kLongest;
  while (end > 0 && (sql[end] & 0xC0) == 0x80) --end;
  return std::string(sql.substr(0, end)) + " ...";
}

std::vector<std::string> tablesOf(const analysis::Result& result) {
  std::vector<std::string> tables;
  for (const analysis::Input& input : result.inputs) {
    if (!input.uses.empty()) tables.push_back(input.name.toString());
  }
  return tables;
}

size_t countNodes(const Plan& plan) {
  size_t count = 0;
  forEachPlanNode(plan, [&](const Plan& /*node*/) { ++count; });
  return count;
}

}  // namespace

void RepeatCounter::Tally::add(const Runs& added, bool isNewQuery, PlanHash query) {
  runs += added.count;
  loggedBytes += added.loggedBytes;
  queries += isNewQuery;
  members += isNewQuery ? query.low : 0;
}

void RepeatCounter::add(const analysis::Result& result, const Runs& runs) {
  std::vector<std::string> tables = tablesOf(result);
  if (!result.fingerprint || tables.empty()) return;
  const PlanHash exact = result.fingerprint->exact;
  const auto count = [&](Tally& tally, bool isNewQuery, const std::string& detail) {
    tally.add(runs, isNewQuery, exact);
    if (tally.runs > 1 && !tally.description)
      tally.description = std::make_unique<Description>(detail, tables, exampleOf(runs.sql));
  };
  const auto [entry, isNew] = queries_.try_emplace(exact);
  count(entry->second, isNew, "");
  repeatedRuns_ += runs.count - isNew;
  if (result.materializedView)
    count(views_[result.fingerprint->shape], isNew, result.materializedView->column);
  addSubplans(result, runs, isNew);
}

void RepeatCounter::addSubplans(const analysis::Result& result, const Runs& runs, bool isNewQuery) {
  const std::vector<analysis::Subplan>& subplans = result.subplans;
  for (auto subplan = subplans.begin(); subplan != subplans.end(); ++subplan) {
    if (std::ranges::count(subplans.begin(), subplan, subplan->hash, &analysis::Subplan::hash) > 0) continue;
    Tally& tally = subplans_[subplan->hash];
    tally.add(runs, isNewQuery, result.fingerprint->exact);
    if (tally.queries < 2 || tally.description) continue;
    const Plan& plan = *subplan->plan;
    const char* operation = plan.as<Join>() ? "join" : plan.as<Window>() ? "window" : "aggregation";
    tally.description =
        std::make_unique<Description>(operation, subplan->tables, exampleOf(runs.sql), countNodes(plan));
  }
}

// Of those that the very same queries share, only the largest.
std::vector<Repeat> RepeatCounter::best(const Tallies& tallies, size_t most) {
  std::vector<const Tallies::value_type*> entries;
  for (const auto& entry : tallies) {
    if (entry.second.description) entries.push_back(&entry);
  }
  std::ranges::sort(entries, std::greater(), [](const Tallies::value_type* entry) {
    const Tally& tally = entry->second;
    // The first run has to read in any case.
    return std::tuple(tally.loggedBytes - tally.loggedBytes / tally.runs, tally.runs,
                      tally.description->planNodes, entry->first);
  });
  std::vector<Repeat> repeats;
  std::unordered_set<uint64_t> listed;
  for (const auto* entry : entries) {
    const auto& [hash, tally] = *entry;
    if (repeats.size() == most) break;
    if (!listed.insert(tally.members).second) continue;
    const Description& about = *tally.description;
    repeats.push_back({hash.toString(), tally.runs, tally.queries, tally.loggedBytes, about.detail,
                       about.tables, about.example});
  }
  return repeats;
}

void RepeatCounter::list(size_t most, Report& report) const {
  report.log.repeatedRuns = repeatedRuns_;
  report.duplicates = best(queries_, most);
  report.viewCandidates = best(views_, most);
  report.sharedSubplans = best(subplans_, most);
}

}  // namespace rubato::advice
