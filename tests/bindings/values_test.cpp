#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using std::nullopt;
using std::optional;
using std::string;
using ::testing::ElementsAre;
using ::testing::FieldsAre;

struct Pet {
  BOOST_HANA_DEFINE_STRUCT(Pet, (string, name), (optional<int>, age));
};

template <class T>
Value column(std::vector<T> values) {
  const auto owner = std::make_shared<const std::vector<T>>(std::move(values));
  return Value::view(kind_of<T>, owner->data(), std::ssize(*owner), sizeof(T), owner);
}

Value bytes(std::string_view text) { return Value::view(ScalarKind::i8, text.data(), std::ssize(text), 1); }

TEST(Value, AStringMustBeUtf8) {
  EXPECT_EQ(Value::string("naïve").text(), "naïve");
  EXPECT_EQ(Value::string("").as<string>(), "");
  for (const std::string_view text : {"ab\xFF", "ab\xC3", "ab\xC0\x80", "ab\xED\xA0\x80", "ab\x80"}) {
    EXPECT_THAT([&] { Value::string(text); },
                fails_with(ErrorCode::invalid_value, "string: the text is not UTF-8 at byte 2"));
  }
}

TEST(Value, StringsAreCheckedAndThenReadInPlace) {
  const std::string_view text = "\xFFonéz";
  const Value strings = Value::strings(column<int>({1, 3, 3, 5}), bytes(text));
  EXPECT_THAT(strings.as<Vec<string>>(), ElementsAre("on", "", "é"));
  EXPECT_EQ(strings[0].text().data(), text.data() + 1);
  EXPECT_EQ(strings.elements().type(), parse_type("vec[u8]"));

  const auto make = [&](const std::vector<int>& offsets) {
    return [=] { Value::strings(column(offsets), bytes(text)); };
  };
  EXPECT_THAT(make({1, 3, 4, 5}),
              fails_with(ErrorCode::invalid_value, "strings: string 1 is not UTF-8 at byte 0"));
  for (const std::vector<int>& offsets : {std::vector<int>{}, {-1, 2}, {3, 1}, {1, 7}})
    EXPECT_THROW(make(offsets)(), Error);
  EXPECT_THROW(Value::strings(column<float>({0}), bytes(text)), Error);
  EXPECT_THROW(Value::strings(column<int>({0, 2}), Value::view(ScalarKind::u8, "a b", 2, 2)), Error);
}

TEST(Value, NullsAreNeverRead) {
  const Value null = Value::null(Type::string());
  EXPECT_EQ(null.type(), Type::nullable(Type::string()));
  EXPECT_EQ(null.as<optional<string>>(), nullopt);
  EXPECT_THAT([&] { return null.non_null(); },
              fails_with(ErrorCode::invalid_value, "value: this str? is null"));
  EXPECT_EQ(Value::nullable(Value(3)).as<optional<int>>(), 3);

  const std::array is_valid = {true, false, true};
  const Value numbers = column<int>({1, 2, 3});
  const Value holed = Value::with_validity(numbers, Value::view(ScalarKind::boolean, is_valid.data(), 3, 1));
  EXPECT_THAT(holed.as<Vec<optional<int>>>(), ElementsAre(1, nullopt, 3));
  EXPECT_EQ(holed.payloads().data(), numbers.data());
  EXPECT_EQ(holed.validity().data(), is_valid.data());
  EXPECT_THROW(Value::with_validity(column<int>({1}), holed.validity()), Error);
  EXPECT_THROW(Value::with_validity(holed, holed.validity()), Error);
  EXPECT_THROW(static_cast<void>(numbers.validity()), Error);
}

TEST(Value, FieldsHaveNamesAndSimdValuesLanes) {
  const Value point = Value::structure({Value(1), Value(2.5)}, {"x", "y"});
  EXPECT_EQ(point["y"].as<double>(), 2.5);
  EXPECT_THAT([&] { return point["z"]; },
              fails_with(ErrorCode::type_mismatch, "field: {x: i32, y: f64} has no field named 'z'"));
  EXPECT_THAT(Value::zip({column<int>({1}), column<int>({2})}, {"a", "b"}).column("b").as<Vec<int>>(),
              ElementsAre(2));

  const Value lanes = Value::simd({Value(1), Value(2), Value(3), Value(4)});
  EXPECT_EQ(lanes.type(), Type::simd(ScalarKind::i32));
  EXPECT_EQ(lanes[lanes.size() - 1].as<int>(), 4);
  EXPECT_THROW(Value::simd({Value(1)}), Error);
  EXPECT_THROW(Value::simd({Value(1), Value(2), Value(3), Value(4.0)}), Error);
}

