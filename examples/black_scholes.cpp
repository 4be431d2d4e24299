// The prices of European options. The formula is written on whole arrays, and the optimiser fuses its steps.
//
//   black_scholes [OPTIONS]

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <numbers>
#include <utility>
#include <vector>

#include <spotweld/spotweld.h>

#include "example.h"

namespace sw = spotweld;

namespace {

constexpr double kRate = 0.02;
constexpr double kVolatility = 0.3;

using Numbers = sw::Array<double>;

struct Option {
  BOOST_HANA_DEFINE_STRUCT(Option, (double, spot), (double, strike), (double, years));
};

Numbers normal_cdf(const Numbers& x) { return 0.5 + 0.5 * sw::erf(x / std::numbers::sqrt2); }

std::pair<Numbers, Numbers> calls_and_puts(const Numbers& spot, const Numbers& strike, const Numbers& years) {
  const Numbers spread = kVolatility * sw::sqrt(years);
  const Numbers d1 = (sw::log(spot / strike) + kRate * years) / spread + spread / 2;
  const Numbers present_strike = strike * sw::exp(-kRate * years);
  const Numbers call = spot * normal_cdf(d1) - present_strike * normal_cdf(d1 - spread);
  return {call, call - spot + present_strike};
}

/// With `sign` 1 a call, and with -1 a put.
double plain_price(const Option& option, double sign) {
  const auto cdf = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
  const double forward = option.spot * std::exp(kRate * option.years);
  const double variance = kVolatility * kVolatility * option.years;
  const double d1 = (std::log(forward / option.strike) + variance / 2) / std::sqrt(variance);
  const double d2 = d1 - std::sqrt(variance);
  return sign * std::exp(-kRate * option.years) * (forward * cdf(sign * d1) - option.strike * cdf(sign * d2));
}

void price(std::int64_t count) {
  example::Random random;
  std::vector<Option> book(count);
  for (Option& option : book) option = {random.real(10, 50), random.real(10, 50), random.real(0.25, 2)};

  const auto options = sw::view(book);
  const auto [call, put] =
      calls_and_puts(options[&Option::spot], options[&Option::strike], options[&Option::years]);
  const auto [calls, puts] = sw::evaluate(call, put);

  example::expect(calls.size() == book.size() && puts.size() == book.size(), "the number of prices");
  std::cout << "the first call costs " << calls[0] << ", and its put " << puts[0] << '\n';
  for (std::size_t i = 0; i < book.size(); ++i) {
    example::expect_close(calls[i], plain_price(book[i], 1), "a call");
    example::expect_close(puts[i], plain_price(book[i], -1), "a put");
  }
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 1'000'000, price); }
