// The tables of the TPC-H specification, clause 4.2.3, with the seeds of its generator and Trino's names.
#include "connector/tpch/tables.h"

#include <numeric>

namespace rubato::tpch {
namespace {

constexpr int64_t kMaxLines = 7;
constexpr int64_t kSuppliersPerPart = 4;
// 1995-06-17, the day on which the data was supposedly taken.
constexpr int64_t kToday = 9298;
constexpr Spread kPartPrices{90'000, 209'900, 20'899};

// From 1992-01-01 to 1998-08-02.
constexpr Uniform kOrderDate{1066728069, 8035, 10440};
constexpr Uniform kLineCount{1434868289, 1, kMaxLines};
constexpr Uniform kQuantity{209208115, 1, 50};
constexpr Uniform kDiscount{554590007, 0, 10};
constexpr Uniform kTax{721958466, 0, 8};
constexpr Uniform kDaysToShip{1769349045, 1, 121};
constexpr Uniform kDaysToCommit{904914315, 30, 90};
constexpr Uniform kDaysInTransit{373135028, 1, 30};

struct Sizes {
  explicit Sizes(double scale)
      : suppliers(10'000 * scale),
        customers(150'000 * scale),
        parts(200'000 * scale),
        orders(1'500'000 * scale),
        clerks(1000 * std::max(scale, 1.0)) {}

  int64_t suppliers;
  int64_t customers;
  int64_t parts;
  int64_t orders;
  int64_t clerks;
};

template <typename Map>
Numbers mapped(Numbers numbers, Map map) {
  std::ranges::transform(numbers, numbers.begin(), map);
  return numbers;
}

template <typename Merge>
Numbers merged(Numbers left, const Numbers& right, Merge merge) {
  std::ranges::transform(left, right, left.begin(), merge);
  return left;
}

// A column that depends on nothing but the slot.
template <typename Map>
NumberSource bySlot(Map map) {
  return [map](const Slots& slots) { return mapped(slots, map); };
}

template <int64_t kRowsPerUnit>
Slots everySlot(int64_t begin, int64_t end) {
  Slots slots((end - begin) * kRowsPerUnit);
  std::iota(slots.begin(), slots.end(), begin * kRowsPerUnit);
  return slots;
}

Numbers fromZero(const Slots& slots) { return slots; }
Numbers fromOne(const Slots& slots) {
  return mapped(slots, [](int64_t slot) { return slot + 1; });
}

// Only the first 8 of every 32 keys are used.
int64_t orderKey(int64_t order) { return (order + 1) / 8 * 32 + (order + 1) % 8; }
Spread orderKeys(const Sizes& sizes) { return {1, orderKey(sizes.orders - 1), sizes.orders}; }

int64_t partPrice(int64_t part) { return 90'000 + part / 10 % 20'001 + part % 1000 * 100; }

int64_t supplierOf(int64_t part, int64_t choice, int64_t suppliers) {
  return (part + choice * (suppliers / kSuppliersPerPart + (part - 1) / suppliers)) % suppliers + 1;
}

Slots linesOf(const Slots& orders) {
  const Numbers counts = kLineCount(orders);
  Slots lines(orders.size() * kMaxLines);
  auto out = lines.begin();
  for (size_t i = 0; i < orders.size(); out += counts[i++])
    std::iota(out, out + kMaxLines, orders[i] * kMaxLines);
  lines.erase(out, lines.end());
  return lines;
}

Slots ordersOf(const Slots& lines) {
  return mapped(lines, [](int64_t line) { return line / kMaxLines; });
}

Numbers sumByOrder(const Slots& orders, const Slots& lines, const Numbers& values) {
  Numbers sums(orders.size());
  for (size_t i = 0; i < lines.size(); ++i) sums[lines[i] / kMaxLines - orders.front()] += values[i];
  return sums;
}

Numbers afterOrderDate(const Slots& lines, Uniform days) {
  return merged(kOrderDate(ordersOf(lines)), days(lines), std::plus());
}
Numbers shipDates(const Slots& lines) { return afterOrderDate(lines, kDaysToShip); }
Numbers commitDates(const Slots& lines) { return afterOrderDate(lines, kDaysToCommit); }
Numbers receiptDates(const Slots& lines) {
  return merged(shipDates(lines), kDaysInTransit(lines), std::plus());
}

// 1 for a line that has not been shipped.
Numbers openLines(const Slots& lines) {
  return mapped(shipDates(lines), [](int64_t date) { return date > kToday; });
}

// Positions in "R, A, N". Only a line that has arrived takes a draw, and it takes its order's next one.
Numbers returnFlags(const Slots& lines) {
  const Numbers received = receiptDates(lines);
  Slots draws(lines.size());
  int64_t next = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i] % kMaxLines == 0) next = lines[i];
    draws[i] = next;
    next += received[i] <= kToday;
  }
  return merged(Uniform{717419739, 0, 1}(draws), received,
                [](int64_t flag, int64_t date) { return date <= kToday ? flag : 2; });
}

Uniform lineParts(const Sizes& sizes) { return {1808217256, 1, sizes.parts}; }

Numbers linePrices(const Slots& lines, const Sizes& sizes) {
  return merged(mapped(lineParts(sizes)(lines), partPrice), kQuantity(lines), std::multiplies());
}

// Positions in "F, P, O": none, some or all of the lines are open.
Numbers orderStatuses(const Slots& orders) {
  const Slots lines = linesOf(orders);
  return merged(sumByOrder(orders, lines, openLines(lines)), kLineCount(orders),
                [](int64_t open, int64_t all) { return (open > 0) + (open == all); });
}

Numbers totalPrices(const Slots& orders, const Sizes& sizes) {
  const Slots lines = linesOf(orders);
  const Numbers discounted = merged(linePrices(lines, sizes), kDiscount(lines),
                                    [](int64_t price, int64_t rate) { return price * (100 - rate) / 100; });
  return sumByOrder(orders, lines, merged(discounted, kTax(lines), [](int64_t price, int64_t rate) {
                      return price * (100 + rate) / 100;
                    }));
}

// Every third customer never orders.
Numbers orderCustomers(const Slots& orders, int64_t customers) {
  return mapped(Uniform{851767375, 1, customers}(orders), [=](int64_t key) {
    if (key % 3 != 0) return key;
    return key < customers ? key + 1 : key - 1;
  });
}

GeneratedTable lineitem(const Sizes& sizes) {
  const auto suppliers = [=](const Slots& lines) {
    return merged(lineParts(sizes)(lines), Uniform{2095021727, 0, kSuppliersPerPart - 1}(lines),
                  [&](int64_t part, int64_t choice) { return supplierOf(part, choice, sizes.suppliers); });
  };
  const auto dates = [](int64_t soonest, int64_t latest) {
    return Spread{kOrderDate.low + soonest, kOrderDate.high + latest};
  };
  const Type money = Type::doublePrecision();
  return {
      sizes.orders,
      (1 + kMaxLines) / 2,
      [](int64_t begin, int64_t end) { return linesOf(everySlot<1>(begin, end)); },
      {numberColumn("orderkey", Type::bigint(), orderKeys(sizes),
                    bySlot([](int64_t line) { return orderKey(line / kMaxLines); })),
       numberColumn("partkey", Type::bigint(), lineParts(sizes)),
       numberColumn("suppkey", Type::bigint(), {1, sizes.suppliers}, suppliers),
       numberColumn("linenumber", Type::integer(), {1, kMaxLines},
                    bySlot([](int64_t line) { return line % kMaxLines + 1; })),
       numberColumn(
           "quantity", money, {100, 5000, 50},
           [](const Slots& lines) { return mapped(kQuantity(lines), [](int64_t n) { return n * 100; }); }),
       numberColumn("extendedprice", money,
                    {kPartPrices.min, kPartPrices.max * 50, kPartPrices.distinct * 50},
                    [=](const Slots& lines) { return linePrices(lines, sizes); }),
       numberColumn("discount", money, kDiscount), numberColumn("tax", money, kTax),
       wordColumn("returnflag", 1, words("R, A, N"), returnFlags),
       wordColumn("linestatus", 1, words("F, O"), openLines),
       numberColumn("shipdate", Type::date(), dates(kDaysToShip.low, kDaysToShip.high), shipDates),
       numberColumn("commitdate", Type::date(), dates(kDaysToCommit.low, kDaysToCommit.high), commitDates),
       numberColumn("receiptdate", Type::date(),
                    dates(kDaysToShip.low + kDaysInTransit.low, kDaysToShip.high + kDaysInTransit.high),
                    receiptDates),
       wordColumn("shipinstruct", 25, words("DELIVER IN PERSON, COLLECT COD, TAKE BACK RETURN, NONE"),
                  1371272478),
       wordColumn("shipmode", 10, words("REG AIR, AIR, RAIL, TRUCK, MAIL, FOB, SHIP"), 675466456),
       commentColumn(44, 1095462486, 27)}};
}

GeneratedTable orders(const Sizes& sizes) {
  return {sizes.orders,
          1,
          everySlot<1>,
          {numberColumn("orderkey", Type::bigint(), orderKeys(sizes), bySlot(orderKey)),
           numberColumn("custkey", Type::bigint(), {1, sizes.customers, sizes.customers * 2 / 3},
                        [=](const Slots& slots) { return orderCustomers(slots, sizes.customers); }),
           wordColumn("orderstatus", 1, words("F, P, O"), orderStatuses),
           numberColumn("totalprice", Type::doublePrecision(), {81'000, 56'000'000},
                        [=](const Slots& slots) { return totalPrices(slots, sizes); }),
           numberColumn("orderdate", Type::date(), kOrderDate),
           wordColumn("orderpriority", 15, words("1-URGENT, 2-HIGH, 3-MEDIUM, 4-NOT SPECIFIED, 5-LOW"),
                      591449447),
           labelColumn("clerk", 15, "Clerk", sizes.clerks, Uniform{1171034773, 1, sizes.clerks}),
           numberColumn("shippriority", Type::integer(), {0, 0}, bySlot([](int64_t) { return 0; })),
           commentColumn(79, 276090261, 49)}};
}

GeneratedTable customer(const Sizes& sizes) {
  constexpr Uniform kNation{1489529863, 0, 24};
  return {sizes.customers,
          1,
          everySlot<1>,
          {numberColumn("custkey", Type::bigint(), {1, sizes.customers}, fromOne),
           labelColumn("name", 25, "Customer", sizes.customers, fromOne), addressColumn(881155353),
           numberColumn("nationkey", Type::bigint(), kNation), phoneColumn(1521138112, kNation),
           numberColumn("acctbal", Type::doublePrecision(), Uniform{298370230, -99'999, 999'999}),
           wordColumn("mktsegment", 10, words("AUTOMOBILE, BUILDING, FURNITURE, HOUSEHOLD, MACHINERY"),
                      1140279430),
           commentColumn(117, 1335826707, 73)}};
}

GeneratedTable supplier(const Sizes& sizes) {
  constexpr Uniform kNation{110356601, 0, 24};
  return {sizes.suppliers,
          1,
          everySlot<1>,
          {numberColumn("suppkey", Type::bigint(), {1, sizes.suppliers}, fromOne),
           labelColumn("name", 25, "Supplier", sizes.suppliers, fromOne), addressColumn(706178559),
           numberColumn("nationkey", Type::bigint(), kNation), phoneColumn(884434366, kNation),
           numberColumn("acctbal", Type::doublePrecision(), Uniform{962338209, -99'999, 999'999}),
           withCustomerReviews(commentColumn(101, 1341315363, 63))}};
}

GeneratedTable part(const Sizes& sizes) {
  static constexpr Uniform kMaker{1, 0, 4};
  const auto brands = [](const Slots& slots) {
    return merged(kMaker(slots), Uniform{46831694, 0, 4}(slots),
                  [](int64_t maker, int64_t brand) { return maker * 5 + brand; });
  };
  const Words digits = words("1, 2, 3, 4, 5");
  const Words colors = words(
      "almond, antique, aquamarine, azure, beige, bisque, black, blanched, blue, blush, brown, burlywood,"
      " burnished, chartreuse, chiffon, chocolate, coral, cornflower, cornsilk, cream, cyan, dark, deep, "
      "dim, dodger, drab, firebrick, floral, forest, frosted, gainsboro, ghost, goldenrod, green, grey, "
      "honeydew, hot, indian, ivory, khaki, lace, lavender, lawn, lemon, light, lime, linen, magenta, "
      "maroon, medium, metallic, midnight, mint, misty, moccasin, navajo, navy, olive, orange, orchid, "
      "pale, papaya, peach, peru, pink, plum, powder, puff, purple, red, rose, rosy, royal, saddle, "
      "salmon, sandy, seashell, sienna, sky, slate, smoke, snow, spring, steel, tan, thistle, tomato, "
      "turquoise, violet, wheat, white, yellow");
  const Words finishes = combine(words("STANDARD, SMALL, MEDIUM, LARGE, ECONOMY, PROMO"), " ",
                                 words("ANODIZED, BURNISHED, PLATED, POLISHED, BRUSHED"));
  const Words containers =
      combine(words("SM, LG, MED, JUMBO, WRAP"), " ", words("CASE, BOX, BAG, JAR, PACK, PKG, CAN, DRUM"));
  return {
      sizes.parts,
      1,
      everySlot<1>,
      {numberColumn("partkey", Type::bigint(), {1, sizes.parts}, fromOne), partNameColumn(colors),
       wordColumn("mfgr", 25, combine({"Manufacturer"}, "#", digits), kMaker),
       wordColumn("brand", 10, combine({"Brand"}, "#", combine(digits, "", digits)), brands),
       wordColumn("type", 25, combine(finishes, " ", words("TIN, NICKEL, BRASS, STEEL, COPPER")), 1841581359),
       numberColumn("size", Type::integer(), Uniform{1193163244, 1, 50}),
       wordColumn("container", 10, containers, 727633698),
       numberColumn("retailprice", Type::doublePrecision(), kPartPrices,
                    bySlot([](int64_t slot) { return partPrice(slot + 1); })),
       commentColumn(23, 804159733, 14)}};
}

GeneratedTable partsupp(const Sizes& sizes) {
  const auto partOf = [](int64_t slot) { return slot / kSuppliersPerPart + 1; };
  return {sizes.parts,
          kSuppliersPerPart,
          everySlot<kSuppliersPerPart>,
          {numberColumn("partkey", Type::bigint(), {1, sizes.parts}, bySlot(partOf)),
           numberColumn("suppkey", Type::bigint(), {1, sizes.suppliers}, bySlot([=](int64_t slot) {
                          return supplierOf(partOf(slot), slot % kSuppliersPerPart, sizes.suppliers);
                        })),
           numberColumn("availqty", Type::integer(), Uniform{1671059989, 1, 9999}),
           numberColumn("supplycost", Type::doublePrecision(), Uniform{1051288424, 100, 100'000}),
           commentColumn(199, 1961692154, 124)}};
}

GeneratedTable nation(const Sizes&) {
  static constexpr int64_t kRegions[] = {0, 1, 1, 1, 4, 0, 3, 3, 2, 2, 4, 4, 2,
                                         4, 0, 0, 0, 1, 2, 3, 4, 2, 3, 3, 1};
  const Words names = words(
      "ALGERIA, ARGENTINA, BRAZIL, CANADA, EGYPT, ETHIOPIA, FRANCE, GERMANY, INDIA, INDONESIA, IRAN, "
      "IRAQ, JAPAN, JORDAN, KENYA, MOROCCO, MOZAMBIQUE, PERU, CHINA, ROMANIA, SAUDI ARABIA, VIETNAM, "
      "RUSSIA, UNITED KINGDOM, UNITED STATES");
  return {
      25,
      1,
      everySlot<1>,
      {numberColumn("nationkey", Type::bigint(), {0, 24}, fromZero), wordColumn("name", 25, names, fromZero),
       numberColumn("regionkey", Type::bigint(), {0, 4}, bySlot([](int64_t key) { return kRegions[key]; })),
       commentColumn(152, 606179079, 72)},
      false};
}

GeneratedTable region(const Sizes&) {
  return {5,
          1,
          everySlot<1>,
          {numberColumn("regionkey", Type::bigint(), {0, 4}, fromZero),
           wordColumn("name", 25, words("AFRICA, AMERICA, ASIA, EUROPE, MIDDLE EAST"), fromZero),
           commentColumn(152, 1500869201, 72)},
          false};
}

constexpr std::pair<std::string_view, GeneratedTable (*)(const Sizes&)> kTables[] = {
    {"customer", customer}, {"lineitem", lineitem}, {"nation", nation}, {"orders", orders},
    {"part", part},         {"partsupp", partsupp}, {"region", region}, {"supplier", supplier}};

}  // namespace

std::vector<std::string> tableNames() {
  std::vector<std::string> names;
  for (const auto& [name, define] : kTables) names.emplace_back(name);
  return names;
}

std::optional<GeneratedTable> defineTable(std::string_view name, double scale) {
  for (const auto& [candidate, define] : kTables) {
    if (candidate == name) return define(Sizes(scale));
  }
  return std::nullopt;
}

}  // namespace rubato::tpch
