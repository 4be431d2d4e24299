// Lets test_scipy.py reach what the command does not. It rewrites each .npz file with its results.
//
//   spotweld_matrices matrix|ids CASE.npz...

#include <cstdint>
#include <exception>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <spotweld/spotweld.h>

namespace sw = spotweld;

namespace {

class Case {
 public:
  explicit Case(const std::string& path) : inputs_(sw::read_npz(path)) {}

  sw::AnyLazy operator[](const std::string& name) const {
    const sw::NpzMember& member = inputs_.at(name);
    if (const auto* texts = std::get_if<std::vector<std::string>>(&member)) return sw::view(*texts);
    return sw::share(std::get<sw::DenseArray>(member));
  }

  [[nodiscard]] std::int64_t number(const std::string& name) const {
    return sw::evaluate((*this)[name]).as<std::int64_t>();
  }

  void give(const std::string& name, const sw::AnyLazy& lazy) {
    const sw::Value value = sw::evaluate(lazy);
    if (value.type().is_vector()) return store(name, value);
    sw::Codec<sw::AnyCsr>::accepts(value.type()) ? store_matrix(name, value.as<sw::AnyCsr>())
                                                 : store_matrix(name, value.as<sw::AnyCsc>());
  }

  void write(const std::string& path) const { sw::write_npz(path, results_); }

 private:
  void store(const std::string& name, const sw::Value& vector) {
    const auto owner = std::make_shared<const sw::Value>(vector);
    results_[name] =
        sw::DenseArray{vector.type().element().scalar(), {vector.size()}, {owner, owner->data()}};
  }

  template <class Matrix>
  void store_matrix(const std::string& name, const Matrix& matrix) {
    store(name + ".indptr", matrix.indptr.value());
    store(name + ".indices", matrix.indices.value());
    store(name + ".data", matrix.data);
    store(name + ".shape", sw::Value::vector(sw::ScalarKind::i64, {sw::Value(matrix.shape.rows),
                                                                   sw::Value(matrix.shape.columns)}));
  }

  std::map<std::string, sw::NpzMember> inputs_;
  std::map<std::string, sw::NpzMember> results_;
};

void compute_matrix(Case& test) {
  const sw::Shape shape(test.number("height"), test.number("width"));
  const auto matrix = sw::persist(sw::scatter_csr(test["rows"], test["columns"], test["values"], shape));
  const auto viewed = sw::lazy(sw::evaluate(matrix));
  test.give("stored", matrix);
  test.give("sorted", sw::sort_indices(matrix));
  test.give("summed", sw::sum_duplicates(matrix));
  test.give("transposed", sw::transpose(matrix));
  test.give("csc", sw::to_csc(matrix));
  test.give("sliced", sw::slice_rows(viewed, test["begin"], test["end"]));
  test.give("taken", sw::take_rows(viewed, test["picks"]));
  test.give("narrowed", sw::take_columns(matrix, test["kept"]));
  test.give("dense", sw::to_dense(matrix));
  test.give("from_dense", sw::from_dense(test["cells"], shape));
  test.give("entry_rows", sw::to_entries(matrix).field(0));
  test.give("row_sums", sw::row_sums(matrix));
  test.give("column_sums", sw::column_sums(matrix));
  test.give("scaled", sw::scale_rows(matrix, test["factors"]));
  test.give("normalized", sw::normalize_rows(matrix, 100));
  test.give("logs", sw::map_entries(matrix, [](auto x) { return sw::log1p(sw::cast<double>(x)); }));
  test.give("upper", sw::filter_entries(matrix, [](auto row, auto column, auto) { return row <= column; }));
  test.give("product", sw::matvec(matrix, test["vector"]));
}

void compute_ids(Case& test) {
  const sw::AnyLazy rows = sw::valid_when(test["rows"], test["is_valid"]);
  const sw::AnyLazy entries = sw::persist(sw::zip(rows, test["columns"], test["values"]));
  const sw::Indexer index(test["row_ids"]);
  const sw::AccumulateOptions options{.missing = sw::Missing::drop, .sum_duplicates = true};
  const std::int64_t count = sw::evaluate(sw::size(entries));
  const auto next = [&, start = std::int64_t{0}]() mutable -> std::optional<sw::AnyLazy> {
    constexpr std::int64_t kChunk = 700;
    if (start >= count) return std::nullopt;
    return sw::slice(entries, std::exchange(start, start + kChunk), kChunk);
  };
  test.give("positions", sw::reindex(index, rows));
  test.give("whole", sw::accumulate(test["row_ids"], test["column_ids"], entries, options));
  test.give("streamed", sw::accumulate(index, test["column_ids"], next, sw::ScalarKind::f64, options));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  for (std::size_t i = 1; i < words.size(); ++i) {
    Case test(words[i]);
    words[0] == "matrix" ? compute_matrix(test) : compute_ids(test);
    test.write(words[i]);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
