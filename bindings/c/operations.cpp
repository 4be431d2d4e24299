// The operations, by name.

#include <map>

#include <fmt/format.h>

#include <spotweld/accumulate.h>
#include <spotweld/dedup.h>
#include <spotweld/lsh.h>
#include <spotweld/matrix.h>
#include <spotweld/minhash.h>
#include <spotweld/ranges.h>
#include <spotweld/shingles.h>

#include "bindings/c/calls.h"
#include "bindings/cpp/access.h"

namespace spotweld::c {
namespace {

struct Arguments {
  const std::string& operation;
  std::vector<AnyLazy> values;

  const AnyLazy& operator[](std::size_t i) const { return values[i]; }

  /// One that the operation needs as it builds its graph.
  template <class T>
  [[nodiscard]] T number(std::size_t i) const {
    const std::optional<Value> data = detail::held_data(values[i]);
    if (!data || !data->type().is_scalar())
      ir::type_error(operation, fmt::format("argument {} must be a number from spotweld_scalar", i + 1));
    return detail::convert_number(operation, *data, kind_of<T>).template as<T>();
  }

  [[nodiscard]] std::int64_t count(std::size_t i) const { return number<std::int64_t>(i); }
  template <class T>
  [[nodiscard]] T number_or(std::size_t i, T absent) const {
    return i < values.size() ? number<T>(i) : absent;
  }

  [[nodiscard]] std::uint32_t seed() const { return number<std::uint32_t>(values.size() - 1); }
};

struct Operation {
  std::size_t arguments;
  AnyLazy (*build)(const Arguments&);
  std::size_t optional_arguments = 0;
};

const std::map<std::string_view, Operation>& operations() {
  using In = const Arguments&;
  // clang-format off
  static const std::map<std::string_view, Operation> kOperations = {
      {"reindex", {2, [](In a) { return detail::reindex(a[0], a[1], Missing::mark); }}},
      {"accumulate", {3, [](In a) { return detail::accumulate(a[0], a[1], a[2], {}); }}},
      {"scatter_csr", {3, [](In a) { return detail::scatter_csr(a[0], {a.count(1), a.count(2)}, {}); }}},
      {"csr", {5, [](In a) { return detail::csr(a[0], a[1], a[2], {a.count(3), a.count(4)}); }}},
      {"sort_indices", {1, [](In a) { return detail::sort_indices(a[0]); }}},
      {"sum_duplicates", {1, [](In a) { return detail::sum_duplicates(a[0]); }}},
      {"transpose", {1, [](In a) { return detail::transpose(a[0]); }}},
      {"take_rows", {2, [](In a) { return detail::take_rows(a[0], a[1]); }}},
      {"to_dense", {1, [](In a) { return detail::to_dense(a[0]); }}},
      {"row_sums", {1, [](In a) { return detail::row_sums(a[0]); }}},
      {"column_sums", {1, [](In a) { return detail::column_sums(a[0]); }}},
      {"normalize_rows", {2, [](In a) { return detail::normalize_rows(a[0], a[1]); }}},
      {"matvec", {2, [](In a) { return detail::matvec(a[0], a[1]); }}},
      {"crop_ranges", {3, [](In a) { return detail::crop_ranges(a[0], a[1], a[2]); }}},
      {"shingles", {2, [](In a) -> AnyLazy { return shingles(a[0], {.size = a.count(1), .version = a.number_or(2, kShingleVersion)}); }, 1}},
      {"minhash", {3, [](In a) -> AnyLazy { return MinHash(a.count(1), a.seed())(a[0]); }}},
      {"token_minhash", {3, [](In a) -> AnyLazy { return TokenMinHash(a.count(1), a.seed())(a[0]); }}},
      {"weighted_minhash", {4, [](In a) -> AnyLazy { return WeightedMinHash(a.count(1), a.count(2), a.seed())(a[0]); }}},
      {"jaccard", {2, [](In a) -> AnyLazy { return jaccard(a[0], a[1]); }}},
      {"lsh_clusters", {2, [](In a) -> AnyLazy { return lsh_clusters(a[0], a.number<double>(1), {}, a.number_or(2, 0) != 0 ? Grouping::transitive : Grouping::star); }, 1}},
      {"near_duplicates", {2, [](In a) -> AnyLazy { return near_duplicates(a[0], a.number<double>(1), {{.size = a.number_or(2, ShingleOptions().size)}}); }, 1}},
  };
  // clang-format on
  return kOperations;
}

}  // namespace

std::optional<AnyLazy> call_operation(const std::string& name, std::span<spotweld_node* const> arguments) {
  const auto found = operations().find(name);
  if (found == operations().end()) return std::nullopt;
  const auto& [least, build, optional] = found->second;
  if (arguments.size() < least || arguments.size() > least + optional) {
    const std::string most = optional > 0 ? fmt::format(" or {}", least + optional) : "";
    ir::type_error(name, fmt::format("takes {}{} argument(s), not {}", least, most, arguments.size()));
  }
  return build({name, values_of(arguments.data(), arguments.size())});
}

}  // namespace spotweld::c
