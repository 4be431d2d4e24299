// Looks barcodes up in an index that is built once, and counts the reads of each cell.
//
//   reindex [READS]

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

#include <spotweld/spotweld.h>

#include "example.h"

namespace sw = spotweld;

namespace {

constexpr std::int64_t kCells = 1000;

std::string barcode(std::int64_t cell) { return "AACG-" + std::to_string(cell); }

void count_reads(std::int64_t count) {
  std::vector<std::string> cells;
  while (std::ssize(cells) < kCells) cells.push_back(barcode(std::ssize(cells)));

  // About half of the reads come from no known cell.
  example::Random random;
  std::vector<std::string> reads;
  std::vector<std::int64_t> plain(kCells);
  while (std::ssize(reads) < count) {
    const std::int64_t cell = random.integer(0, 2 * kCells);
    reads.push_back(barcode(cell));
    if (cell < kCells) ++plain[cell];
  }

  const sw::Indexer index(sw::view(cells));
  const auto positions = sw::reindex(index, sw::view(reads), sw::Missing::drop);
  const auto counted = sw::evaluate(sw::reduce_by_index(sw::iota(kCells) * 0, positions, positions * 0 + 1));
  std::cout << std::reduce(counted.begin(), counted.end()) << " of " << count << " reads have a known cell\n";
  example::expect(std::ranges::equal(counted, plain), "the counts");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 200'000, count_reads); }
