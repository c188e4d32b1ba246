#include "advice/workload.h"

#include <condition_variable>
#include <future>
#include <thread>

namespace rubato::advice {
namespace {

constexpr size_t kBatchBytes = 64 << 20;
constexpr size_t kListedProblems = 100;
// A worker analyzes this many statements, and then waits for its turn to add them.
constexpr size_t kSliceStatements = 32;

// Runs `compute` for each slice on that many threads, and `consume` for one slice at a time, in order.
template <typename Compute, typename Consume>
void computeInOrder(size_t slices, size_t threads, Compute compute, Consume consume) {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  std::condition_variable turnPassed;
  size_t turn = 0;
  std::exception_ptr failure;
  const auto work = [&] {
    for (size_t slice = next++; slice < slices; slice = next++) {
      auto computed = std::async(std::launch::deferred, compute, slice).share();
      computed.wait();
      std::unique_lock lock(mutex);
      turnPassed.wait(lock, [&] { return turn == slice; });
      try {
        consume(slice, computed.get());
      } catch (const std::exception&) {
        failure = std::current_exception();
        next = slices;
      }
      ++turn;
      lock.unlock();
      turnPassed.notify_all();
    }
  };
  {
    std::vector<std::jthread> others;
    for (size_t i = 1; i < std::min(threads, slices); ++i) others.emplace_back(work);
    work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

void Workload::query(QueryEvent event, const LogPlace& place) {
  ++summary_.statements;
  if (const std::optional<int64_t> time = event.endTime) {
    firstTime_ = std::min(*time, firstTime_.value_or(*time));
    lastTime_ = std::max(*time, lastTime_.value_or(*time));
  }
  if (event.failed) {
    ++summary_.failed;
    return;
  }
  const int64_t bytes = event.readBytes.value_or(0);
  const PlanHash key =
      hashParts(event.sql, event.preparedSql, event.user, event.catalog, event.schema, event.zone);
  const auto [position, isNew] = positions_.try_emplace(key, batch_.size());
  if (isNew) {
    batchBytes_ += sizeof(Waiting) + event.sql.size() + event.preparedSql.size() + place.file.size();
    batch_.push_back({std::move(event), place.toString()});
  }
  Waiting& waiting = batch_[position->second];
  ++waiting.runs;
  waiting.loggedBytes += bytes;
  if (batchBytes_ >= kBatchBytes) analyzeBatch();
}

void Workload::badLine(std::string_view problem, const LogPlace& place) {
  ++summary_.badLines;
  addProblem(place.toString(), problem);
}

void Workload::finish() {
  analyzeBatch();
  // A few busy minutes say little about a week.
  constexpr double kMillisecondsPerDay = 86'400'000;
  if (firstTime_) summary_.days = std::max(1.0, (*lastTime_ - *firstTime_) / kMillisecondsPerDay);
}

void Workload::analyzeBatch() {
  const auto sliceAt = [&](size_t slice) {
    const std::span rest = std::span(batch_).subspan(slice * kSliceStatements);
    return rest.first(std::min(rest.size(), kSliceStatements));
  };
  computeInOrder((batch_.size() + kSliceStatements - 1) / kSliceStatements, engine_.newQuery()->workers(),
                 [&](size_t slice) {
                   std::vector<analysis::Result> results;
                   for (const Waiting& statement : sliceAt(slice))
                     results.push_back(analyzeOne(statement.event));
                   return results;
                 },
                 [&](size_t slice, const std::vector<analysis::Result>& results) {
                   for (size_t i = 0; i < results.size(); ++i) add(sliceAt(slice)[i], results[i]);
                 });
  batch_.clear();
  positions_.clear();
  batchBytes_ = 0;
}

analysis::Result Workload::analyzeOne(const QueryEvent& event) const {
  using namespace analysis;
  return analyzeEvent(engine_, event, defaults_,
                      {.analyses = kInputs | kPredicates | kFingerprint | kMaterializedView | kSubplans});
}

void Workload::add(const Waiting& statement, const analysis::Result& result) {
  ++analyzed_;
  if (!result.valid()) {
    summary_.invalid += statement.runs;
    return addProblem(statement.place, result.errors.front().what());
  }
  const std::string_view queryClass = result.statementType.queryClass;
  if (queryClass == "EXPLAIN" || queryClass == "DESCRIBE" || queryClass == "DATA_DEFINITION") return;
  for (const analysis::Input& input : result.inputs) {
    if (!input.table || input.table->view() || input.name.schema == "information_schema") continue;
    const std::string name = input.name.toString();
    tables_.try_emplace(name, input.table)
        .first->second.add(input, statement.runs, hashParts(analyzed_, name));
  }
  const QueryEvent& event = statement.event;
  if (queryClass != "SELECT") return;
  const std::string prepared = event.preparedSql.empty() ? "" : event.sql + " -- " + event.preparedSql;
  repeats_.add(result, {prepared.empty() ? event.sql : prepared, statement.runs, statement.loggedBytes});
}

void Workload::addProblem(std::string place, std::string_view message) {
  if (summary_.problems.size() < kListedProblems)
    summary_.problems.push_back({std::move(place), fmt::format("{:.500}", message)});
}

}  // namespace rubato::advice
