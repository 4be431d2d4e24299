#include "tariff.h"

#include <spotweld/sequences.h>

namespace sw = spotweld;
using tariff::Money;

sw::Type sw::Codec<Money>::type() { return ScalarKind::i64; }
sw::Value sw::Codec<Money>::encode(Money money) { return Value(money.cents); }
Money sw::Codec<Money>::decode(const Value& value) { return {value.as<std::int64_t>()}; }

sw::Array<Money> tariff::heating_costs(const sw::Array<double>& celsius, Money price) {
  const auto cold = sw::filter(celsius, [](auto degrees) { return degrees < 18; });
  return sw::Array<Money>(sw::cast<std::int64_t>(sw::ceil(18 - cold)) * price.cents);
}
