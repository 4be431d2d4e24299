// Arrow's dates, timestamps and decimals through the C++ interface, batches and the C interface.

#include <array>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <spotweld/c_api.h>

#include "tests/support/contexts.h"

namespace spotweld::testing {
namespace {

using namespace std::chrono;
using std::int64_t;
using ::testing::ElementsAre;
using Units = Decimal::Units;
using Micros = sys_time<microseconds>;

constexpr sys_days kLeapDay = 2024y / February / 29;
constexpr int kLeapDayNumber = kLeapDay.time_since_epoch().count();
constexpr int64_t kLeapDayMicros = Micros(kLeapDay).time_since_epoch().count();
constexpr Units kHuge = Units{1} << 100U;

template <class Struct>
void forget(Struct* own) {
  own->release = nullptr;
}

ArrowSchema schema_of(const char* format, const char* name = "") {
  return {.format = format, .name = name, .release = forget};
}

/// A record batch of four rows, as another library would lay it out. The last price is null.
class Sales {
 public:
  Sales() {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      columns_[i] = {
          .length = 4, .null_count = -1, .n_buffers = 2, .buffers = buffers_[i].data(), .release = forget};
      column_pointers_[i] = &columns_[i];
      field_pointers_[i] = &fields_[i];
    }
    fields_[2].flags = ARROW_FLAG_NULLABLE;
    schema.n_children = array.n_children = std::ssize(columns_);
    schema.children = field_pointers_.data();
    array.children = column_pointers_.data();
  }
  Sales(const Sales&) = delete;
  Sales& operator=(const Sales&) = delete;

 private:
  std::array<int, 4> days_ = {kLeapDayNumber - 1, kLeapDayNumber, kLeapDayNumber, -1};
  std::array<int64_t, 4> times_ = {kLeapDayMicros - 1, kLeapDayMicros, kLeapDayMicros + 1, -1};
  std::array<Units, 4> prices_ = {150, -225, 999'999'999'999'999, kHuge};
  std::array<Units, 4> debts_ = {kHuge, kHuge, -1, 5};
  std::uint8_t validity_ = 0b0111;
  const void* no_validity_ = nullptr;
  std::array<std::array<const void*, 2>, 4> buffers_ = {{{nullptr, days_.data()},
                                                         {nullptr, times_.data()},
                                                         {&validity_, prices_.data()},
                                                         {nullptr, debts_.data()}}};
  std::array<ArrowSchema, 4> fields_ = {schema_of("tdD", "day"), schema_of("tsu:UTC", "time"),
                                        schema_of("d:15,2", "price"), schema_of("d:38,4", "debt")};
  std::array<ArrowArray, 4> columns_{};
  std::array<ArrowSchema*, 4> field_pointers_{};
  std::array<ArrowArray*, 4> column_pointers_{};

 public:
  ArrowSchema schema = schema_of("+s");
  ArrowArray array = {.length = 4, .n_buffers = 1, .buffers = &no_validity_, .release = forget};
};

/// A column that Spotweld hands out.
struct Exported {
  Exported() = default;
  explicit Exported(const Value& value, const ArrowSchema* wanted = nullptr) {
    to_arrow(value, &schema, &array, wanted);
  }
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;
  ~Exported() {
    if (schema.release != nullptr) schema.release(&schema);
    if (array.release != nullptr) array.release(&array);
  }

  template <class T>
  [[nodiscard]] std::vector<T> numbers() const {
    std::vector<T> all(array.length);
    std::memcpy(all.data(), static_cast<const T*>(array.buffers[1]) + array.offset, all.size() * sizeof(T));
    return all;
  }

