#include "ir/ops/relational/reindex.h"

#include <cstdint>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/relational/dictionaries.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/strings/strings.h"

namespace spotweld::ir::ops {
namespace {

// How many words of a string an error quotes.
constexpr std::int64_t kQuotedWords = 6;

bool is_integer_type(const Type& type) { return type.is_scalar() && is_integer(type.scalar()); }

Failure naming_id(Failure failure, const std::string& name) {
  constexpr std::string_view kPlace = "{id}";
  failure.message.replace(failure.message.find(kPlace), kPlace.size(), name);
  return failure;
}

// Eight bytes from `start`, with the low ones first, and zeros past the end.
Expr word_at(const Expr& bytes, std::int64_t start) {
  const auto shifted = [](const Expr& i, const Expr& byte) {
    return cast(ScalarKind::u64, byte) << cast(ScalarKind::u64, i * 8);
  };
  return reduce(map_with_index(slice(bytes, min(length(bytes), start), integer(8)), shifted), BinaryOp::add);
}

Expr without_nulls(const Expr& keys, const std::string& operation, const std::string& noun) {
  if (!keys.type().element().is_nullable()) return keys;
  const Failure null{ErrorCode::invalid_value, operation, "the " + noun + " at position {position} is null"};
  return map(keys, [&](const Expr& key) { return check(is_valid(key), payload(key), null); });
}

}  // namespace

Expr make_index(const Expr& keys, const std::string& operation, const std::string& noun) {
  const bool is_index = keys.type().is_dictionary();
  const Type& key =
      is_index ? keys.type().key() : element_type(operation, "the list of " + noun + "s", keys).non_null();
  expect_supported(key);
  if (!is_integer_type(key) && !key.is_string() && !key.is_logical())
    type_error(operation, fmt::format("each {} must be an integer, a string, a time or a decimal, not {}",
                                      noun, key.to_string()));
  if (is_index) return keys;

  const Expr valid = without_nulls(keys, operation, noun);
  const Expr nothing = tuple({});
  const Expr index = collect(map(valid, [&](const Expr& x) { return tuple({x, nothing}); }),
                             dictmerger(key, nothing.type(), BinaryOp::add));
  // Keys are numbered as first seen, so the first whose number is not its position is the first repeat.
  const Expr first_repeat = map_with_index(valid, [&](const Expr& i, const Expr& x) {
    const Failure repeated{ErrorCode::invalid_value, operation,
                           noun + " {id} is repeated, at positions {0} and {1}"};
    return check_id(find(index, x) == i, nothing, repeated, x, {find(index, x), i});
  });
  return if_else(length(entries(index)) == length(keys), index, validated(first_repeat, index));
}

void expect_id(const std::string& operation, const std::string& noun, const Type& id, const Type& key) {
  if (key.is_logical() || id.non_null().is_logical()) {
    if (common_type(id, key)) return;
    type_error(operation, fmt::format("each {} is {}, and so cannot be sought among {}", noun, id.to_string(),
                                      key.to_string()));
  }
  if (key.is_string() ? id.non_null().is_string() : is_integer_type(id.non_null())) return;
  type_error(operation, fmt::format("each {} must be {}, as those that it is sought among are, not {}", noun,
                                    key.is_string() ? "a string" : "an integer", id.to_string()));
}

Expr position_of(const Expr& index, const Expr& id) {
  if (id.type().is_nullable()) return if_else(is_valid(id), position_of(index, payload(id)), integer(-1));
  if (!id.type().is_scalar() || !index.type().key().is_scalar()) return find_key(index, id);
  const ScalarKind from = id.type().scalar();
  const ScalarKind to = index.type().key().scalar();
  const Expr key = cast(to, id);
  const bool always_fits = is_signed(from) == is_signed(to) ? size_of(from) <= size_of(to)
                                                            : is_signed(to) && size_of(from) < size_of(to);
  if (always_fits) return find(index, key);
  return if_else((cast(from, key) == id) & ((key < 0) == (id < 0)), find(index, key), integer(-1));
}

Expr check_id(const Expr& condition, const Expr& value, Failure failure, const Expr& id, Exprs details) {
  if (id.type().is_nullable()) {
    const Expr unless_null = check(condition | is_valid(id), value, naming_id(failure, "null"), details);
    return check_id(condition | is_null(id), unless_null, std::move(failure), payload(id), details);
  }
  if (id.type().is(LogicalKind::category))
    return check_id(condition, value, std::move(failure), coerce(id, id.type().category_values()), details);
  if (id.type().is_logical())
    return check(condition, value, naming_id(std::move(failure), "of type " + id.type().to_string()),
                 details);
  const std::size_t first = details.size();
  if (!id.type().is_string()) {
    details.push_back(id);
    return check(condition, value, naming_id(std::move(failure), fmt::format("{{{}}}", first)), details);
  }
  const Expr bytes = string_bytes(id);
  details.push_back(length(bytes));
  for (std::int64_t word = 0; word < kQuotedWords; ++word) details.push_back(word_at(bytes, 8 * word));
  // Under a branch, since a check's details are worked out even if it holds.
  return if_else(
      condition, value,
      check(condition, value, naming_id(std::move(failure), fmt::format("{{text {}}}", first)), details));
}

Expr reindex(const Expr& keys, const Expr& ids, bool requires_all) {
  const Expr index = make_index(keys, "reindex", "key");
  expect_id("reindex", "id", element_type("reindex", "the list of ids", ids), index.type().key());
  return map(ids, [&](const Expr& id) {
    const Expr position = position_of(index, id);
    const Failure absent{ErrorCode::missing_key, "reindex",
                         "id {id}, at position {position}, is not among the keys"};
    if (requires_all) return check_id(position >= 0, position, absent, id);
    return with_origins(position.type().with_origin(kPositionsOrigin), position);
  });
}

namespace {

Expr reindex_by_options(const Call& a) {
  const Expr positions = reindex(a[0], a[1], a.chooses("missing", "error"));
  const auto with_null = [](const Expr& found) { return valid_when(found[0], is_valid(found[1])); };
  const Expr marked = a.chooses("nulls", "null") ? map(zip({positions, a[1]}), with_null) : positions;
  return a.chooses("missing", "drop") ? filter(marked, [](const Expr& position) { return position >= 0; })
                                      : marked;
}

// An empty list, or one of nulls, takes the other's type.
void adapt_to_ids(std::vector<Type>& columns, const std::vector<SqlForm::Given>& given) {
  const Type key = given[0].element.value_or(given[1].element.value_or(ScalarKind::i64));
  columns = {Type::vector(key), Type::vector(Type::nullable(given[1].element.value_or(key)))};
}

}  // namespace

void declare_reindex(Operations& operations) {
  const Type integers = Type::vector(ScalarKind::i64);
  Operation& operation =
      operations.add("reindex(keys, ids, missing: mark|error|drop, nulls: mark|null)",
                     "Each id's position among distinct keys. The mark of an id that is absent or null is -1",
                     reindex_by_options);
  operation.sql = {{.name = "reindex",
                    .kind = SqlForm::Kind::each_row,
                    .columns = {integers, integers},
                    .result = Type::vector(Type::nullable(ScalarKind::i64)),
                    .adapt = adapt_to_ids,
                    .options = {{"nulls", 1}}}};
}

}  // namespace spotweld::ir::ops
