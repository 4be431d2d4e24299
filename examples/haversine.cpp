// Distances on the globe from one place to many, and the nearest of them.
//
//   haversine [PLACES]

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <numbers>
#include <vector>

#include <spotweld/spotweld.h>

#include "example.h"

namespace sw = spotweld;

namespace {

constexpr double kEarthRadius = 6371;  // In kilometres.
constexpr double kDegree = std::numbers::pi / 180;

struct Place {
  BOOST_HANA_DEFINE_STRUCT(Place, (double, latitude), (double, longitude));
};

constexpr Place kBrooklyn = {40.671, -73.985};

sw::Lazy<double> haversine(const sw::Lazy<double>& degrees) {
  const auto sine = sw::sin(degrees * (kDegree / 2));
  return sine * sine;
}

sw::Array<double> distances(const Place& from, const sw::Array<Place>& places) {
  return sw::map(places, [&](auto latitude, auto longitude) {
    const auto narrowing = std::cos(from.latitude * kDegree) * sw::cos(latitude * kDegree);
    const auto angle =
        haversine(latitude - from.latitude) + narrowing * haversine(longitude - from.longitude);
    return 2 * kEarthRadius * sw::asin(sw::sqrt(angle));
  });
}

/// By another route: the length of the chord between two points in space.
double plain_distance(const Place& from, const Place& to) {
  const auto in_space = [](const Place& place) {
    const double radius = std::cos(place.latitude * kDegree);
    return std::array{radius * std::cos(place.longitude * kDegree),
                      radius * std::sin(place.longitude * kDegree), std::sin(place.latitude * kDegree)};
  };
  const auto a = in_space(from);
  const auto b = in_space(to);
  return 2 * kEarthRadius * std::asin(std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) / 2);
}

void measure(std::int64_t count) {
  example::Random random;
  std::vector<Place> places(count);
  for (Place& place : places) place = {random.real(-90, 90), random.real(-180, 180)};

  const auto lengths = distances(kBrooklyn, sw::view(places));
  const auto [kilometres, nearest] = sw::evaluate(lengths, sw::argmin(lengths));

  std::vector<double> expected;
  for (const Place& place : places) expected.push_back(plain_distance(kBrooklyn, place));
  example::expect(kilometres.size() == expected.size(), "the number of distances");
  for (std::size_t i = 0; i < expected.size(); ++i)
    example::expect_close(kilometres[i], expected[i], "a distance");
  example::expect(nearest == std::ranges::min_element(expected) - expected.begin(), "the nearest place");
  std::cout << "place " << nearest << " is the nearest, at " << kilometres[nearest] << " km\n";
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 1'000'000, measure); }
