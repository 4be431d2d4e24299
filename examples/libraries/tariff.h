#pragma once

// A library that knows of money, and nothing of thermometer.h.

#include <cstdint>

#include <spotweld/lazy.h>

namespace tariff {

struct Money {
  std::int64_t cents;
};

/// For each hour below 18 degrees Celsius, the price of each whole or begun degree.
spotweld::Array<Money> heating_costs(const spotweld::Array<double>& celsius, Money price);

}  // namespace tariff

template <>
struct spotweld::Codec<tariff::Money> : FixedCodec<tariff::Money> {
  static Type type();
  static Value encode(tariff::Money money);
  static tariff::Money decode(const Value& value);
};
