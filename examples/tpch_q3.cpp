// TPC-H query 3: the ten unshipped orders of one market segment that are worth the most. Two joins, a sum by
// group, and a top-k.
//
//   tpch_q3 [ORDERS]

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include <spotweld/spotweld.h>

#include "tpch.h"

namespace sw = spotweld;
using tpch::Customer;
using tpch::Item;
using tpch::Order;

namespace {

constexpr const char* kSegment = "BUILDING";
constexpr tpch::Date kDay = tpch::date(1995, 3, 15);
constexpr std::size_t kShown = 10;

using Row = std::tuple<Order, double>;

template <class Member>
auto by(Member member) {
  return [member](auto row) { return row[member]; };
}

sw::Array<Row> priorities(const sw::Array<Customer>& customers, const sw::Array<Order>& orders,
                          const sw::Array<Item>& items) {
  const auto builders =
      sw::filter(customers, [](auto customer) { return customer[&Customer::market_segment] == kSegment; });
  const auto placed = sw::filter(orders, [](auto order) { return order[&Order::date] < kDay; });
  const auto unshipped = sw::filter(items, [](auto item) { return item[&Item::ship_date] > kDay; });

  const auto wanted = sw::semi_join(placed, builders, by(&Order::customer), by(&Customer::key));
  const auto lines = sw::join(unshipped, wanted, by(&Item::order), by(&Order::key));
  const auto prices = sw::map(
      lines, [](auto item, auto /*order*/) { return item[&Item::price] * (1 - item[&Item::discount]); });
  const auto rank = [](auto order, auto revenue) { return sw::tuple(-revenue, order[&Order::date]); };
  return sw::top_k_by(sw::reduce_by_key(sw::get<1>(lines), prices), kShown, rank, sw::SortOrder::ascending);
}

std::vector<Row> plain_priorities(const tpch::Tables& tables) {
  std::set<std::int64_t> builders;
  for (const Customer& customer : tables.customers) {
    if (customer.market_segment == kSegment) builders.insert(customer.key);
  }
  std::map<std::int64_t, double> revenues;
  for (const Item& item : tables.items) {
    if (item.ship_date > kDay) revenues[item.order] += item.price * (1 - item.discount);
  }
  std::vector<Row> rows;
  for (const Order& order : tables.orders) {
    if (order.date < kDay && builders.contains(order.customer) && revenues.contains(order.key))
      rows.emplace_back(order, revenues[order.key]);
  }
  std::ranges::sort(
      rows, {}, [](const Row& row) { return std::tuple(-std::get<double>(row), std::get<Order>(row).date); });
  rows.resize(std::min(rows.size(), kShown));
  return rows;
}

void query(std::int64_t orders) {
  const tpch::Tables tables = tpch::generate(orders);
  const sw::Vec<Row> rows =
      sw::evaluate(priorities(sw::view(tables.customers), sw::view(tables.orders), sw::view(tables.items)));
  const std::vector<Row> expected = plain_priorities(tables);

  example::expect(rows.size() == expected.size(), "the number of orders");
  std::cout << "order|revenue|date|priority\n" << std::fixed << std::setprecision(2);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto [order, revenue] = rows[i];
    std::cout << order.key << '|' << revenue << '|' << order.date << '|' << order.ship_priority << '\n';
    example::expect(order.key == std::get<Order>(expected[i]).key, "an order");
    example::expect_close(revenue, std::get<double>(expected[i]), "a revenue");
  }
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 150'000, query); }
