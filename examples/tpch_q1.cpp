// TPC-H query 1: a pricing summary of what has been shipped. Six sums, grouped by two strings, and sorted.
//
//   tpch_q1 [ORDERS]

#include <cstdint>
#include <iomanip>
#include <iostream>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <spotweld/spotweld.h>

#include "tpch.h"

namespace sw = spotweld;
using tpch::Item;

namespace {

constexpr tpch::Date kLastDay = tpch::date(1998, 12, 1) - 90;

using Group = std::pair<std::string, std::string>;

// clang-format off
struct Totals {
  BOOST_HANA_DEFINE_STRUCT(Totals,
    (double, quantity),
    (double, base_price),
    (double, discounted_price),
    (double, charge),
    (double, discount),
    (std::int64_t, count));
};
// clang-format on

auto summary(const sw::Array<Item>& items) {
  const auto shipped = sw::filter(items, [](auto item) { return item[&Item::ship_date] <= kLastDay; });
  const auto groups = sw::zip(shipped[&Item::return_flag], shipped[&Item::line_status]);
  const auto terms = sw::map(shipped, [](auto item) {
    const auto discounted = item[&Item::price] * (1 - item[&Item::discount]);
    return sw::Lazy<Totals>(sw::tuple(item[&Item::quantity], item[&Item::price], discounted,
                                      discounted * (1 + item[&Item::tax]), item[&Item::discount],
                                      std::int64_t{1}));
  });
  return sw::sort_by(sw::reduce_by_key(groups, terms), [](auto group, auto /*totals*/) { return group; });
}

std::map<Group, Totals> plain_summary(const std::vector<Item>& items) {
  std::map<Group, Totals> groups;
  for (const Item& item : items) {
    if (item.ship_date > kLastDay) continue;
    Totals& totals = groups[{item.return_flag, item.line_status}];
    totals.quantity += item.quantity;
    totals.base_price += item.price;
    totals.discounted_price += item.price * (1 - item.discount);
    totals.charge += item.price * (1 - item.discount) * (1 + item.tax);
    totals.discount += item.discount;
    ++totals.count;
  }
  return groups;
}

void print(const Group& group, const Totals& totals) {
  const auto count = static_cast<double>(totals.count);
  std::cout << group.first << '|' << group.second << std::fixed << std::setprecision(2);
  for (const double figure : {totals.quantity, totals.base_price, totals.discounted_price, totals.charge,
                              totals.quantity / count, totals.base_price / count, totals.discount / count}) {
    std::cout << '|' << figure;
  }
  std::cout << '|' << totals.count << '\n';
}

void query(std::int64_t orders) {
  const tpch::Tables tables = tpch::generate(orders);
  const auto rows = sw::evaluate(summary(sw::view(tables.items)));
  const auto expected = plain_summary(tables.items);

  example::expect(rows.size() == expected.size(), "the number of groups");
  std::cout
      << "flag|status|sum_qty|sum_base_price|sum_disc_price|sum_charge|avg_qty|avg_price|avg_disc|count\n";
  auto row = rows.begin();
  for (const auto& [group, plain] : expected) {
    const auto [key, totals] = *row++;
    print(group, totals);
    example::expect(std::make_from_tuple<Group>(key) == group && totals.count == plain.count, "a group");
    for (const auto sum : {&Totals::quantity, &Totals::base_price, &Totals::discounted_price, &Totals::charge,
                           &Totals::discount}) {
      example::expect_close(totals.*sum, plain.*sum, "a sum");
    }
  }
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 150'000, query); }
