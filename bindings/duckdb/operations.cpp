// The operations, as SQL functions over lists and structs.

#include <spotweld/minhash.h>
#include <spotweld/shingles.h>
#include <spotweld/sparse.h>

#include "bindings/cpp/access.h"
#include "bindings/duckdb/definition.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/ranges/crop_ranges.h"
#include "ir/ops/relational/reindex.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/matrix.h"

namespace spotweld::duckdb {
namespace {

using namespace ir;
using detail::unwrap;
using detail::wrap;
using enum ScalarKind;

// `operation` maps whole columns to a column. It sees zeros in the rows that have a null, and those give
// null.
Expr around_nulls(Call& call, const std::vector<Type>& elements, const ops::NaryFunction& operation) {
  Exprs columns;
  std::optional<Expr> is_whole;
  for (const Type& element : elements) {
    const Expr is_valid = ops::map(columns.emplace_back(call.column(Type::nullable(element))), ops::is_valid);
    is_whole = !is_whole
                   ? is_valid
                   : ops::map(zip({*is_whole, is_valid}), [](const Expr& both) { return both[0] & both[1]; });
  }
  for (Expr& column : columns) {
    column = ops::map(zip({column, *is_whole}), [](const Expr& row) {
      return if_else(row[1], ops::payload(row[0]), ops::zero_of(row[0].type().non_null()));
    });
  }
  return ops::map(zip({operation(columns), *is_whole}),
                  [](const Expr& row) { return ops::valid_when(row[0], row[1]); });
}

std::uint32_t seed_of(const Call& call) {
  return detail::convert_number(call.function, spotweld::Value(call.number(call.constants.size() - 1)), u32)
      .as<std::uint32_t>();
}

Expr rows_of_signatures(const AnyLazy& signatures) {
  const Expr whole = unwrap(signatures);
  return ops::map(range(whole[1]),
                  [&](const Expr& row) { return slice(whole[0], row * whole[2], whole[2]); });
}

template <int kVersion>
Expr minhash(Call& call) {
  const bool is_text = call.types[0].meaning == Type::string() || call.types[0].id == DUCKDB_TYPE_BLOB;
  return around_nulls(call, {Type::vector(is_text ? u8 : i64)}, [&](const Exprs& one) {
    const MinHash generator(call.number(0), seed_of(call));
    return rows_of_signatures(
        generator(is_text ? AnyLazy(shingles(wrap(one[0]), {.version = kVersion})) : wrap(one[0])));
  });
}

Expr weighted_minhash(Call& call) {
  return around_nulls(call, {Type::vector(Type::structure({i64, f64}))}, [&](const Exprs& one) {
    const WeightedMinHash generator(call.number(0), call.number(1), seed_of(call));
    const Expr matrix = tuple({one[0], detail::scalar_input(generator.dim()), literal(false)});
    return ops::map(rows_of_signatures(generator(wrap(matrix))), [](const Expr& words) {
      return ops::map(words,
                      [](const Expr& word) { return tuple({cast(u32, word), cast(i32, word >> 32)}); });
    });
  });
}

Expr crop_ranges(Call& call) {
  return around_nulls(call, {Type::vector(Type::structure({i64, i64})), i64, i64},
                      [](const Exprs& three) { return ops::crop_ranges(three[0], three[1], three[2]); });
}

Expr reindex(Call& call) {
  const auto element_of = [&](std::size_t list, const Type& fallback) {
    const std::vector<SqlType>& children = call.types[list].children;
    return children.empty() ? fallback : children[0].meaning.value_or(fallback);
  };
  // An empty list, or one of NULLs, takes the other's type.
  const Type key = element_of(0, element_of(1, i64));
  const Type id = element_of(1, key);
  return around_nulls(call, {Type::vector(key), Type::vector(Type::nullable(id))}, [](const Exprs& two) {
    return ops::map(zip(two), [](const Expr& row) {
      return ops::map(zip({ops::reindex(row[0], row[1], false), row[1]}),
                      [](const Expr& found) { return ops::valid_when(found[0], ops::is_valid(found[1])); });
    });
  });
}

// DuckDB's threads take the rows in no fixed order, so the matrix is made canonical.
Expr csr(Call& call) {
  const Expr entries = zip({call.column(i64), call.column(i64), call.column(f64)});
  const Expr matrix =
      unwrap(detail::scatter_csr(wrap(entries), {call.number(0), call.number(1)}, {.sum_duplicates = true}));
  const Expr rows = matrix[ops::kRows];
  const Expr lengths = ops::map(range(length(rows) + 1), [&](const Expr& i) {
    return if_else(i == 0, integer(0), length(lookup(rows, i - 1)));
  });
  const auto part = [stored = ops::flatten(rows)](std::size_t number) {
    return ops::map(stored, [number](const Expr& entry) { return entry[number]; });
  };
  return tuple(
      {ops::scan(lengths, BinaryOp::add), part(0), part(1), length(rows), matrix[ops::kColumnCount]});
}

}  // namespace

std::vector<Definition> operations() {
  using enum Definition::Kind;
  const Type integers = Type::vector(i64);
  return {
      {"spotweld_minhash", scalar, "cnn", Type::vector(u32), minhash<kShingleVersion>},
      {"spotweld_minhash_v1", scalar, "cnn", Type::vector(u32), minhash<1>},
      {"spotweld_weighted_minhash", scalar, "cnnn", Type::vector(Type::structure({u32, i32}, {"k", "t"})),
       weighted_minhash},
      {"spotweld_crop_ranges", scalar, "ccc", Type::vector(Type::structure({i64, i64}, {"begin", "end"})),
       crop_ranges},
      {"spotweld_reindex", scalar, "cc", Type::vector(Type::nullable(i64)), reindex},
      {"spotweld_csr", aggregate, "cccnn",
       Type::structure({integers, integers, Type::vector(f64), i64, i64},
                       {"indptr", "indices", "data", "rows", "columns"}),
       csr},
  };
}

}  // namespace spotweld::duckdb
