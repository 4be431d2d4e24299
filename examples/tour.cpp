// From ids to a matrix to signatures in one graph, and then three smaller uses of the library.
//
//   tour FOLDER    where FOLDER holds a 10x Genomics matrix, or is a Matrix Market file

#include <cstdint>
#include <iostream>
#include <span>
#include <vector>

#include <spotweld/spotweld.h>

namespace sw = spotweld;

namespace {

struct Sale {
  BOOST_HANA_DEFINE_STRUCT(Sale, (std::int64_t, item), (double, price));
};

template <class T>
std::vector<T> to_vector(const sw::DenseArray& array) {
  const auto values = sw::evaluate(sw::Array<T>(sw::cast<T>(sw::share(array))));
  return {values.begin(), values.end()};
}

void hash_cells(const sw::CooMatrix& file) {
  const auto entry_genes = to_vector<std::int64_t>(file.rows);
  const auto entry_cells = to_vector<std::int64_t>(file.columns);
  const auto counts = to_vector<float>(file.values);

  // Every second cell, and the genes in reverse.
  std::vector<std::int64_t> cell_ids;
  std::vector<std::int64_t> gene_ids;
  for (std::int64_t cell = 0; cell < file.column_count; cell += 2) cell_ids.push_back(cell);
  for (std::int64_t gene = file.row_count - 1; gene >= 0; --gene) gene_ids.push_back(gene);

  auto rows = sw::reindex(sw::view(cell_ids), sw::view(entry_cells));  // -1 where absent
  auto cols = sw::reindex(sw::view(gene_ids), sw::view(entry_genes));
  auto entries = sw::filter(sw::zip(rows, cols, sw::log1p(sw::view(counts))),
                            [](auto row, auto col, auto) { return row >= 0 && col >= 0; });
  auto matrix = sw::scatter_csr(entries, {cell_ids.size(), gene_ids.size()});
  auto hashes =
      sw::WeightedMinHash(static_cast<std::int64_t>(gene_ids.size()), /*samples=*/128, /*seed=*/1)(matrix);

  auto [csr, signatures] = sw::evaluate(matrix, hashes);  // Shared work runs once.
  std::cout << sw::explain(hashes) << '\n'
            << csr.shape.rows << " x " << csr.shape.columns << " with " << csr.data.size() << " entries, and "
            << signatures.rows() << " signatures of " << signatures.samples() << " samples\n";
}

// A library returns lazy values, and they fuse with its caller's.
sw::Array<double> with_tax(const sw::Array<Sale>& sales) { return sales[&Sale::price] * 1.2; }

void total_sales() {
  const std::vector<Sale> orders = {{1, 10.0}, {2, 2.5}, {1, 7.5}};
  const double total = sw::evaluate(sw::sum(with_tax(sw::view(std::span<const Sale>(orders)))));
  std::cout << "sales: " << total << '\n';
}

// An engine learns its types at run time, compiles once, and calls from any thread.
void run_batch() {
  const sw::AnyLazy x = sw::parameter("x", sw::parse_type("vec[f64]"));
  const sw::Program program = sw::compile({x}, {sw::sum(sw::sqrt(x))});
  const std::vector<double> batch = {1, 4, 9};
  std::cout << "roots: " << program(batch)[0].as<double>() << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: tour FOLDER\n";
    return 2;
  }
  hash_cells(sw::read_matrix(argv[1]));
  total_sales();
  run_batch();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
