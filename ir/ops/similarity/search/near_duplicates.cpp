#include "ir/ops/similarity/search/near_duplicates.h"

#include "ir/ops/basic/indices.h"
#include "ir/ops/basic/loops.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/similarity/search/components.h"
#include "ir/ops/similarity/search/families.h"
#include "ir/ops/similarity/search/judges.h"
#include "ir/ops/similarity/search/keepers.h"
#include "ir/ops/similarity/search/lsh_bands.h"
#include "ir/ops/similarity/search/lsh_buckets.h"
#include "ir/ops/similarity/signing/signatures.h"

namespace spotweld::ir::ops {
namespace {

Expr bands_for(const DuplicateSearch& search, const SignatureTable& table) {
  return search.bands ? checked_bands(search.operation, table, *search.bands)
                      : choose_bands(search.threshold, table.samples, /*needs_recall=*/true);
}

}  // namespace

DuplicateSearch DuplicateSearch::exact(const std::string& operation, double threshold,
                                       const ShingleRules& shingles, std::int64_t samples,
                                       std::uint32_t seed) {
  const Expr least = number_input(checked_threshold(operation, threshold));
  const std::int64_t size = exact_band_size(threshold, checked_samples(operation, samples));
  if (shingles.units.version != kNewestShingles) {
    throw Error(ErrorCode::invalid_value, operation,
                "texts are compared by shingles of version " + std::to_string(kNewestShingles) + " only");
  }
  return {operation, least, tuple({number_input(samples / size), number_input(size)}), shingles,
          SetGenerator(samples, seed)};
}

DuplicateSearch DuplicateSearch::estimated(const std::string& operation, double threshold,
                                           const std::optional<Expr>& bands) {
  return {operation, number_input(checked_threshold(operation, threshold)),
          bands ? std::optional(as_bands(operation, *bands)) : std::nullopt};
}

Expr DuplicateSearch::sign(const Expr& texts) const {
  element_type(operation, "the list of texts", texts);
  return generator.value().sign(map(texts, [&](const Expr& text) {
    return compared_hashes(text_bytes(operation, text), shingles.value());
  }));
}

Expr DuplicateSearch::bytes_at(const Expr& texts, const Expr& row) const {
  return text_bytes(operation, lookup(texts, row));
}

Expr DuplicateSearch::families(const Expr& signatures, const Expr& shard) const {
  Names names;
  const SignatureTable table(operation, signatures, names);
  const Expr least =
      names("least", shingles ? least_plausible_estimate(threshold, table.samples) : threshold);
  const Expr fitting = names("bands", bands_for(*this, table));
  return names.in(find_families(table, least, fitting, shard));
}

Expr DuplicateSearch::copies(const Expr& signatures, const Expr& families, const UnaryFunction& bytes_of,
                             const Rounds& rounds) const {
  Names names;
  const SignatureTable table(operation, signatures, names);
  const Expr fitting = names("bands", bands_for(*this, table));
  const Judge judge = shingles ? judge_by_texts(bytes_of, *shingles, threshold, table.samples)
                               : judge_by_estimates(table, threshold);
  return names.in(find_copies(table, families, fitting, judge, rounds));
}

Expr DuplicateSearch::keepers(const Expr& signatures, const Expr& families,
                              const std::optional<Expr>& texts) const {
  const Expr found =
      copies(signatures, families, [&](const Expr& row) { return bytes_at(texts.value(), row); });
  return keepers_of(found[kCopies], length(families));
}

namespace {

Expr the_only_shard() { return tuple({number_input(std::int64_t{0}), number_input(std::int64_t{1})}); }

Expr lsh_clusters(const Call& a) {
  const auto search =
      DuplicateSearch::estimated("lsh_clusters", a.option<double>("threshold"), a.optional(1));
  const Expr families = search.families(a[0], the_only_shard());
  return a.chooses("grouping", "transitive") ? families : search.keepers(a[0], families, std::nullopt);
}

Expr near_duplicates(const Call& a) {
  a.reserve_table(2.0 * a.option("samples"));
  const ShingleRules rules =
      shingle_rules("near_duplicates", a.option("size"), a.chooses("unit", "character"), a.option("version"));
  const auto search = DuplicateSearch::exact("near_duplicates", a.option<double>("threshold"), rules,
                                             a.option("samples"), a.option("seed"));
  const Expr signatures = search.sign(a[0]);
  return search.keepers(signatures, search.families(signatures, the_only_shard()), a[0]);
}

Expr connected_groups(const Expr& count, const Expr& edges) {
  const Type& edge = element_type("connected_groups", "the list of edges", edges);
  if (!edge.is_structure() || edge.fields().size() != 2)
    type_error("connected_groups", "an edge must be {node, node}, not " + edge.to_string());
  return join_groups(map(range(as_index("connected_groups", "the count", count)), std::identity()), edges);
}

}  // namespace

void declare_near_duplicates(Operations& operations) {
  operations.add("lsh_clusters(signatures, threshold: f64 = 0.8, grouping: star|transitive, bands?)",
                 "For each row, the first row of its group, by estimates", lsh_clusters);
  operations.add(
      "near_duplicates(texts, threshold: f64 = 0.8, size: i64 = 5, unit: word|character, samples: i64 = 128, "
      "seed: u32 = 1, version: i64 = 2)",
      "For each text, the kept text that it copies, or itself, by exact similarities", near_duplicates);
  operations.add("connected_groups(count, edges)",
                 "For each of `count` nodes, the lowest that `{node, node}` edges connect it to",
                 connected_groups);
}

}  // namespace spotweld::ir::ops
