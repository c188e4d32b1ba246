#include "connector/remote/remote_scan.h"

#include <numeric>
#include <set>

#include "connector/remote/expression_writer.h"
#include "expr/conjunct_filter.h"

namespace rubato::remote {
namespace {

using Clock = std::chrono::steady_clock;

// Fewer say more about the round trip than about the cost of a value.
constexpr double kLeastMeasuredValues = 100'000;

// Keeps the tables from being redefined until the transaction ends, and checks that they have not been so
// far. The decoders, and the choice of what to push down, depend on the columns' types.
void lockDefinitions(const RemoteTable& table, Connection& connection) {
  const Database& database = table.database();
  std::set<const TableDescription*> checked;
  for (const SourceTable& source : table.sources()) {
    const TableDescription& planned = *source.description;
    if (!checked.insert(&planned).second) continue;
    connection.query(fmt::format("SELECT 1 FROM {} WHERE false", database.quoted(planned.name)));
    const std::optional<TableDescription> current = database.describe(connection, planned.name);
    if (!current || current->definition != planned.definition) {
      fail(ErrorCode::kJdbcError, "Table {} was altered while the statement ran", source.name.toString());
    }
  }
}

class RemoteScan final : public TableScan {
 public:
  RemoteScan(const RemoteTable& table, const ScanSpec& spec, QueryContext& query)
      : database_(table.database()), plan_(table, spec), query_(query), leader_(database_.begin()) {
    lockDefinitions(table, *leader_);
    if (table.pushedPlan() || query.workers() == 1) return;
    parts_ = database_.cut(*leader_, table.sources().front().description->name,
                           plan_.remoteFilters.empty() ? "" : plan_.select(), query.workers());
  }

  size_t splitCount() const override { return std::max<size_t>(parts_.predicates.size(), 1); }
  std::unique_ptr<SplitReader> makeReader() const override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public SplitReader {
   public:
    explicit Reader(const RemoteScan& scan)
        : scan_(scan),
          filter_(scan.plan_.localFilters, scan.plan_.fetched, firstPositions(scan.plan_.outputCount)) {
      const RemoteScanPlan& plan = scan.plan_;
      for (size_t i = 0; i < plan.fetched.size(); ++i) {
        writers_.emplace_back(plan.fetchedNames[i], plan.fetched[i].type,
                              scan.database_.typeOptions().rounding);
      }
    }

    void open(size_t split) override {
      const TableParts& parts = scan_.parts_;
      if (!parts.predicates.empty() && !own_) {
        own_ = scan_.database_.begin();
        own_->query(parts.joinSnapshot);
      }
      connection().startStream(scan_.plan_.select(own_ ? parts.predicates[split] : ""));
      ended_ = false;
      started_ = false;
    }

    std::optional<Batch> next() override {
      if (ended_) return std::nullopt;
      const Clock::time_point start = Clock::now();
      const Fetched fetched = connection().read(writers_);
      // The wait for the first rows is the query's, not the transfer's.
      if (std::exchange(started_, true)) measure(Clock::now() - start, fetched.rows);
      ended_ = fetched.ended;
      scan_.query_.progress().readBytes += static_cast<int64_t>(fetched.bytes);
      if (fetched.rows == 0) return std::nullopt;
      Batch batch({}, fetched.rows);
      for (ColumnWriter& writer : writers_) batch.addColumn(writer.finish());
      return filter_.apply(std::move(batch));
    }

   private:
    static std::vector<size_t> firstPositions(size_t count) {
      std::vector<size_t> positions(count);
      std::iota(positions.begin(), positions.end(), 0);
      return positions;
    }

    Connection& connection() const { return own_ ? *own_ : *scan_.leader_; }

    // Under a filter, the time also goes to rows that never come.
    void measure(Clock::duration time, uint32_t rows) {
      if (!scan_.plan_.remoteFilters.empty()) return;
      time_ += time;
      values_ += rows * (Database::kValuesPerRow + static_cast<double>(writers_.size()));
      if (values_ < kLeastMeasuredValues) return;
      scan_.database_.costPerValue().record(std::exchange(time_, {}), std::exchange(values_, 0));
    }

    const RemoteScan& scan_;
    ConjunctFilter filter_;
    std::vector<ColumnWriter> writers_;
    // Null if the table is read whole.
    Transaction own_;
    bool started_ = false;
    bool ended_ = true;
    Clock::duration time_{};
    double values_ = 0;
  };

  const Database& database_;
  RemoteScanPlan plan_;
  QueryContext& query_;
  // Holds the locks and the snapshot.
  Transaction leader_;
  TableParts parts_;
};

}  // namespace

RemoteScanPlan::RemoteScanPlan(const RemoteTable& table, const ScanSpec& spec)
    : outputCount(spec.outputCount) {
  Terms terms;
  for (size_t i = 0; i < spec.fields.size(); ++i)
    terms[spec.columns[i].id] = table.term(spec.fields[i].index, "");
  ExpressionWriter writer(table.database().dialect(), terms);
  std::set<ColumnId> rechecked;
  for (const ExprPtr& filter : spec.filters) {
    if (std::optional<Term> term = writer.value(*filter); term && term->exact) {
      remoteFilters.push_back(std::move(term->sql));
      continue;
    }
    localFilters.push_back(filter);
    forEachColumn(*filter, [&](const Column& column) { rechecked.insert(column.id); });
    if (filter->is(ExprKind::kInKeySet) && !table.database().pushdownOptions().runtimeFilters) continue;
    if (std::optional<std::string> weaker = writer.weakened(*filter))
      remoteFilters.push_back(std::move(*weaker));
  }
  std::vector<std::string> items;
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    if (i >= outputCount && !rechecked.contains(spec.columns[i].id)) continue;
    fetched.push_back(spec.columns[i]);
    fetchedNames.push_back(table.columns()[spec.fields[i].index].name + " of " + table.name().toString());
    items.push_back(terms[spec.columns[i].id].sql);
  }
  selectFrom = fmt::format("SELECT {} FROM {}{}", items.empty() ? "NULL" : joinedWith(", ", items),
                           table.from(), table.pushedPlan() ? " t" : "");
}

std::string RemoteScanPlan::select(const std::string& part) const {
  std::vector<std::string> where = remoteFilters;
  if (!part.empty()) where.push_back(part);
  return where.empty() ? selectFrom : selectFrom + " WHERE " + joinedWith(" AND ", where);
}

std::unique_ptr<TableScan> makeRemoteScan(const RemoteTable& table, const ScanSpec& spec,
                                          QueryContext& query) {
  return std::make_unique<RemoteScan>(table, spec, query);
}

}  // namespace rubato::remote
