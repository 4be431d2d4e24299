#include "ir/ops/similarity/signing/minhash.h"

#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/similarity/signing/hashed_variables.h"
#include "ir/ops/similarity/signing/numpy_random.h"
#include "ir/ops/similarity/signing/signatures.h"
#include "ir/ops/sparse/matrix.h"

namespace spotweld::ir::ops {
namespace {

/// Gives `value`, or fails in the name of a row, which "has" a `fault` with two details.
Expr check_row(const std::optional<Expr>& number, const Expr& condition, const Expr& value, ErrorCode code,
               const std::string& fault, Exprs details) {
  // In a range, the loop's position is not the row's number.
  const std::string row = number ? "row {2}, at position {position} of the range," : "row {position}";
  if (number) details.push_back(*number);
  return check(condition, value, {code, "minhash", row + " has " + fault}, std::move(details));
}

/// A row's positive weights as {column, ln(weight)}, with each column once, in stored order.
Expr log_weights(const Expr& row, const std::optional<Expr>& number, const UnaryFunction& checked_column) {
  const Expr valid = map(row, [&](const Expr& entry) {
    const Expr column = checked_column(entry[0]);
    const Expr weight = cast(ScalarKind::f64, entry[1]);
    const Expr is_usable = (weight >= 0) & (weight < literal(std::numeric_limits<double>::infinity()));
    return tuple({column, check_row(number, is_usable, weight, ErrorCode::invalid_value,
                                    "weight {0} in column {1}; weights must be finite and not negative",
                                    {entry[1], column})});
  });
  const Expr distinct = if_else(has_rising_columns(row), valid, reduce_by_key(valid, BinaryOp::add));
  return map(filter(distinct, [](const Expr& entry) { return entry[1] > 0; }), [](const Expr& entry) {
    return tuple({entry[0], cast(ScalarKind::f32, unary(UnaryOp::log, entry[1]))});
  });
}

Expr sample_word(const Expr& k, const Expr& t) {
  return cast(ScalarKind::u64, k) | (cast(ScalarKind::u64, cast(ScalarKind::i32, t)) << 32);
}

/// {ln_a, k, t}, before any entry has been tried.
Expr no_winner() {
  return tuple({literal(std::numeric_limits<float>::infinity()), literal(kEmptyWord), literal(0.0F)});
}

/// One sample of one row, whose entries start with {u32 k, ln(weight)}: the `k` with the least `ln_a`, and
/// its `t`.
Expr draw_sample(const Expr& entries, const std::function<Variables(const Expr& entry)>& variables) {
  const Expr none = no_winner();
  const Expr search = iterate(tuple({integer(0), none}), [&](const Expr& state) {
    const Expr entry = lookup(entries, state[0]);
    Names names;
    const Draw drawn = draw(entry[1], variables(entry), names);
    const Expr best = if_else(drawn.ln_a < state[1][0], tuple({drawn.ln_a, entry[0], drawn.t}), state[1]);
    const Expr next = state[0] + 1;
    return names.in(tuple({tuple({next, best}), next < length(entries)}));
  });
  const Expr winner = if_else(length(entries) > 0, search[1], none);
  return sample_word(winner[1], winner[2]);
}

/// All the samples of a row. It goes entry by entry, and so reads each column's variables from contiguous
/// memory.
Expr draw_samples(const Expr& entries, const MinHashTable& table) {
  const auto earlier_best = [](const Expr& one, const Expr& other) {
    return if_else(other[0] < one[0], other, one);
  };
  const Expr none = vecmerger(map(range(table.samples), [](const Expr& /*sample*/) { return no_winner(); }),
                              custom_combiner(no_winner(), earlier_best, /*is_commutative=*/false));
  const auto offer = [&](const Expr& winners, const Expr& /*index*/, const Expr& entry) {
    return for_each(range(table.samples), winners, [&](const Expr& inner, const Expr& sample, const Expr&) {
      Names names;
      const Draw drawn = draw(entry[1], table.at(entry[0], sample), names);
      return names.in(merge(inner, tuple({sample, tuple({drawn.ln_a, entry[0], drawn.t})})));
    });
  };
  return result(for_each(entries, none, offer));
}

/// The words of a row whose checked `entries` these are.
Expr sign_row(const Expr& row, const Expr& entries, const MinHashTable& table,
              const std::optional<MinHashRanking>& ranking) {
  const auto word_of = [](const Expr& winner) { return sample_word(winner[1], winner[2]); };
  if (!ranking) {
    return let("winners", draw_samples(entries, table), [&](const Expr& winners) {
      return map(range(table.samples), [&](const Expr& sample) { return word_of(lookup(winners, sample)); });
    });
  }

  const auto weight = [](const Expr& entry) { return cast(ScalarKind::f64, entry[1]); };
  const Expr pruned = prune_row(entries, reduce(map(row, weight), BinaryOp::add), table, *ranking);
  const Expr found = map(draw_samples(entries, table),
                         [](const Expr& winner) { return tuple({literal(true), winner[1], winner[2]}); });
  return let("winners", if_else(ranking->serves(entries), pruned, found), [&](const Expr& winners) {
    return map(range(table.samples), [&](const Expr& sample) {
      // A sample with no pair under the bar has the bar raised all the way.
      const Expr winner = lookup(winners, sample);
      const auto variables = [&](const Expr& entry) { return table.at(entry[0], sample); };
      return if_else(winner[0], word_of(winner), draw_sample(entries, variables));
    });
  });
}

Expr rows_in(const Expr& matrix, const RowRange& range) {
  const Expr count = row_count_of(matrix);
  const Failure outside{ErrorCode::out_of_range, "minhash",
                        "the range begins at row {0}, but the matrix has {1} rows"};
  const Expr start = check(range.begin <= count, range.begin, outside, {range.begin, count});
  return rows_of("minhash", slice_rows(matrix, start, range.end));
}

Expr token_rows(const Expr& rows) {
  if (is_matrix(rows.type())) return rows[kRows];
  const Type& row = element_type("minhash", "the list of rows", rows);
  if (!row.is_vector() || !row.element().is_structure() || row.element().fields().size() != 2 ||
      !row.element().fields()[1].is_scalar()) {
    type_error("minhash", "a row must be a vector of {token, weight}, not " + row.to_string());
  }
  expect_integer("minhash", "a token", row.element().fields()[0]);
  return rows;
}

}  // namespace

void draw_minhash_variables(std::int64_t dim, std::int64_t samples, std::uint32_t seed,
                            std::span<float> table) {
  NumpyRandom random(seed);
  const auto fill = [&](MinHashVariable variable, const auto& draw) {
    for (std::int64_t sample = 0; sample < samples; ++sample) {
      for (std::int64_t column = 0; column < dim; ++column) {
        table[table_position(column, variable, sample, samples)] = static_cast<float>(draw());
      }
    }
  };
  fill(kR, [&] { return random.gamma(2); });
  fill(kLnC, [&] { return std::log(random.gamma(2)); });
  fill(kBeta, [&] { return random.uniform(); });
}

Expr weighted_minhash(const Expr& matrix, const MinHashTable& table,
                      const std::optional<MinHashRanking>& ranking, const std::optional<RowRange>& only) {
  const Expr rows = rows_of("minhash", matrix);
  return sign_rows(
      only ? rows_in(matrix, *only) : rows, table.samples, [&](const Expr& index, const Expr& row) {
        const std::optional<Expr> number = only ? std::optional(only->begin + index) : std::nullopt;
        const auto checked_column = [&](const Expr& column) {
          return cast(ScalarKind::u32,
                      check_row(number, is_within(column, table.dim), column, ErrorCode::out_of_range,
                                "column {0}, outside 0..{1}", {column, table.dim - 1}));
        };
        return let("entries", log_weights(row, number, checked_column),
                   [&](const Expr& entries) { return sign_row(row, entries, table, ranking); });
      });
}

Expr token_minhash(const Expr& rows, const Expr& samples, const Expr& seed) {
  return sign_rows(token_rows(rows), samples, [&](const Expr& /*index*/, const Expr& row) {
    const Expr entries = map(log_weights(row, std::nullopt, std::identity()), [&](const Expr& entry) {
      const Expr key = token_key(seed, entry[0]);
      return tuple({min(cast(ScalarKind::u32, key), kEmptyWord - 1), entry[1], token_words(key)});
    });
    return map(range(samples), [&](const Expr& sample) {
      return let("words", sample_words(sample), [&](const Expr& words) {
        return draw_sample(entries, [&](const Expr& entry) { return hashed_variables(entry[2], words); });
      });
    });
  });
}

}  // namespace spotweld::ir::ops
