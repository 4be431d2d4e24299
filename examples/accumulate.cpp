// Builds the matrix of some cells and genes from a stream of chunks, none of which is kept.
//
//   accumulate [ENTRIES]

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <optional>
#include <vector>

#include <spotweld/spotweld.h>

#include "example.h"

namespace sw = spotweld;

namespace {

struct Chunk {
  std::vector<std::int64_t> cells;
  std::vector<std::int64_t> genes;
  std::vector<float> counts;
};

void read_stream(std::int64_t count) {
  constexpr std::int64_t kCells = 500;
  constexpr std::int64_t kGenes = 2000;
  example::Random random;
  std::vector<float> plain_totals(kCells);

  // Stands for a query. It runs on another thread, while the chunk before is being reindexed.
  const auto next = [&]() -> std::optional<Chunk> {
    if (count == 0) return std::nullopt;
    Chunk chunk;
    for (; count > 0 && chunk.cells.size() < 50'000; --count) {
      const std::int64_t cell = chunk.cells.emplace_back(random.integer(0, 10 * kCells - 1));
      chunk.genes.push_back(random.integer(0, kGenes - 1));
      chunk.counts.push_back(static_cast<float>(random.integer(1, 9)));
      if (cell % 10 == 0) plain_totals[cell / 10] += chunk.counts.back();
    }
    return chunk;
  };

  const auto every_tenth_cell = sw::iota(kCells) * 10;
  const auto matrix = sw::accumulate(every_tenth_cell, sw::iota(kGenes), next,
                                     {.missing = sw::Missing::drop, .sum_duplicates = true});
  const auto [csr, totals] = sw::evaluate(matrix, sw::row_sums(matrix));
  std::cout << csr.shape.rows << " x " << csr.shape.columns << ", with " << csr.data.size() << " entries\n";
  example::expect(std::ranges::equal(totals, plain_totals), "the cells' totals");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 1'000'000, read_stream); }
