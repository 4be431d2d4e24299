// Combiners, sorting, dictionaries, joins, and handing values to other code.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using std::int64_t;
using std::nullopt;
using std::optional;
using std::string;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::FieldsAre;
using ::testing::IsEmpty;
using ::testing::IsNan;
using ::testing::Optional;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

struct Line {
  BOOST_HANA_DEFINE_STRUCT(Line, (std::uint64_t, slope), (std::uint64_t, offset));
};

struct Person {
  BOOST_HANA_DEFINE_STRUCT(Person, (string, name), (optional<int>, town));
};

SPOTWELD_ON_EVERY_BACKEND(Reductions);

TEST_P(Reductions, AnAssociativeOneKeepsTheOrder) {
  std::vector<Line> lines;
  std::vector<std::uint64_t> expected;
  for (const std::uint64_t number : random_integers(GetParam() == 0 ? 500 : 50'000, 0, 1000, 1)) {
    lines.push_back({2 * number + 1, number});
    expected.push_back((expected.empty() ? 0 : expected.back()) * lines.back().slope + number);
  }
  const auto compose = associative(std::tuple(1, 0), [](auto first, auto then) {
    return tuple(first[&Line::slope] * then[&Line::slope],
                 first[&Line::offset] * then[&Line::slope] + then[&Line::offset]);
  });
  const auto [whole, prefixes] = run(reduce(view(lines), compose), scan(view(lines), compose)[&Line::offset]);
  EXPECT_EQ(whole.offset, expected.back());
  EXPECT_THAT(prefixes, ElementsAreArray(expected));
}

TEST_P(Reductions, CapturedNumbersAreCompiledIn) {
  const auto modulo = [](int64_t modulus) {
    return commutative(1, [=](auto a, auto b) { return a * b % modulus; });
  };
  const auto x = array<int64_t>({3, 4, 5});
  const auto keys = array<int>({1, 0, 1});
  const auto [seven, eleven, by_key, by_index, empty] =
      run(reduce(x, modulo(7)), reduce(AnyLazy(x), modulo(11)), reduce_by_key(keys, x, modulo(7)),
          reduce_by_index(repeat(int64_t{2}, 3), keys, x, modulo(7)), reduce(slice(x, 0, 0), modulo(7)));
  EXPECT_EQ(seven, 4);
  EXPECT_EQ(eleven.as<int64_t>(), 5);
  EXPECT_THAT(by_key, ElementsAre(FieldsAre(1, 1), FieldsAre(0, 4)));
  EXPECT_THAT(by_index, ElementsAre(1, 2, 2));
  EXPECT_EQ(empty, 1);
}

TEST_P(Reductions, OneMayShareValuesAndFillNulls) {
  const auto capped = commutative(0, [](auto a, auto b) {
    auto total = a + b;
    for (int i = 0; i < 40; ++i) total = min(total, total);
    return if_else(total > 10, 10, total);
  });
  const auto latest =
      associative(optional<double>(), [](auto earlier, auto later) { return coalesce(later, earlier); });
  EXPECT_THAT(run(scan(array<int>({4, 5, 6}), capped),
                  scan(array<optional<double>>({nullopt, 1.5, nullopt, 2.0}), latest)),
              FieldsAre(ElementsAre(4, 9, 10), ElementsAre(nullopt, 1.5, 1.5, 2.0)));
}

TEST(TracedCombiner, ReadsNothingFromOutsideAndCannotFail) {
  const auto x = array<int>({1});
  const auto refuses = [&](const auto& combiner, const string& message) {
    EXPECT_THAT([&] { return reduce(AnyLazy(x), combiner); }, fails_with(ErrorCode::type_mismatch, message));
  };
  refuses(commutative(0, [&](auto a, auto b) { return a + b + sum(x); }),
          "reduce: the combiner may read only");
  refuses(commutative(0, [&](auto a, auto) { return a + parameter<int>("p"); }),
          "reduce: the combiner may read only");
  refuses(commutative(1, [](auto a, auto b) { return a / b; }), "nothing that can fail");
  refuses(commutative(0, [](auto a, auto b) { return a < b; }), "gives bool, but must give i32");
  EXPECT_THAT([&] { return reduce(x, commutative(0.5, [](auto a, auto b) { return a + b; })); },
              fails_with(ErrorCode::invalid_value, "reduce: 0.5 does not fit i32"));
}

TEST_P(Reductions, TheFirstExtremeWins) {
  const auto x = array<double>({2, 1, 3, 1, 3});
  EXPECT_THAT(run(argmin(x), argmax(x), argmin(array<double>({1, kNan, kNan})), argmax(slice(x, 0, 0))),
              FieldsAre(1, 2, 1, -1));
}

TEST_P(Reductions, AStructIsIteratedAsATuple) {
  const Line last = run(iterate(
      Line{1, 0}, [](auto slope, auto offset) { return tuple(tuple(slope * 2, offset + 1), slope < 8); }));
  EXPECT_THAT(last, FieldsAre(16, 4));
}

SPOTWELD_ON_EVERY_BACKEND(Tables);

TEST_P(Tables, SortsAreStableWithNansAndNullsLast) {
  const auto x = array<optional<double>>({nullopt, kNan, 0.0, 2.0, -0.0, -1.0});
  const auto positions = [&](SortOrder order) {
    return get<0>(sort_by(enumerate(x), [](auto, auto value) { return value; }, order));
  };
  const auto words = array<string>({"b", "é", "", "ab"});
  EXPECT_THAT(
      run(positions(SortOrder::ascending), positions(SortOrder::descending), sort(words),
          sort_by(
              words, [](auto word) { return tuple(str::length(word), word); }, SortOrder::descending)),
      FieldsAre(ElementsAre(5, 2, 4, 3, 1, 0), ElementsAre(3, 2, 4, 5, 1, 0), ElementsAre("", "ab", "b", "é"),
                ElementsAre("ab", "é", "b", "")));
}

TEST_P(Tables, TopKIsTheStartOfTheSort) {
  const std::vector<int64_t> numbers = random_integers(2000, 0, 300, 2);
  std::vector<int64_t> order(numbers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order,
                           [&](int64_t left, int64_t right) { return numbers[left] > numbers[right]; });
  order.resize(20);
  const auto few = array<int>({2, 3, 1});
  EXPECT_THAT(run(get<0>(top_k_by(enumerate(view(numbers)), 20, [](auto, auto x) { return x; })),
                  top_k(few, 5), top_k(few, 1, SortOrder::ascending)),
              FieldsAre(ElementsAreArray(order), ElementsAre(3, 2, 1), ElementsAre(1)));
}

TEST_P(Tables, NansAreOneKeyAndSoAreZerosAndNulls) {
  const auto payloads = array<double>({kNan, 0.0, 7, -kNan, -0.0, 8});
  const auto keys = valid_when(payloads, !(payloads > 1));
  const auto [distinct, numbered, totals, hashes] =
      run(unique(keys), number_keys(keys), reduce_by_key(keys, iota(6)), hash(keys));
  EXPECT_THAT(distinct, ElementsAre(Optional(IsNan()), 0.0, nullopt));
  EXPECT_THAT(numbered, FieldsAre(ElementsAre(0, 1, -1, 0, 1, -1), ElementsAre(IsNan(), 0.0)));
  EXPECT_THAT(totals.column<1>(), ElementsAre(3, 5, 7));
  EXPECT_THAT(hashes, ElementsAre(hashes[3], hashes[4], hashes[5], hashes[0], hashes[1], hashes[2]));
  EXPECT_NE(hashes[0], hashes[1]);
  EXPECT_NE(hashes[1], hashes[2]);
}

TEST_P(Tables, GroupsKeepTheirOrder) {
  const auto groups =
      group_by(array<string>({"bee", "ant", "bat"}), [](auto word) { return str::substring(word, 0, 1); });
  const auto [table, sizes, absent] =
      run(groups, map(entries(groups), [](auto, auto words) { return size(words); }),
          coalesce(find(groups, "c"), array<string>({"none"})));
  EXPECT_THAT(table,
              ElementsAre(FieldsAre("b", ElementsAre("bee", "bat")), FieldsAre("a", ElementsAre("ant"))));
  EXPECT_THAT(table.find("a"), Optional(ElementsAre("ant")));
  EXPECT_FALSE(table.contains("c"));
  EXPECT_THAT(sizes, ElementsAre(2, 1));
  EXPECT_THAT(absent, ElementsAre("none"));
}

TEST_P(Tables, ADictionaryTakesOneKeyOrMany) {
  const auto names = dictionary(array<int64_t>({10, 30}), array<string>({"ten", "thirty"}));
  const auto keys = array<optional<int64_t>>({30, 20, nullopt});
  const auto [table, one, found, has, untyped] =
      run(names, lookup(names, 10), find(names, keys), contains(names, keys), find(AnyLazy(names), 20));
  EXPECT_EQ(one, "ten");
  EXPECT_THAT(found, ElementsAre("thirty", nullopt, nullopt));
  EXPECT_THAT(has, ElementsAre(true, false, false));
  EXPECT_TRUE(untyped.is_null());
  EXPECT_EQ(table.find(30), "thirty");
  for (const int64_t absent : {9, 20, 31, -1}) EXPECT_FALSE(table.contains(absent));
  EXPECT_EQ(run(lookup(lazy(table), 30)), "thirty");
  expect_error(lookup(names, array<int64_t>({10, 20})), ErrorCode::missing_key,
               "has no key 20 (at element 1)");
}

TEST_P(Tables, ARepeatedKeyIsAnErrorUnlessItsValuesAreCombined) {
  const auto keys = zip(array<string>({"a", "b", "a"}), array<int64_t>({1, 1, 1}));
  const auto values = array<int>({5, 6, 7});
  EXPECT_EQ(run(lookup(dictionary(keys, values, Combiner::max), std::tuple("a", 1))), 7);
  expect_error(dictionary(keys, values), ErrorCode::invalid_value, "dictionary: entry 2 repeats a key");
  expect_error(dictionary(values, iota(2)), ErrorCode::invalid_value, "the lengths 3 and 2 differ");
}

TEST_P(Tables, AJoinMatchesNoNull) {
  const auto people = array<Person>({{"Ann", 2}, {"Bo", nullopt}, {"Cy", 9}, {"Di", 1}});
  const auto towns =
      zip(array<optional<int>>({1, 2, nullopt, 2}), array<string>({"Ayr", "Ely", "Oz", "Rye"}));
  const auto home = [](auto person) { return person[&Person::town]; };
  const auto number = [](auto town, auto) { return town; };
  const auto names = [](auto person, auto town) { return tuple(person[&Person::name], get<1>(town)); };
  const auto [inner, left, housed, homeless, none] =
      run(map(join(people, towns, home, number), names), map(left_join(people, towns, home, number), names),
          semi_join(people, towns, home, number)[&Person::name],
          anti_join(people, AnyLazy(towns), home, number)[&Person::name],
          join(people, slice(towns, 0, 0), home, number));
  EXPECT_THAT(inner, ElementsAre(FieldsAre("Ann", "Ely"), FieldsAre("Ann", "Rye"), FieldsAre("Di", "Ayr")));
  EXPECT_THAT(left.column<1>(), ElementsAre("Ely", "Rye", nullopt, nullopt, "Ayr"));
  EXPECT_THAT(housed, ElementsAre("Ann", "Di"));
  EXPECT_THAT(homeless, ElementsAre("Bo", "Cy"));
  EXPECT_THAT(none, IsEmpty());
}

SPOTWELD_ON_EVERY_BACKEND(Exchange);

TEST_P(Exchange, BytesComeBackAsTheValueOrAsAnError) {
  const auto bytes = serialize(array<Person>({{"Ann", 2}, {"", nullopt}}));
  EXPECT_THAT(run(serialize(lazy(std::int16_t{258})), deserialize<Vec<Person>>(bytes)),
              FieldsAre(ElementsAre(2, 1), ElementsAre(FieldsAre("Ann", 2), FieldsAre("", nullopt))));
  expect_error(deserialize<int>(array<std::uint8_t>({1, 2})), ErrorCode::invalid_value, "deserialize: ");
}

TEST_P(Exchange, AnUntypedStructHasNames) {
  const AnyLazy point = structure({lazy(1), lazy("one")}, {"number", "word"});
  EXPECT_EQ(run(point)["word"].text(), "one");
  EXPECT_EQ(run(point.field("number") + 1).as<int>(), 2);
}

void divisor(const int64_t* left, const int64_t* right, int64_t* result) {
  *result = std::gcd(*left, *right);
}

TEST_P(Exchange, OnlyARegisteredFunctionIsCalled) {
  Options options = context().options();
  options.functions.emplace("gcd", Function(divisor, {ScalarKind::i64, ScalarKind::i64}, ScalarKind::i64));
  const auto divisors =
      map(array<int64_t>({8, 9, 7}), [](auto x) { return call<int64_t>("gcd", x, int64_t{12}); });
  EXPECT_THAT(Context(options).evaluate(divisors), ElementsAre(4, 3, 1));
  expect_error(divisors, ErrorCode::invalid_program, "gcd");
}

}  // namespace
}  // namespace spotweld::testing
