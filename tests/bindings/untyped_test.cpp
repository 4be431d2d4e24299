#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using std::nullopt;
using std::optional;
using std::string;

// Both must be the same program, so nothing needs to run.
template <class Operations, class... Inputs>
void expect_same_untyped(const Operations& operations, const Inputs&... inputs) {
  const auto typed = operations(inputs...);
  static_assert(!std::is_same_v<decltype(typed), const AnyLazy>);
  EXPECT_EQ(explain(operations(AnyLazy(inputs)...), Stage::ir), explain(typed, Stage::ir));
}

TEST(Untyped, AnyOperationIsCalledByItsName) {
  const AnyLazy squares = spotweld::apply("map", iota(4), [](const AnyLazy& x) { return x * x; });
  EXPECT_EQ(evaluate(Lazy<std::int64_t>(spotweld::apply("reduce", squares, Combiner::max))), 9);
  EXPECT_EQ(evaluate(size(spotweld::apply("reindex", squares, iota(5), "drop"))), 3);
  EXPECT_EQ(spotweld::apply("trycast[u8]", 300).type().to_string(), "u8?");
  EXPECT_THAT([&] { spotweld::apply("reindex", squares, squares, 3); },
              fails_with(ErrorCode::invalid_value, "not 3"));
}

TEST(Untyped, ElementsGiveWhatTypedOnesDo) {
  expect_same_untyped(
      [](auto x, auto text) {
        return tuple(is_null(x), valid_when(text, x > 0), coalesce(x, 0.5), value_or_error(x), drop_nulls(x),
                     if_else(x > 0, nullopt, text), check(x > 0, text, "negative"), hash(text), try_add(x, 1),
                     checked_negate(x), checked_sum(x), try_cast<std::int8_t>(x), str::find(text, "a"),
                     str::substring(text, x, 1), str::from_bytes(str::bytes(text)), max(text, "a"));
      },
      array<optional<int>>({1}), array<string>({"a"}));
}

TEST(Untyped, TablesGiveWhatTypedOnesDo) {
  expect_same_untyped(
      [](auto x, auto text) {
        const auto first = [](auto key, auto) { return key; };
        const auto rows = zip(text, x);
        const auto table = dictionary(text, x, commutative(0, [](auto a, auto b) { return a ^ b; }));
        return tuple(mean(x), count(x), argmax(x), sort(text), top_k_by(rows, size(x), first), unique(rows),
                     number_keys(text), entries(group_by(rows, first)), lookup(table, text),
                     contains(table, "a"), left_join(rows, rows, first, first), repeat(sum(x), 2),
                     serialize(rows));
      },
      array<optional<int>>({1}), array<string>({"a"}));
}

TEST(Untyped, TextFusesWithItsArgumentsAndItsReaders) {
  const AnyLazy total = sum(apply_text("|v: vec[i32]| map(v, |x| x * x)", {array<int>({1, 2}) + 1}));
  EXPECT_EQ(evaluate(total).as<int>(), 13);
  EXPECT_THAT(explain(total, Stage::plan), ::testing::HasSubstr("fused: 2 maps"));
  EXPECT_THAT([&] { return apply_text("|v: f32| v", {total}); }, fails_with(ErrorCode::type_mismatch, "f32"));
}

TEST(Untyped, AMistakeNamesTheOperation) {
  const AnyLazy words = array<string>({"a"});
  const AnyLazy numbers = array<double>({1});
  EXPECT_THAT([&] { return words + words; }, fails_with(ErrorCode::type_mismatch, "+: takes numbers"));
  EXPECT_THAT([&] { return words < 1; }, fails_with(ErrorCode::type_mismatch, "<: "));
  EXPECT_THAT([&] { return str::words(numbers); }, fails_with(ErrorCode::type_mismatch, "words: "));
  EXPECT_THAT([&] { return coalesce(words, 1); }, fails_with(ErrorCode::type_mismatch, "coalesce: "));
  EXPECT_THAT([&] { return checked_add(numbers, 1); }, fails_with(ErrorCode::type_mismatch, "integer"));
  EXPECT_THAT([&] { return words.field("x"); }, fails_with(ErrorCode::type_mismatch, "str is not a struct"));
}

}  // namespace
}  // namespace spotweld::testing