TEST(Value, ADictionaryHasEachKeyOnce) {
  const auto of = [](const std::vector<double>& keys) {
    return Value::dictionary(Value::zip({column(keys), column(std::vector<int>(keys.size(), 7))}));
  };
  const auto table = of({0.0, std::nan("")}).as<Dict<double, int>>();
  EXPECT_EQ(table.find(-0.0), 7);
  EXPECT_TRUE(table.contains(-std::nan("1")));
  EXPECT_EQ(table.find(1), nullopt);
  EXPECT_FALSE(of({}).find(Value(1.0)));
  EXPECT_THAT([&] { of({1, 0.0, -0.0}); },
              fails_with(ErrorCode::invalid_value, "dictionary: entry 2 repeats a key"));
}

SPOTWELD_ON_EVERY_BACKEND(Labels);

TEST_P(Labels, StringsAndOptionalsComeBackAsTheyWent) {
  const std::vector<Pet> pets = {{"Rex", 3}, {"", nullopt}, {"Mü", 0}};
  const std::vector<std::string_view> views = {"a", "bc"};
  const auto [all, ages, names, letters, flags, word] =
      run(view(pets), view(pets)[&Pet::age], AnyLazy(view(pets)).field("name"), view(views),
          array<optional<bool>>({true, nullopt, false}), lazy("word"));
  EXPECT_THAT(all, ElementsAre(FieldsAre("Rex", 3), FieldsAre("", nullopt), FieldsAre("Mü", 0)));
  EXPECT_THAT(ages, ElementsAre(3, nullopt, 0));
  EXPECT_THAT(names.as<Vec<string>>(), ElementsAre("Rex", "", "Mü"));
  EXPECT_THAT(letters, ElementsAre("a", "bc"));
  EXPECT_THAT(flags, ElementsAre(true, nullopt, false));
  EXPECT_EQ(word, "word");
  EXPECT_THAT(run(array<optional<string>>({nullopt, "x"})), ElementsAre(nullopt, "x"));
  EXPECT_TRUE(run(array<Pet>({})).empty());
}

TEST_P(Labels, AStructStandsForATupleButNotForOtherNames) {
  using Pair = std::tuple<string, optional<int>>;
  const std::vector<Pet> pets = {{"Rex", 3}};
  const std::vector<Pair> pairs = {{"Tom", nullopt}};
  const auto identity = [](const Type& element) {
    const AnyLazy x = parameter("x", Type::vector(element));
    return context().compile({x}, {x});
  };
  EXPECT_EQ(identity(Codec<Pair>::type())(pets)[0].as<Vec<Pet>>()[0].name, "Rex");
  EXPECT_EQ(identity(Codec<Pet>::type())(pairs)[0][0]["name"].text(), "Tom");
  EXPECT_THROW(identity(Type::structure(Codec<Pet>::type().fields(), {"owner", "age"}))(pets), Error);
  const auto made = map(view(pairs), [](auto pair) { return Lazy<Pet>(pair); });
  EXPECT_THAT(run(concat(view(pets), made)[&Pet::name]), ElementsAre("Rex", "Tom"));
}

TEST_P(Labels, AProgramTakesAValueForANullable) {
  const auto x = parameter<optional<std::int64_t>>("x");
  const auto text = parameter<string>("text");
  const Program both = context().compile({x, text}, {x, text});
  EXPECT_EQ(both(5, "five")[0].as<optional<std::int64_t>>(), 5);
  EXPECT_EQ(both(5, "five")[1].text(), "five");
  EXPECT_TRUE(both(optional<std::int64_t>(), string())[0].is_null());
}

TEST(Vec, StaysWholeWhenItIsMovedFrom) {
  std::vector<Vec<std::int64_t>> results = {evaluate(iota(3) + 1)};
  std::vector<Vec<std::int64_t>> taken(std::make_move_iterator(results.begin()),
                                       std::make_move_iterator(results.end()));
  taken.clear();
  EXPECT_EQ(results[0].value().size(), 3);
  EXPECT_THAT(results[0], ElementsAre(1, 2, 3));
}

}  // namespace
}  // namespace spotweld::testing
