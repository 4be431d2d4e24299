#include "ir/ops/similarity/signing/signatures.h"

#include <cstddef>
#include <iterator>
#include <string_view>

#include "ir/data/leaves.h"
#include "ir/data/value.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {
namespace {

/// What it says of two signatures if they differ in each field of their origins.
constexpr std::string_view kDifferences[] = {"come from different schemes", "have the seeds {0} and {1}",
                                             "are of shingles of the versions {0} and {1}",
                                             "are of shingles of words, and of characters",
                                             "are of shingles of the sizes {0} and {1}"};

Expr checked_signatures(const std::string& operation, const Expr& signatures) {
  const auto has_words = [&](ScalarKind word) {
    const Type origin = Type::structure(std::vector<Type>(std::size(kDifferences), ScalarKind::i64));
    return signatures.type() == Type::structure({Type::vector(word), ScalarKind::i64, ScalarKind::i64}) ||
           signatures.type() ==
               Type::structure({Type::vector(word), ScalarKind::i64, ScalarKind::i64, origin});
  };
  if (!has_words(ScalarKind::u32) && !has_words(ScalarKind::u64))
    type_error(operation, "the input is " + signatures.type().to_string() + ", but must be signatures");
  const Expr count = length(signatures[0]);
  const Expr samples = max(signatures[2], 1);
  const Expr fits = (signatures[2] > 0) & (count / samples == signatures[1]) & (count % samples == 0);
  const Failure misshapen{ErrorCode::invalid_value, operation, "{0} words are not {1} rows of {2} samples"};
  return check(fits, signatures, misshapen, {count, signatures[1], signatures[2]});
}

/// `value`, or an error if two signatures are known to have different origins.
Expr if_alike(const Expr& left, const Expr& right, Expr value) {
  constexpr std::size_t kOrigin = 3;
  if (left.type().fields().size() == kOrigin || right.type().fields().size() == kOrigin) return value;
  for (std::size_t part = 0; part < std::size(kDifferences); ++part) {
    const Expr one = left[kOrigin][part];
    const Expr other = right[kOrigin][part];
    const Failure unlike{ErrorCode::invalid_value, "jaccard",
                         "the signatures " + std::string(kDifferences[part]) + ", so they do not compare"};
    value = check((one == other) | (one < 0) | (other < 0), value, unlike, {one, other});
  }
  return value;
}

}  // namespace

Expr with_origin(const Expr& signatures, const Origin& origin) {
  Value::Fields numbers;
  for (const std::int64_t number : origin) numbers.emplace_back(Scalar::of(number));
  const Type type = Type::structure(std::vector<Type>(origin.size(), ScalarKind::i64));
  return tuple({signatures[0], signatures[1], signatures[2], input(std::move(numbers), type)});
}

std::int64_t checked_samples(const std::string& operation, std::int64_t samples) {
  if (samples >= 1) return samples;
  throw Error(ErrorCode::invalid_value, operation,
              "samples is " + std::to_string(samples) + ", but must be 1 or more");
}

Expr sign_rows(const Expr& rows, const Expr& samples, const BinaryFunction& words_of) {
  return tuple({flatten(map_with_index(rows, words_of)), length(rows), samples});
}

SignatureTable::SignatureTable(const std::string& operation, const Expr& signatures, Names& names)
    : whole(names("signatures", checked_signatures(operation, signatures))),
      words(names("words", whole[0])),
      rows(names("rows", whole[1])),
      samples(names("samples", whole[2])) {}

Expr signed_halves(const Expr& signatures) {
  return map(range(length(signatures[0]) * 2), [&](const Expr& index) {
    const Expr word = cast(ScalarKind::i64, lookup(signatures[0], index >> 1));
    return if_else((index & 1) == 0, word & 0xFFFFFFFF, word >> 32);
  });
}

Expr is_empty_row(const Expr& row) {
  const auto is_drawn = [](const Expr& word) { return word != kEmptyWord; };
  return logical_and(lookup(row, integer(0)) == kEmptyWord, count_if(row, is_drawn) == 0);
}

Expr share_of(const Expr& count, const Expr& samples) {
  return cast(ScalarKind::f64, count) / cast(ScalarKind::f64, samples);
}

Expr count_agreeing(const Expr& left, const Expr& right) {
  const auto one_if_equal = [](const Expr& two) {
    return cast(ScalarKind::u32, field(two, 0) == field(two, 1));
  };
  return reduce(map(zip({left, right}), one_if_equal), BinaryOp::add);
}

Expr agreement(const Expr& left, const Expr& right) {
  return share_of(count_agreeing(left, right), length(left));
}

Expr jaccard(const Expr& left, const Expr& right, const Expr& pairs) {
  const Type& pair_type = element_type("jaccard", "the list of pairs", pairs);
  if (!pair_type.is_structure() || pair_type.fields().size() != 2)
    type_error("jaccard", "a pair must be {row, row}, not " + pair_type.to_string());
  for (const Type& row : pair_type.fields()) expect_integer("jaccard", "a row's number", row);

  Names names;
  const SignatureTable first("jaccard", left, names);
  const SignatureTable second("jaccard", right, names);
  if (first.words.type() != second.words.type())
    type_error("jaccard", "signatures of sets do not compare with signatures of weights");
  const Failure uneven{ErrorCode::invalid_value, "jaccard", "the signatures have {0} and {1} samples"};
  const Expr comparable =
      names("pairs", check(first.samples == second.samples, if_alike(first.whole, second.whole, pairs),
                           uneven, {first.samples, second.samples}));
  return names.in(map(comparable, [&](const Expr& pair) {
    const auto row = [&](const SignatureTable& table, std::size_t side) {
      const Failure outside{ErrorCode::out_of_range, "jaccard",
                            "pair {position} has row {0}, outside 0..{1}"};
      const Expr index = pair[side];
      return table.row(check(is_within(index, table.rows), cast(ScalarKind::i64, index), outside,
                             {index, table.rows - 1}));
    };
    Names rows;
    const Expr one = rows("one", row(first, 0));
    const Expr other = rows("other", row(second, 1));
    return rows.in(if_else(is_empty_row(one) | is_empty_row(other), literal(0.0), agreement(one, other)));
  }));
}

Expr split_mix(const Expr& state, const Expr& counter) {
  const auto word = [](std::uint64_t value) { return literal(value); };
  Expr bits = cast(ScalarKind::u64, state) + cast(ScalarKind::u64, counter) * word(0x9E3779B97F4A7C15);
  bits = (bits ^ (bits >> 30)) * word(0xBF58476D1CE4E5B9);
  bits = (bits ^ (bits >> 27)) * word(0x94D049BB133111EB);
  return bits ^ (bits >> 31);
}

void declare_signatures(Operations& operations) {
  operations.add("jaccard(signatures, pairs, others?)",
                 "For each `{row, row}`, the share of their samples that agree. The second is a row of "
                 "`others`, if given",
                 [](const Call& a) { return jaccard(a[0], a.optional(2).value_or(a[0]), a[1]); });
}

}  // namespace spotweld::ir::ops
