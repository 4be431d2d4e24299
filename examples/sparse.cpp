// Selects cells of a count matrix, normalises them, takes logarithms and sums each gene, in one graph.
//
//   sparse [CELLS]

#include <cmath>
#include <cstdint>
#include <iostream>
#include <numeric>
#include <vector>

#include <spotweld/spotweld.h>

#include "example.h"

namespace sw = spotweld;

namespace {

constexpr int kGenes = 300;

void sum_genes(std::int64_t cell_count) {
  example::Random random;
  std::vector<std::int64_t> indptr = {0};
  std::vector<int> genes;
  std::vector<int> counts;
  std::vector<std::int64_t> wanted;
  for (std::int64_t cell = 0; cell < cell_count; ++cell) {
    for (std::int64_t gene = random.integer(0, 20); gene < kGenes; gene += random.integer(1, 20)) {
      genes.push_back(static_cast<int>(gene));
      counts.push_back(static_cast<int>(random.integer(1, 30)));
    }
    indptr.push_back(std::ssize(genes));
    if (cell % 3 == 0) wanted.push_back(random.integer(0, cell_count - 1));
  }

  const auto matrix = sw::csr(sw::view(indptr), sw::view(genes), sw::view(counts), {cell_count, kGenes});
  const auto cells = sw::normalize_rows(sw::take_rows(matrix, sw::view(wanted)), 1e4);
  const auto sums =
      sw::evaluate(sw::column_sums(sw::map_entries(cells, [](auto x) { return sw::log1p(x); })));
  std::cout << "Over " << wanted.size() << " cells, the first gene sums to " << sums[0] << '\n';

  std::vector<double> plain(kGenes);
  for (const std::int64_t cell : wanted) {
    const double total = std::reduce(counts.begin() + indptr[cell], counts.begin() + indptr[cell + 1]);
    for (std::int64_t i = indptr[cell]; i < indptr[cell + 1]; ++i)
      plain[genes[i]] += std::log1p(counts[i] * 1e4 / total);
  }
  for (int gene = 0; gene < kGenes; ++gene) example::expect_close(sums[gene], plain[gene], "a gene's sum");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 30'000, sum_genes); }
