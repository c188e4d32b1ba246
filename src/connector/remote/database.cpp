#include "connector/remote/database.h"

#include "connector/remote/plan_writer.h"
#include "connector/remote/remote_table.h"
#include "type/value_text.h"

namespace rubato::remote {
namespace {

constexpr double kGuessedNanosPerValue = 40;
// What a database takes to join, group or sort a row, beyond what we would.
constexpr double kRemoteNanosPerRow = 100;
// Starting a scan, with its checks, and ending it.
constexpr double kRoundTripsPerScan = 5;
// Differences below this are within the error of the estimates, and then less data is better.
constexpr double kNegligibleNanos = 5e6;

struct ScanTotals {
  double scans = 0;
  double columns = 0;
};

void addScans(const Plan& plan, ScanTotals& totals) {
  if (plan.as<Scan>()) {
    ++totals.scans;
    totals.columns += static_cast<double>(plan.outputs().size());
  }
  for (const PlanPtr& input : plan.inputs()) addScans(*input, totals);
}

}  // namespace

Database::Database(const CatalogProperties& properties, const Dialect& dialect,
                   ConnectionPool::Options connections)
    : dialect_(dialect),
      typeOptions_(properties),
      pushdownOptions_(properties),
      pool_(properties.catalog(), std::move(connections)),
      costPerValue_(kGuessedNanosPerValue) {}

std::string Database::quoted(const RemoteName& name) const {
  return dialect_.name(name.schema) + "." + dialect_.name(name.table);
}

bool Database::isWorthPushing(const SubplanOffer& offer) const {
  if (offer.rows > std::max(offer.rowsOtherwise, 1.0)) return false;
  if (offer.plan->as<Limit>()) return true;
  ScanTotals totals;
  addScans(*offer.plan, totals);
  const auto fetching = [&](double scans, double rows, double columns) {
    return scans * kRoundTripsPerScan * pool_.roundTrip().nanos() +
           rows * (kValuesPerRow + columns) * costPerValue_.nanos();
  };
  const double pushed = fetching(1, offer.rows, static_cast<double>(offer.columns.size())) +
                        offer.mostRows * kRemoteNanosPerRow;
  return pushed <=
         fetching(totals.scans, offer.rowsOtherwise, totals.columns / totals.scans) + kNegligibleNanos;
}

std::shared_ptr<const ConnectorTable> Database::pushDown(const SubplanOffer& offer) const {
  if (!isWorthPushing(offer)) return nullptr;
  std::optional<RemoteQuery> query = writePlan(*offer.plan, *this);
  return query ? std::make_shared<RemoteTable>(*this, std::move(*query), offer) : nullptr;
}

std::optional<double> numberOf(const std::optional<std::string>& value) {
  return value ? parseFloating(*value, Type::doublePrecision()) : std::nullopt;
}

std::vector<std::string> firstColumnOf(const std::vector<TextRow>& rows) {
  std::vector<std::string> values;
  values.reserve(rows.size());
  for (const TextRow& row : rows) values.push_back(textOf(row[0]));
  return values;
}

std::string definitionOf(std::span<const std::optional<std::string>> values) {
  std::string text;
  for (const std::optional<std::string>& value : values) text += textOf(value) + '\0';
  return text;
}

}  // namespace rubato::remote
