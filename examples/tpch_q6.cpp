// TPC-H query 6: the revenue that a year's small discounts cost. A filter, a product and a sum in one loop.
//
//   tpch_q6 [ORDERS]

#include <cstdint>
#include <iostream>
#include <vector>

#include <spotweld/spotweld.h>

#include "tpch.h"

namespace sw = spotweld;
using tpch::Item;

namespace {

constexpr tpch::Date kFrom = tpch::date(1994, 1, 1);
constexpr tpch::Date kUntil = tpch::date(1995, 1, 1);

sw::Lazy<double> lost_revenue(const sw::Array<Item>& items) {
  const auto discounted = sw::filter(items, [](auto item) {
    return item[&Item::ship_date] >= kFrom && item[&Item::ship_date] < kUntil &&
           item[&Item::discount] >= 0.05 && item[&Item::discount] <= 0.07 && item[&Item::quantity] < 24;
  });
  return sw::sum(discounted[&Item::price] * discounted[&Item::discount]);
}

double plain_lost_revenue(const std::vector<Item>& items) {
  double revenue = 0;
  for (const Item& item : items) {
    if (item.ship_date < kFrom || item.ship_date >= kUntil || item.quantity >= 24) continue;
    if (item.discount >= 0.05 && item.discount <= 0.07) revenue += item.price * item.discount;
  }
  return revenue;
}

void query(std::int64_t orders) {
  const tpch::Tables tables = tpch::generate(orders);
  const double revenue = sw::evaluate(lost_revenue(sw::view(tables.items)));
  std::cout << "revenue: " << std::fixed << revenue << '\n';
  example::expect_close(revenue, plain_lost_revenue(tables.items), "the revenue");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 150'000, query); }
