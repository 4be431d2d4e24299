#include "ir/ops/similarity/search/lsh_buckets.h"

#include "ir/ops/sequence/idioms.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {
namespace {

using enum ScalarKind;

/// The {key, row} pairs whose keys may repeat, judging by the 32 bits from `shift` up. Counting leaves out
/// three quarters of the others, at far less time and memory than grouping them would take.
Expr crowded(const Expr& pairs, std::int64_t shift) {
  Names names;
  const Expr all = names("all", pairs);
  const Expr slots = names("slots", min(length(all) * 4, INT32_MAX));
  const auto slot_of = [&](const Expr& pair) {
    return cast(i64, (pair[0] >> shift & UINT32_MAX) * cast(u64, slots) >> 32);
  };
  const Expr ones = map(all, [&](const Expr& pair) { return tuple({slot_of(pair), constant(u32, 1)}); });
  const Expr counts =
      names("counts", collect(ones, vecmerger(repeated(constant(u32, 0), slots), BinaryOp::add)));
  return names.in(filter(all, [&](const Expr& pair) { return lookup(counts, slot_of(pair)) != 1; }));
}

Expr hash_word(const Expr& word, const Expr& sample) { return split_mix(word, sample + 1); }

}  // namespace

Expr checked_bands(const std::string& operation, const SignatureTable& table, const Expr& bands) {
  const Failure unfit{ErrorCode::invalid_value, operation,
                      "{0} bands of {1} samples do not fit signatures of {2} samples"};
  const Expr fits = (bands[0] > 0) & (bands[1] > 0) & (bands[0] <= table.samples / max(bands[1], 1));
  return check(fits, bands, unfit, {bands[0], bands[1], table.samples});
}

// With lookups in place of a slice, a loop over rows takes the lanes, and waits for many rows' memory at
// once.
Expr band_key(const SignatureTable& table, const Expr& row, const Expr& bands, const Expr& band) {
  const Expr start = band * bands[1];
  const auto term = [&](const Expr& index) {
    return hash_word(lookup(table.words, row * table.samples + start + index), start + index);
  };
  return reduce(map(range(bands[1]), term), BinaryOp::add);
}

Expr whole_key(const SignatureTable& table, const Expr& row) {
  const auto term = [](const Expr& sample, const Expr& word) { return hash_word(word, sample); };
  return reduce(map_with_index(table.row(row), term), BinaryOp::add);
}

Expr shared_buckets(const Expr& pairs) {
  const Expr buckets = collect(crowded(crowded(pairs, 0), 32), groupmerger(u64, i64));
  const auto add_bucket = [](const Expr& members, const Expr& /*index*/, const Expr& bucket) {
    const auto add_member = [](const Expr& inner, const Expr& rank, const Expr& row) {
      return merge(inner, tuple({rank, row}));
    };
    return if_else(length(bucket[1]) > 1, for_each(bucket[1], members, add_member), members);
  };
  return result(for_each(entries(buckets), appender(Type::structure({i64, i64})), add_bucket));
}

}  // namespace spotweld::ir::ops
