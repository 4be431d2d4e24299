#include <array>
#include <numeric>

#include "bench/by_hand/plain.h"

/// Reads four streams at once, and asks ahead for each, since less does not keep a core's requests in flight.
PLAIN_API void plain_sum(const std::int64_t* numbers, std::int64_t count, std::int64_t* total) {
  constexpr std::int64_t kStreams = 4;
  constexpr std::int64_t kLine = 8;
  constexpr std::int64_t kAhead = 384;
  std::vector<std::int64_t> totals(core_count());
  const std::int64_t lines = count / kStreams / kLine;
  on_each_core(lines, [=, &totals](int core, std::int64_t first, std::int64_t end) {
    std::array<std::int64_t, kLine> sums{};
    for (std::int64_t line = first; line < end; ++line) {
      for (std::int64_t stream = 0; stream < kStreams; ++stream) {
        const std::int64_t start = (stream * lines + line) * kLine;
        __builtin_prefetch(numbers + std::min(start + kAhead, count));
        for (std::int64_t i = 0; i < kLine; ++i) sums[i] += numbers[start + i];
      }
    }
    totals[core] = std::reduce(sums.begin(), sums.end());
  });
  *total = std::reduce(totals.begin(), totals.end()) +
           std::reduce(numbers + kStreams * lines * kLine, numbers + count);
}

PLAIN_API void plain_q6(const std::int32_t* day, const double* discount, const double* quantity,
                        const double* price, std::int64_t count, double* total) {
  std::vector<double> totals(core_count());
  on_each_core(count, [=, &totals](int core, std::int64_t first, std::int64_t end) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::int64_t i = first; i < end; ++i) {
      const bool is_chosen = (day[i] >= 730) & (day[i] < 1095) & (discount[i] >= 0.05) &
                             (discount[i] <= 0.07) & (quantity[i] < 24);
      const double revenue = price[i] * discount[i];
      sum += is_chosen ? revenue : 0;
    }
    totals[core] = sum;
  });
  *total = std::reduce(totals.begin(), totals.end());
}

/// Adds to `totals`, which has six sums for each of three flags and two statuses.
PLAIN_API void plain_q1(const std::int32_t* day, const double* discount, const double* quantity,
                        const double* price, const double* tax, const std::int8_t* flag,
                        const std::int8_t* status, std::int64_t count, double* totals) {
  using Sums = std::array<std::array<double, 6>, 6>;
  std::vector<Sums> parts(core_count());
  on_each_core(count, [=, &parts](int core, std::int64_t first, std::int64_t end) {
    Sums sums{};
    for (std::int64_t i = first; i < end; ++i) {
      if (day[i] > 2436) continue;
      auto& group = sums[2 * flag[i] + status[i]];
      const double discounted = price[i] * (1 - discount[i]);
      const std::array<double, 6> row = {quantity[i], price[i], discounted, discounted * (1 + tax[i]),
                                         discount[i], 1};
      for (std::size_t sum = 0; sum < row.size(); ++sum) group[sum] += row[sum];
    }
    parts[core] = sums;
  });
  for (const Sums& sums : parts) {
    double* total = totals;
    for (const auto& group : sums) {
      for (const double sum : group) *total++ += sum;
    }
  }
}
