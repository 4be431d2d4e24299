#include "ir/ops/lsh.h"

#include <functional>
#include <string>

#include "ir/ops/dictionaries.h"
#include "ir/ops/grouping.h"
#include "ir/ops/lsh_bands.h"
#include "ir/ops/lsh_buckets.h"
#include "ir/ops/sequences.h"
#include "ir/ops/signatures.h"
#include "ir/ops/sorting.h"

namespace spotweld::ir::ops {
namespace {

Expr checked_bands(const std::string& operation, const SignatureTable& table, const Expr& bands) {
  const Failure unfit{ErrorCode::invalid_value, operation,
                      "{0} bands of {1} samples do not fit signatures of {2} samples"};
  const Expr fits = (bands[0] > 0) & (bands[1] > 0) & (bands[0] <= table.samples / max(bands[1], 1));
  return check(fits, bands, unfit, {bands[0], bands[1], table.samples});
}

/// A hash of `count` words of a row, and of their places in it.
Expr hash_words(const Expr& row, const Expr& start, const Expr& count) {
  const auto mixed = [&](const Expr& index, const Expr& word) { return split_mix(word, start + index + 1); };
  return reduce(map_with_index(slice(row, start, count), mixed), BinaryOp::add);
}

Expr keys_of_row(const Expr& row, const Expr& bands) {
  return map(range(bands[0]), [&](const Expr& band) { return hash_words(row, band * bands[1], bands[1]); });
}

Expr has_words(const SignatureTable& table, const Expr& row) {
  return is_empty_row(table.row(row)) == literal(false);
}

/// For each row, the first with the same signature. An empty row is the same as no other.
Expr find_originals(const SignatureTable& table) {
  Names names;
  const Expr hashes = names("hashes", map(range(table.rows), [&](const Expr& row) {
                              return hash_words(table.row(row), integer(0), table.samples);
                            }));
  const Expr numbered =
      map_with_index(hashes, [](const Expr& row, const Expr& hash) { return tuple({hash, row}); });
  const Expr firsts =
      names("firsts", collect(numbered, dictmerger(ScalarKind::u64, ScalarKind::i64, BinaryOp::min)));
  return names.in(map_with_index(hashes, [&](const Expr& row, const Expr& hash) {
    const Expr first = value_of(firsts, hash);
    const Expr is_copy = logical_and(first != row, agreement(table.row(first), table.row(row)) == 1);
    return if_else(logical_and(is_copy, has_words(table, row)), first, row);
  }));
}

/// The members of the buckets that hold more than one of the original rows. Those of a bucket rise.
Expr find_members(const SignatureTable& table, const Expr& bands, const Expr& originals) {
  const Expr distinct = filter(range(table.rows), [&](const Expr& row) {
    return logical_and(lookup(originals, row) == row, has_words(table, row));
  });
  const Expr all = flatten(map(distinct, [&](const Expr& row) {
    return map(keys_of_row(table.row(row), bands), [&](const Expr& key) { return tuple({key, row}); });
  }));
  return shared_buckets(all);
}

}  // namespace

Expr band_keys(const Expr& signatures, const Expr& bands) {
  Names names;
  const SignatureTable table("band_keys", signatures, names);
  const Expr fitting = names("bands", checked_bands("band_keys", table, bands));
  return names.in(map(range(table.rows), [&](const Expr& index) {
    const Expr row = table.row(index);
    return keys_of_row(row, tuple({if_else(is_empty_row(row), integer(0), fitting[0]), fitting[1]}));
  }));
}

Expr lsh_candidates(const Expr& signatures, const Expr& bands) {
  Names names;
  const SignatureTable table("lsh_candidates", signatures, names);
  const Expr fitting = names("bands", checked_bands("lsh_candidates", table, bands));
  const Expr originals = names("originals", find_originals(table));
  const Expr members = names("members", find_members(table, fitting, originals));
  const Expr sharing = all_pairs(members);

  const Expr distinct = merge_all(unique(sharing), appender(sharing.type().element()));
  const Expr with_copies =
      for_each(originals, distinct, [](const Expr& pairs, const Expr& row, const Expr& original) {
        return if_else(original != row, merge(pairs, tuple({original, row})), pairs);
      });
  return names.in(sort_by(result(with_copies), std::identity()));
}

Expr lsh_clusters(const Expr& signatures, const Expr& threshold, const std::optional<Expr>& bands) {
  Names names;
  const SignatureTable table("lsh_clusters", signatures, names);
  const Expr fitting = names("bands", bands ? checked_bands("lsh_clusters", table, *bands)
                                            : choose_bands(threshold, table.samples, /*needs_recall=*/true));
  const Expr originals = names("originals", find_originals(table));
  const Expr members = names("members", find_members(table, fitting, originals));
  return names.in(join_similar(originals, members, table, threshold));
}

}  // namespace spotweld::ir::ops