  ArrowSchema schema{};
  ArrowArray array{};
};

SPOTWELD_ON_EVERY_BACKEND(LogicalArrow);

TEST_P(LogicalArrow, ColumnsAreReadAsChronosTypesAndDecimals) {
  Sales sales;
  const AnyLazy table = from_arrow(sales.schema, &sales.array);
  const Array<sys_days> day(table.field("day"));
  const Array<Micros> time(table.field("time"));
  const Array<std::optional<Decimal>> price(table.field("price"));
  EXPECT_THAT(run(day), ElementsAre(kLeapDay - days(1), kLeapDay, kLeapDay, sys_days(days(-1))));
  EXPECT_THAT(run(time > kLeapDay), ElementsAre(false, false, true, false));
  EXPECT_EQ(run(sum(price)), Decimal(999'999'999'999'999 - 75, 38, 2));
  EXPECT_EQ(run(sum(Array<Decimal>(table.field("debt")))), Decimal(2 * kHuge + 4, 38, 4));
  EXPECT_EQ(run(dictionary(day, price, Combiner::add)).find(kLeapDay),
            Decimal(999'999'999'999'999 - 225, 38, 2));
}

TEST_P(LogicalArrow, ColumnsGoBackAsTheyCame) {
  Sales sales;
  const Value kept = run(
      filter(from_arrow(sales.schema, &sales.array), [](auto row) { return row.field("day") == kLeapDay; }));
  const Exported day(kept.column("day"));
  EXPECT_STREQ(day.schema.format, "tdD");
  EXPECT_THAT(day.numbers<int>(), ElementsAre(kLeapDayNumber, kLeapDayNumber));
  const Exported time(kept.column("time"));
  EXPECT_STREQ(time.schema.format, "tsu:UTC");
  EXPECT_THAT(time.numbers<int64_t>(), ElementsAre(kLeapDayMicros, kLeapDayMicros + 1));
  const Exported price(kept.column("price"));
  EXPECT_STREQ(price.schema.format, "d:15,2");
  EXPECT_THAT(price.numbers<Units>(), ElementsAre(-225, 999'999'999'999'999));
  const Exported debt(kept.column("debt"));
  EXPECT_STREQ(debt.schema.format, "d:38,4");
  EXPECT_THAT(debt.numbers<Units>(), ElementsAre(kHuge, -1));
}

TEST(LogicalExport, ConvertsByValueOrRefuses) {
  const Value stamps = evaluate(array<sys_days>({kLeapDay})).value();
  const Exported plain(stamps);
  EXPECT_STREQ(plain.schema.format, "tdD");
  EXPECT_THAT(plain.numbers<int>(), ElementsAre(kLeapDayNumber));
  const ArrowSchema micros = schema_of("tsu:");
  EXPECT_THAT(Exported(stamps, &micros).numbers<int64_t>(), ElementsAre(kLeapDayMicros));
  const Exported spans(evaluate(array<hours>({2h})).value());
  EXPECT_STREQ(spans.schema.format, "tDs");
  EXPECT_THAT(spans.numbers<int64_t>(), ElementsAre(7200));

  const ArrowSchema cents = schema_of("d:10,2");
  EXPECT_THAT(Exported(evaluate(array<int>({-7})).value(), &cents).numbers<Units>(), ElementsAre(-700));
  EXPECT_THAT([&] { Exported(evaluate(array<Decimal>({Decimal("0.005")})).value(), &cents); },
              fails_with(ErrorCode::overflow, "no equal in decimal[10, 2]"));
}

TEST(LogicalBatch, RunsOnRowsAndAsAnAggregate) {
  const Sales sales;
  const auto day = parameter<Vec<year_month_day>>("day");
  const auto since = parameter<year_month_day>("since");
  const Array<std::optional<Decimal>> price(parameter("price", parse_type("vec[decimal[15, 2]?]")));
  const auto doubled = if_else(day >= since, coalesce(price, 0) * 2, 0);
  const BatchOptions options = {.constants = {{"since", Value::parse("2024-02-29", Type::date())}}};

  const BatchProgram rows(compile({day, price, since}, {doubled}), sales.schema, options);
  const std::array<std::uint32_t, 3> selection = {3, 1, 0};
  Exported selected;
  rows.result_schema(&selected.schema);
  Worker(rows).run({sales.array, selection}, &selected.array);
  EXPECT_STREQ(selected.schema.format, "d:18,2");
  EXPECT_THAT(selected.numbers<Units>(), ElementsAre(0, -450, 0));

  const BatchProgram total(compile({day, price, since}, {sum(doubled)}), sales.schema, options);
  Worker worker(total);
  AggregateState first(total);
  AggregateState second(total);
  worker.add({sales.array}, first);
  worker.add({sales.array, selection}, second);
  worker.merge(first, second);
  Exported summed;
  total.result_schema(&summed.schema);
  worker.finish(first, &summed.array);
  EXPECT_STREQ(summed.schema.format, "d:38,2");
  EXPECT_THAT(summed.numbers<Units>(), ElementsAre(2 * (999'999'999'999'999 - 450)));
}

TEST(LogicalBatch, TakesAConstantInAnotherUnit) {
  const Sales sales;
  const Program program =
      compile(R"(|time: vec[timestamp[us, "UTC"]], step: duration[us]| map(time, |t| t + step))");
  const BatchProgram later(program, sales.schema, {.constants = {{"step", Codec<seconds>::encode(2s)}}});
  Exported result;
  later.result_schema(&result.schema);
  Worker(later).run({sales.array}, &result.array);
  EXPECT_STREQ(result.schema.format, "tsu:UTC");
  EXPECT_THAT(result.numbers<int64_t>(), ElementsAre(kLeapDayMicros + 1'999'999, kLeapDayMicros + 2'000'000,
                                                     kLeapDayMicros + 2'000'001, 1'999'999));
}

using Node = std::unique_ptr<spotweld_node, decltype(&spotweld_node_free)>;

/// What a function of the C interface gives through its last parameter.
template <class Function, class... Arguments>
Node made(Function function, Arguments... arguments) {
  spotweld_node* node = nullptr;
  EXPECT_EQ(function(arguments..., &node), SPOTWELD_OK) << spotweld_error_message();
  return {node, spotweld_node_free};
}

TEST(LogicalInC, ScalarsAreMadeFromTheirStoredIntegers) {
  Sales sales;
  const Units bonus = kHuge + 1;
  const Node table = made(spotweld_from_arrow, &sales.schema, &sales.array, nullptr);
  const std::array nodes = {
      made(spotweld_field, table.get(), "day"), made(spotweld_field, table.get(), "debt"),
      made(spotweld_scalar, "date", &kLeapDayNumber), made(spotweld_scalar, "decimal[38, 4]?", &bonus)};
  const std::array arguments = {nodes[0].get(), nodes[1].get(), nodes[2].get(), nodes[3].get()};
  const Node total = made(spotweld_apply,
                          "|day: vec[date], debt: vec[decimal[38, 4]], since: date, bonus: decimal[38, 4]?| "
                          "sum(map(filter(zip(day, debt), |r| r.$0 >= since), |r| r.$1 + bonus))",
                          arguments.data(), arguments.size());
  spotweld_context* context = nullptr;
  ASSERT_EQ(spotweld_context_new(nullptr, &context), SPOTWELD_OK);
  const Node result = made(spotweld_evaluate, context, total.get(), nullptr);
  spotweld_context_free(context);
  Exported column;
  ASSERT_EQ(spotweld_to_arrow(result.get(), nullptr, &column.schema, &column.array), SPOTWELD_OK);
  EXPECT_STREQ(column.schema.format, "d:38,4");
  EXPECT_THAT(column.numbers<Units>(), ElementsAre(3 * kHuge + 1));

  const ArrowSchema narrow = schema_of("d:10,4");
  Exported refused;
  EXPECT_EQ(spotweld_to_arrow(result.get(), &narrow, &refused.schema, &refused.array), SPOTWELD_OVERFLOW);
  const int64_t too_long = 1000;
  spotweld_node* none = nullptr;
  EXPECT_EQ(spotweld_scalar("decimal[3, 2]", &too_long, &none), SPOTWELD_INVALID_VALUE);
  EXPECT_THAT(spotweld_error_message(), ::testing::HasSubstr("'10.00' is no value of decimal[3, 2]"));
}

}  // namespace
}  // namespace spotweld::testing
