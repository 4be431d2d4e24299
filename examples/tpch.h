#pragma once

// The columns of TPC-H's tables that queries 1, 3 and 6 read, with values in the benchmark's ranges.

#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include <boost/hana/define_struct.hpp>

#include "example.h"

namespace tpch {

/// Days since 1970.
using Date = std::int64_t;

constexpr Date date(int year, int month, int day) {
  return std::chrono::sys_days(std::chrono::year(year) / month / day).time_since_epoch().count();
}

// clang-format off
struct Customer {
  BOOST_HANA_DEFINE_STRUCT(Customer,
    (std::int64_t, key),
    (std::string, market_segment));
};

struct Order {
  BOOST_HANA_DEFINE_STRUCT(Order,
    (std::int64_t, key),
    (std::int64_t, customer),
    (Date, date),
    (int, ship_priority));
};

struct Item {
  BOOST_HANA_DEFINE_STRUCT(Item,
    (std::int64_t, order),
    (double, quantity),
    (double, price),
    (double, discount),
    (double, tax),
    (Date, ship_date),
    (std::string, return_flag),
    (std::string, line_status));
};
// clang-format on

struct Tables {
  std::vector<Customer> customers;
  std::vector<Order> orders;
  std::vector<Item> items;
};

/// Scale factor 1 has 1,500,000 orders.
inline Tables generate(std::int64_t order_count) {
  constexpr std::array kSegments = {"AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD", "MACHINERY"};
  constexpr std::array kReceivedFlags = {"A", "R"};
  constexpr Date kToday = date(1995, 6, 17);
  example::Random random;
  const auto number = [&](int low, int high) { return static_cast<double>(random.integer(low, high)); };

  Tables tables;
  for (std::int64_t key = 0; key <= order_count / 10; ++key)
    tables.customers.push_back({key, random.pick(kSegments)});
  for (std::int64_t i = 0; i < order_count; ++i) {
    const Order order{4 * i + 1, random.pick(tables.customers).key,
                      random.integer(date(1992, 1, 1), date(1998, 8, 2)), 0};
    tables.orders.push_back(order);
    for (std::int64_t line = random.integer(1, 7); line > 0; --line) {
      const double quantity = number(1, 50);
      const Date shipped = order.date + random.integer(1, 121);
      const Date received = shipped + random.integer(1, 30);
      tables.items.push_back({.order = order.key,
                              .quantity = quantity,
                              .price = quantity * number(90'000, 210'000) / 100,
                              .discount = number(0, 10) / 100,
                              .tax = number(0, 8) / 100,
                              .ship_date = shipped,
                              .return_flag = received <= kToday ? random.pick(kReceivedFlags) : "N",
                              .line_status = shipped <= kToday ? "F" : "O"});
    }
  }
  return tables;
}

}  // namespace tpch
