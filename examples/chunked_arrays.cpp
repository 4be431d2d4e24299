// Appends days of readings to a zarr array, converts them into a second array, and reduces a window of that.
// No step holds a whole array in memory.
//
//   chunked_arrays [DAYS]

#include <cstdint>
#include <filesystem>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include <spotweld/spotweld.h>

#include "example.h"

namespace sw = spotweld;

namespace {

constexpr std::int64_t kSensors = 5'000;
constexpr std::int64_t kDaysInBlock = 90;

void convert_readings(std::int64_t days) {
  const auto path =
      std::filesystem::temp_directory_path() / ("readings-" + std::to_string(std::random_device()()));
  const sw::ZarrGroup store = sw::create_zarr_group(path);
  const sw::ZarrArray celsius =
      store.create_array("celsius", {.shape = {0, kSensors}, .chunks = {16, 2'000}});

  example::Random random;
  std::vector<double> readings;
  double expected = 0;
  for (std::int64_t day = 0; day < days; ++day) {
    for (std::int64_t sensor = 0; sensor < kSensors; ++sensor) {
      readings.push_back(random.real(-10, 35));
      if (day >= days - 7 && sensor % 10 == 0) expected += readings.back() + 273.15;
    }
    // Each append waits for the disk, so days go in blocks.
    if ((day + 1) % kDaysInBlock != 0 && day + 1 < days) continue;
    celsius.append(sw::view(readings));
    readings.clear();
  }

  const sw::ZarrArray kelvin = store.create_array("kelvin", {.shape = celsius.shape(), .chunks = {64, 500}});
  kelvin.write({}, celsius.read<double>() + 273.15);

  // In Python: kelvin[-7:, ::10].sum()
  const auto window = kelvin.read<double>({sw::Slice{.start = -7}, sw::Slice{.step = 10}});
  const auto [total, count] = sw::evaluate(sw::sum(window), sw::size(window));
  std::filesystem::remove_all(path);
  std::cout << "The last week's mean is " << total / count << " K\n";
  example::expect_close(total, expected, "the sum");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 100, convert_readings); }
