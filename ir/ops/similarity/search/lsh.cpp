#include "ir/ops/similarity/search/lsh.h"

#include <functional>

#include "ir/ops/basic/operation.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/relational/grouping.h"
#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sequence/sorting.h"
#include "ir/ops/similarity/search/lsh_bands.h"
#include "ir/ops/similarity/search/lsh_buckets.h"
#include "ir/ops/similarity/signing/signatures.h"

namespace spotweld::ir::ops {
namespace {

Expr keys_of_row(const SignatureTable& table, const Expr& row, const Expr& bands) {
  return map(range(bands[0]), [&](const Expr& band) { return band_key(table, row, bands, band); });
}

Expr has_words(const SignatureTable& table, const Expr& row) {
  return is_empty_row(table.row(row)) == literal(false);
}

/// For each row, the first with the same signature. An empty row is the same as no other.
Expr find_originals(const SignatureTable& table) {
  Names names;
  const Expr hashes =
      names("hashes", map(range(table.rows), [&](const Expr& row) { return whole_key(table, row); }));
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
    return map(keys_of_row(table, row, bands), [&](const Expr& key) { return tuple({key, row}); });
  }));
  return shared_buckets(all);
}

/// {earlier row, later row} for every two members of a bucket.
Expr all_pairs(const Expr& members) {
  const auto pair_one = [&](const Expr& pairs, const Expr& position, const Expr& member) {
    return for_each(between(position - member[kRank], position), pairs,
                    [&](const Expr& inner, const Expr& /*index*/, const Expr& partner) {
                      const Expr other = lookup(members, partner)[kRow];
                      return if_else(other != member[kRow], merge(inner, tuple({other, member[kRow]})),
                                     inner);
                    });
  };
  return result(for_each(members, appender(Type::structure({ScalarKind::i64, ScalarKind::i64})), pair_one));
}

}  // namespace

Expr band_keys(const Expr& signatures, const Expr& bands) {
  Names names;
  const SignatureTable table("band_keys", signatures, names);
  const Expr fitting = names("bands", checked_bands("band_keys", table, bands));
  return names.in(map(range(table.rows), [&](const Expr& index) {
    return keys_of_row(table, index,
                       tuple({if_else(is_empty_row(table.row(index)), integer(0), fitting[0]), fitting[1]}));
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

void declare_lsh(Operations& operations) {
  operations.add("lsh_bands(threshold: f64, samples: i64 = 128, rule: balanced|recall)",
                 "The bands `{count, size}` that err least about a threshold", [](const Call& a) {
                   const Expr threshold =
                       number_input(checked_threshold("lsh_bands", a.option<double>("threshold")));
                   const Expr samples = number_input(checked_samples("lsh_bands", a.option("samples")));
                   return choose_bands(threshold, samples, a.chooses("rule", "recall"));
                 });
  operations.add("band_keys(signatures, bands)", "For each row, a `u64` hash of each band and its place",
                 [](const Call& a) { return band_keys(a[0], as_bands("band_keys", a[1])); });
  operations.add("lsh_candidates(signatures, bands)",
                 "The `{lower row, higher row}` pairs that agree in a band, sorted",
                 [](const Call& a) { return lsh_candidates(a[0], as_bands("lsh_candidates", a[1])); });
}

}  // namespace spotweld::ir::ops
