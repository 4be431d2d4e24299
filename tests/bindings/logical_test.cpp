// Times and decimals through the typed C++ interface. Expected values come from std::chrono and __int128.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using namespace std::chrono;
using std::int64_t;
using std::nullopt;
using std::optional;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::FieldsAre;
using Units = Decimal::Units;
using Instant = sys_time<milliseconds>;

constexpr sys_days kLeapDate = 2024y / February / 29;
constexpr int64_t kMost = std::numeric_limits<int64_t>::max();

struct DatedSale {
  BOOST_HANA_DEFINE_STRUCT(DatedSale, (Instant, time), (Decimal, price));
};

template <class T, class Function>
auto each(const std::vector<T>& values, Function function) {
  std::vector<decltype(function(values[0]))> results;
  for (const T& value : values) results.push_back(function(value));
  return results;
}

/// From the 1960s to the 2030s.
std::vector<Instant> random_instants(unsigned seed) {
  return each(random_integers(300, -300'000'000'000, 2'000'000'000'000, seed),
              [](int64_t count) { return Instant(milliseconds(count)); });
}

std::vector<std::string> texts(const Value& vector) {
  std::vector<std::string> all;
  for (int64_t i = 0; i < vector.size(); ++i)
    all.push_back(vector[i].is_null() ? "null" : vector[i].non_null().format());
  return all;
}

Array<Decimal> decimals(const std::vector<std::string>& numbers) {
  return own(each(numbers, [](const std::string& text) { return Decimal(text); }));
}

SPOTWELD_ON_EVERY_BACKEND(Times);
SPOTWELD_ON_EVERY_BACKEND(Decimals);

TEST_P(Times, GoInAndComeOut) {
  const std::vector<sys_days> stamps = {kLeapDate, 1969y / December / 31};
  const std::vector<year_month_day> dates = {2024y / February / 29, year(-44) / March / 15};
  const std::vector<optional<nanoseconds>> spans = {nanoseconds::min(), nullopt};
  const std::vector<Interval> intervals = {{1, -2, 3}};
  const std::vector<duration<int, std::milli>> narrow = {1ms, -2s};
  EXPECT_THAT(run(view(stamps)), ElementsAreArray(stamps));
  EXPECT_THAT(run(view(dates)), ElementsAreArray(dates));
  EXPECT_THAT(run(view(spans)), ElementsAreArray(spans));
  EXPECT_THAT(run(view(intervals)), ElementsAreArray(intervals));
  EXPECT_THAT(run(view(narrow)), ElementsAreArray(narrow));
  EXPECT_EQ(run(array<hh_mm_ss<seconds>>({hh_mm_ss(13h + 5s)}))[0].to_duration(), 13h + 5s);
  EXPECT_EQ(zip(view(stamps), view(dates), view(spans)).type().to_string(),
            "vec[{timestamp[D], date, duration[ns]?}]");
}

TEST_P(Times, AreReadInPlace) {
  std::vector<Instant> times = {kLeapDate};
  const auto latest = spotweld::max(view(times));
  times[0] += 1ms;
  EXPECT_EQ(run(latest), kLeapDate + 1ms);
}

TEST_P(Times, PersistFromChunks) {
  const std::vector<std::vector<Instant>> chunks = {{kLeapDate}, {kLeapDate + 1ms, kLeapDate + 2ms}};
  EXPECT_THAT(run(context().persist(view_chunks(chunks))),
              ElementsAre(kLeapDate, kLeapDate + 1ms, kLeapDate + 2ms));
  EXPECT_THAT(run(context().persist(view_chunks(chunks) - kLeapDate)), ElementsAre(0ms, 1ms, 2ms));
  std::vector<Instant> parts;
  for_each_part(
      view_chunks(chunks), 2,
      [&](const Vec<Instant>& part) { parts.insert(parts.end(), part.begin(), part.end()); }, context());
  EXPECT_THAT(parts, ElementsAre(kLeapDate, kLeapDate + 1ms, kLeapDate + 2ms));
}

TEST_P(Times, AreHandedToOtherCode) {
  const auto times = array<Instant>({kLeapDate, Instant(-1ms)});
  EXPECT_THAT(run(deserialize<Vec<Instant>>(serialize(times))), ElementsAre(kLeapDate, Instant(-1ms)));
  std::vector<Instant> later(2);
  EXPECT_EQ(context().evaluate_into(times + 1s, std::array{OutputBuffer{later.data(), 2}}), 2);
  EXPECT_THAT(later, ElementsAre(kLeapDate + 1s, Instant(999ms)));
  const Value kept = context().evaluate({.keep_on_gpu = true}, AnyLazy(dictionary(times, times - kLeapDate)));
  EXPECT_EQ(kept.find(Codec<sys_days>::encode(kLeapDate)).value().as<milliseconds>(), 0ms);
}

TEST_P(Times, CompareWithConstantsOfAnyUnit) {
  const std::vector<Instant> times = {kLeapDate - 1ms, kLeapDate, kLeapDate + 1ms, Instant::max(),
                                      Instant::min()};
  EXPECT_THAT(run(view(times) >= kLeapDate), ElementsAre(false, true, true, true, false));
  EXPECT_THAT(run(view(times) == 2024y / February / 29), ElementsAre(false, true, false, false, false));
  EXPECT_THAT(run(kLeapDate + 1ns > view(times)), ElementsAre(true, true, false, false, true));
  EXPECT_THAT(run(view(times) == kLeapDate + 1ns), ElementsAre(false, false, false, false, false));
  EXPECT_THAT(run(array<seconds>({59s, 60s, 61s}) > 1min), ElementsAre(false, false, true));
  EXPECT_THAT(run(array<seconds>({1s, 2s}) < array<milliseconds>({1001ms, 1001ms})),
              ElementsAre(true, false));
  EXPECT_THAT([&] { view(times) > 5; }, fails_with(ErrorCode::type_mismatch, "a number has no unit"));
}

TEST_P(Times, ArithmeticHasChronosTypesAndValues) {
  const std::vector<Instant> times = random_instants(1);
  const auto expect_as_chrono = [&](auto function) {
    const auto lazy_result = function(view(times));
    static_assert(std::same_as<decltype(lazy_result), const Array<decltype(function(times[0]))>>);
    EXPECT_THAT(run(lazy_result), ElementsAreArray(each(times, function)));
  };
  expect_as_chrono([](auto time) { return time + 90min; });
  expect_as_chrono([](auto time) { return 7us + time; });
  expect_as_chrono([](auto time) { return time - kLeapDate; });
  expect_as_chrono([](auto time) { return 3 * (kLeapDate - time) / 7; });
  expect_as_chrono([](auto time) { return -(time - kLeapDate) % 1h; });
  EXPECT_THAT(run(array<minutes>({90min}) / 1h), ElementsAre(1.5));
}

TEST_P(Times, DatesReadAsSysDaysHaveChronosArithmetic) {
  const Array<sys_days> dates(array<year_month_day>({2024y / March / 1}));
  EXPECT_THAT(run(dates - dates), ElementsAre(days(0)));
  EXPECT_THAT(run(dates - kLeapDate), ElementsAre(days(1)));
  EXPECT_THAT(run(dates + 5h), ElementsAre(kLeapDate + 29h));
  EXPECT_THAT(run(dates - days(1)), ElementsAre(kLeapDate));
}

TEST_P(Times, AFinerConstantGivesItsUnitWhateverItsValue) {
  const auto spans = array<seconds>({1s, 3s});
  EXPECT_THAT(run(spotweld::min(spans, 2000ms)), ElementsAre(1000ms, 2000ms));
  EXPECT_THAT(run(spotweld::max(spans, 2001ms)), ElementsAre(2001ms, 3000ms));
  EXPECT_THAT(run(if_else(spans > 2s, spans, 0ms)), ElementsAre(0ms, 3000ms));
  EXPECT_THAT(run(coalesce(array<optional<seconds>>({1s, nullopt}), 5000ms)), ElementsAre(1s, 5s));
}

TEST_P(Times, CastsRoundDownAndMonthsFollowTheCalendar) {
  const std::vector<Instant> times = random_instants(2);
  const auto day_of = [](Instant time) { return std::chrono::floor<days>(time); };
  EXPECT_THAT(run(cast<sys_days>(view(times))), ElementsAreArray(each(times, day_of)));
  const auto later = [&](Instant time) {
    const year_month_day date = year_month_day(day_of(time)) + months(13);
    return date.ok() ? date : year_month_day(date.year() / date.month() / last);
  };
  EXPECT_THAT(run(Array<year_month_day>(cast<year_month_day>(view(times) + months(13)))),
              ElementsAreArray(each(times, later)));
  EXPECT_EQ(run(cast<hh_mm_ss<seconds>>(array<Instant>({Instant(-1ms)})))[0].to_duration(), 24h - 1s);
}

TEST_P(Times, WhatDoesNotFitIsAnErrorOrANull) {
  const auto spans = array<seconds>({1s, seconds::max()});
  expect_error(spans + 1s, ErrorCode::overflow, "does not fit duration[s]");
  expect_error(cast<milliseconds>(spans), ErrorCode::overflow, "does not fit duration[ms]");
  expect_error(sum(spans), ErrorCode::overflow, "sum");
  EXPECT_THAT(run(try_add(spans, 1ms)), ElementsAre(1001ms, nullopt));
  EXPECT_THAT(run(try_cast<milliseconds>(spans)), ElementsAre(1000ms, nullopt));
  EXPECT_THAT(run(try_cast<seconds>(spans)), ElementsAre(1s, seconds::max()));
  EXPECT_EQ(run(if_else(spotweld::size(spans) > 2, sum(spans), 0s)), 0s);

  using Narrow = duration<int, std::milli>;
  EXPECT_THAT([&] { context().evaluate(sum(array<Narrow>({Narrow::max(), 1ms}))); },
              fails_with(ErrorCode::overflow, "does not fit a count of type i32"));
  EXPECT_THAT([] { lazy(2023y / February / 29); }, fails_with(ErrorCode::invalid_value, "no such day"));
  EXPECT_THAT([&] { Array<milliseconds>{AnyLazy(spans)}; },
              fails_with(ErrorCode::type_mismatch, "duration[s]"));
}

TEST_P(Times, SortAndTotal) {
  std::vector<Instant> times = random_instants(3);
  const auto given = own(times);
  milliseconds total{};
  for (const Instant time : times) total += time - kLeapDate;
  EXPECT_EQ(run(sum(given - kLeapDate)), total);
  EXPECT_EQ(run(argmin(given)), std::ranges::min_element(times) - times.begin());
  std::ranges::sort(times);
  EXPECT_THAT(run(sort(given)), ElementsAreArray(times));
  const Value middle = run(mean(array<sys_days>({kLeapDate, kLeapDate + days(1)})));
  EXPECT_EQ(middle.as<optional<sys_time<microseconds>>>(), kLeapDate + 12h);
}

TEST_P(Times, KeysMatchAcrossUnits) {
  const auto keys = array<sys_seconds>({kLeapDate + 1s, kLeapDate, sys_seconds::max()});
  const auto ids = array<Instant>({kLeapDate, kLeapDate + 1ms, kLeapDate + 1s});
  EXPECT_THAT(run(reindex(keys, ids)), ElementsAre(1, -1, 0));
  EXPECT_THAT(run(reindex(ids, keys)), ElementsAre(2, 0, -1));
  const Indexer indexer(keys, context());
  EXPECT_THAT(run(reindex(indexer, ids)), ElementsAre(1, -1, 0));
  EXPECT_THAT(run(reindex(indexer, array<year_month_day>({kLeapDate}))), ElementsAre(1));
  expect_error(reindex(indexer, ids, Missing::error), ErrorCode::missing_key, "reindex");

  const auto same = [](auto x) { return x; };
  EXPECT_THAT(run(join(keys, ids, same, same)),
              ElementsAre(FieldsAre(kLeapDate + 1s, kLeapDate + 1s), FieldsAre(kLeapDate, kLeapDate)));
  const auto numbers = dictionary(keys, array<int>({10, 20, 30}));
  EXPECT_THAT(run(find(numbers, ids)), ElementsAre(20, nullopt, 10));
  EXPECT_EQ(run(lookup(numbers, kLeapDate)), 20);
  EXPECT_FALSE(run(contains(numbers, kLeapDate + 1ms)));
}

TEST_P(Times, AZoneIsKeptAndConstantsBesideItAreInUtc) {
  const Type oslo = Type::timestamp(TimeUnit::second, "Europe/Oslo");
  const Array<sys_seconds> zoned(
      from_storage(oslo, storage(array<sys_seconds>({kLeapDate, kLeapDate + 1s}))));
  EXPECT_THAT(run(zoned > kLeapDate), ElementsAre(false, true));
  EXPECT_THAT(run(zoned - kLeapDate), ElementsAre(0s, 1s));
  EXPECT_THAT(texts(run(AnyLazy(spotweld::min(zoned, Instant(kLeapDate))))),
              ElementsAre("2024-02-29T00:00:00Z", "2024-02-29T00:00:00Z"));
  EXPECT_EQ(run(dictionary(zoned, array<int>({10, 20}))).find(kLeapDate + 1s), 20);
  EXPECT_THAT([&] { zoned < array<sys_seconds>({kLeapDate, kLeapDate}); },
              fails_with(ErrorCode::type_mismatch, "only one has a time zone"));
}

TEST_P(Times, AProgramTakesThemInAnyUnitThatLosesNothing) {
  const auto times = parameter<Vec<Instant>>("times");
  const auto since = parameter<Instant>("since");
  const Program recent = context().compile({times, since}, {count(times >= since)});
  const std::vector<Instant> given = {kLeapDate - 1ms, kLeapDate};
  EXPECT_EQ(recent(given, kLeapDate)[0].as<int64_t>(), 1);
  EXPECT_THAT([&] { recent(given, kLeapDate + 1ns); }, fails_with(ErrorCode::overflow, "no equal"));
}

TEST_P(Decimals, ARangeTakesTheLeastTypeThatHoldsIt) {
  const auto prices = decimals({"1.5", "-120", "0.05"});
  EXPECT_EQ(prices.type().to_string(), "vec[decimal[5, 2]]");
  EXPECT_THAT(texts(run(prices).value()), ElementsAre("1.50", "-120.00", "0.05"));
  EXPECT_THAT(run(array<optional<Decimal>>({Decimal("2.5"), nullopt})), ElementsAre(Decimal("2.5"), nullopt));
  EXPECT_EQ(run(sum(decimals({}))), Decimal());
  EXPECT_THAT([] { decimals({"1e30", "1e-30"}); }, fails_with(ErrorCode::invalid_value, "decimal[38, 30]"));
}

TEST_P(Decimals, MixWithNumbers) {
  const auto prices = decimals({"1.50", "2.25", "0.05"});
  EXPECT_THAT(run(prices > 2), ElementsAre(false, true, false));
  EXPECT_THAT(run(prices == 0.05), ElementsAre(false, false, true));
  EXPECT_THAT(run(prices <= Decimal("1.5")), ElementsAre(true, false, true));
  EXPECT_THAT(texts(run(prices * (1 - prices)).value()), ElementsAre("-0.7500", "-2.8125", "0.0475"));
  EXPECT_THAT(run(prices / 2), ElementsAre(0.75, 1.125, 0.025));
  EXPECT_THAT(run(prices * 0.5), ElementsAre(0.75, 1.125, 0.025));
  EXPECT_THAT(run(cast<double>(prices)), ElementsAre(1.5, 2.25, 0.05));
  EXPECT_THAT(run(cast<int>(prices)), ElementsAre(2, 2, 0));
  EXPECT_THAT(texts(run(cast(Type::decimal(2, 1), -prices))), ElementsAre("-1.5", "-2.3", "-0.1"));
  EXPECT_THAT(texts(run(try_cast(Type::decimal(2, 2), prices))), ElementsAre("null", "null", "0.05"));
  EXPECT_THAT(run(storage(prices)).as<Vec<int64_t>>(), ElementsAre(150, 225, 5));
}

TEST_P(Decimals, SumsAndProductsWidenExactly) {
  constexpr int64_t kLimit = 1'000'000'000'000'000'000;
  const std::vector<int64_t> cents = random_integers(1000, -kLimit / 10, kLimit, 4);
  const Array<Decimal> prices(from_storage(Type::decimal(18, 2), view(cents)));
  Units total = 0;
  const auto running = each(cents, [&](int64_t units) { return Decimal(total += units, 38, 2); });
  ASSERT_TRUE(total > kMost);
  EXPECT_EQ(run(sum(prices)), running.back());
  EXPECT_THAT(run(scan(prices)), ElementsAreArray(running));
  EXPECT_DOUBLE_EQ(run(mean(prices)), static_cast<double>(total) / 100 / 1000);

  expect_error(prices * prices, ErrorCode::overflow, "19 digits or more");
  const Array<Decimal> wide(cast(Type::decimal(19, 2), prices));
  EXPECT_THAT(
      run(wide * prices),
      ElementsAreArray(each(cents, [](int64_t units) { return Decimal(Units{units} * units, 37, 4); })));
  EXPECT_THAT(run(wide * prices % Decimal("123456789.1234")), ElementsAreArray(each(cents, [](int64_t units) {
                return Decimal(Units{units} * units % 1'234'567'891'234, 37, 4);
              })));
}

TEST_P(Decimals, OnlyTheWholeSumMustFit) {
  const std::string most(38, '9');
  EXPECT_EQ(run(sum(decimals({most, most, "-" + most}))).to_string(), most);
  expect_error(sum(decimals({most, "1"})), ErrorCode::overflow, "does not fit decimal[38, 0]");
  EXPECT_THAT(run(try_add(decimals({most, "1"}), 1)), ElementsAre(nullopt, Decimal("2")));
}

TEST_P(Decimals, AreSummedByDay) {
  std::vector<DatedSale> sales;
  std::map<sys_days, Units> expected;
  for (const int64_t number : random_integers(500, -99'999, 99'999, 5)) {
    sales.push_back({kLeapDate + seconds(number * 3), Decimal(number, 7, 2)});
    expected[std::chrono::floor<days>(sales.back().time)] += number;
  }
  const auto rows = view(sales);
  const auto totals =
      run(dictionary(cast<sys_days>(rows[&DatedSale::time]), rows[&DatedSale::price], Combiner::add));
  EXPECT_EQ(totals.size(), expected.size());
  for (const auto& [day, units] : expected) EXPECT_EQ(totals.find(day), Decimal(units, 38, 2));
}

TEST_P(Decimals, AreKeysByValue) {
  const auto prices = decimals({"1.50", "2.25", "1.5"});
  const auto groups = run(group_by(prices, [](auto price) { return price; }));
  EXPECT_EQ(groups.find(Decimal("1.5")).value().size(), 2U);
  EXPECT_TRUE(groups.contains(Decimal("2.2500000000000000000000")));
  EXPECT_FALSE(groups.contains(Decimal("2.251")));
  EXPECT_FALSE(groups.contains(Decimal("1000")));
  const auto pairs = run(dictionary(zip(prices, iota(3)), array<int>({10, 20, 30})));
  EXPECT_EQ(pairs.find({Decimal("1.5"), 2}), 30);
  EXPECT_EQ(pairs.find({Decimal("1.501"), 2}), nullopt);
  EXPECT_THAT(run(reindex(unique(prices), decimals({"2.250", "2.251"}))), ElementsAre(1, -1));
  EXPECT_THAT(run(reindex(decimals({"1.5", "2"}), array<int>({2, 1}))), ElementsAre(1, -1));
}

TEST(Decimal, IsOrderedAndPrintedByValue) {
  EXPECT_EQ(Decimal("1.5"), Decimal("1.50"));
  EXPECT_LT(Decimal("-1e37"), Decimal("1e-38"));
  EXPECT_GT(Decimal("0.1"), Decimal("0.09"));
  EXPECT_EQ((std::ostringstream() << Decimal(-5, 3, 2)).str(), "-0.05");
  EXPECT_THAT([] { Decimal("1.2.3"); }, fails_with(ErrorCode::invalid_value, "'1.2.3'"));
  EXPECT_THAT([] { lazy(Decimal(100, 2, 0)); }, fails_with(ErrorCode::overflow, "decimal[2, 0]"));
}

TEST(LogicalValue, IsParsedAndFormatted) {
  const Value noon = Value::parse("2024-02-29T13:00:00.5+01:00", parse_type("timestamp[ms, \"UTC\"]"));
  EXPECT_EQ(noon.as<Instant>(), kLeapDate + 12h + 500ms);
  EXPECT_EQ(noon.format(), "2024-02-29T12:00:00.500Z");
  EXPECT_EQ(noon.storage().as<int64_t>(), (kLeapDate + 12h + 500ms).time_since_epoch().count());
  EXPECT_EQ(Value::parse("P1Y2DT3S", Type::interval(TimeUnit::microsecond)).as<Interval>(),
            (Interval{12, 2, 3'000'000'000}));
  EXPECT_EQ(Value::parse("high", Type::category({"low", "high"})).storage().as<int>(), 1);
  EXPECT_EQ(Value::from_storage(Type::date(), Value(-1)).as<year_month_day>(), 1969y / December / 31);
  EXPECT_THAT([] { Value::parse("1.005", Type::decimal(5, 2)); },
              fails_with(ErrorCode::invalid_value, "'1.005'"));
  EXPECT_THAT([] { Value::from_storage(Type::date(), Value(1.0)); },
              fails_with(ErrorCode::type_mismatch, "date is stored as i32"));
}

}  // namespace
}  // namespace spotweld::testing
