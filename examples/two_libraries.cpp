// A heating bill from two shared libraries, each with a type and a Codec of its own. Neither knows the other,
// and their work still becomes one loop.
//
//   two_libraries [HOURS]

#include <cstdint>
#include <iostream>

#include <spotweld/spotweld.h>

#include "example.h"
#include "libraries/tariff.h"
#include "libraries/thermometer.h"

namespace sw = spotweld;

namespace {

constexpr tariff::Money kPrice = {3};

std::int64_t plain_cents(const thermometer::Recording& recording) {
  constexpr int kWarmEnough = 644;  // 18 degrees Celsius, each of which is 18 steps of a reading.
  std::int64_t cents = 0;
  for (const int reading : recording.readings) {
    if (reading < kWarmEnough) cents += (kWarmEnough - reading + 17) / 18 * kPrice.cents;
  }
  return cents;
}

void bill(std::int64_t hours) {
  example::Random random;
  thermometer::Recording recording;
  for (std::int64_t hour = 0; hour < hours; ++hour)
    recording.readings.push_back(static_cast<std::int16_t>(random.integer(0, 900)));

  const auto total = sw::sum(tariff::heating_costs(thermometer::celsius(sw::lazy(recording)), kPrice));
  const tariff::Money owed = sw::evaluate(total);
  std::cout << sw::explain(total) << '\n' << owed.cents << " cents\n";
  example::expect(owed.cents == plain_cents(recording), "the bill");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 1'000'000, bill); }
