// Rows that hold much of their loop's work, and so are split.

#include <algorithm>
#include <numeric>

#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

using Numbers = std::vector<std::int64_t>;

/// Rows of these lengths, of the numbers from 0 on.
ir::Value rows_of(const Numbers& lengths) {
  Numbers offsets(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), offsets.begin() + 1);
  Numbers numbers(offsets.back());
  std::iota(numbers.begin(), numbers.end(), 0);
  const ir::Chunk elements = ir::Chunk::of(ir::own_column(ScalarKind::i64, numbers), std::ssize(numbers));
  return ir::Vector(ir::Chunk{
      ir::Form::vectors, std::ssize(lengths), ir::own_column(ScalarKind::i64, offsets), {elements}});
}

TEST(HugeRows, GiveWhatTheInterpreterDoes) {
  runtime::Engine interpreter({.device = Device::interpreter});
  runtime::Engine shuffled({}, shuffling_executor(3));
  for (const std::string body : {
           "map(rows, |r| {sum(r), len(r) > 2L})",
           "map(rows, |r| filter(r, |x| x % 7L == 0L))",
           "map(rows, |r| sort(r, |a, b| i32(a % 5L > b % 5L)))",
           "map(filter(rows, |r| sum(r) % 2L == 0L), |r| {len(r), map(r, |x| -x)})",
           "flatten(map(rows, |r| map(r, |x| x * len(rows) - len(r))))",
           "result(for(zip(rows, rangeiter(9L, 9L - 2L * len(rows), -2L)), {merger[i64, max], "
           "appender[i64]}, |b, i, x| "
           "{for(x.$0, b.$0, |c, j, y| merge(c, y % 91L * x.$1)), merge(merge(b.$1, i), x.$1)}))",
           "result(for(rows, merger[i64, associative(-1L, |a: i64, b: i64| if(b < 0L, a, b))], |b, i, r| "
           "for(r, b, |c, j, y| merge(c, y))))",
           "map(rows, |r| sum(map(r, |x| 1000L / (x - 150L))))",
       }) {
    const ir::Lambda program = ir::parse("|rows: vec[vec[i64]]| " + body);
    for (const Numbers& lengths : {Numbers{200}, Numbers{0, 3, 0, 300, 0, 0, 2}, Numbers{100, 101, 1, 99}}) {
      EXPECT_EQ(outcome(shuffled, program, {rows_of(lengths)}),
                outcome(interpreter, program, {rows_of(lengths)}))
          << body;
    }
  }
}

class WidestRun : public runtime::Executor {
 public:
  explicit WidestRun(std::size_t& tasks) : tasks_(tasks) {}

  [[nodiscard]] int threads() const override { return 2; }
  void run(std::size_t count, const std::function<void(std::size_t)>& task) override {
    tasks_ = std::max(tasks_, count);
    for (std::size_t i = 0; i < count; ++i) task(i);
  }

 private:
  std::size_t& tasks_;
};

TEST(HugeRows, AreSharedOutAmongManyTasks) {
  std::size_t tasks = 0;
  runtime::Engine engine({}, std::make_unique<WidestRun>(tasks));
  const ir::Lambda program = ir::parse("|rows: vec[vec[i64]]| map(rows, |r| sum(r))");
  EXPECT_EQ(outcome(engine, program, {rows_of({2, 2'000'000, 0})}), "[1, 2000003000000, 0]");
  EXPECT_GE(tasks, 32U);
}

TEST(HugeRows, RunSideBySideIfEachIsOneIterate) {
  runtime::Engine engine({.threads = 2});
  const ir::Lambda program = ir::parse(R"(|rows: vec[vec[i64]]|
      map(rows, |r| iterate({0L, 0L}, |s| {{s.$0 + 1L, lookup(r, s.$0)}, s.$0 + 1L < len(r)}).$1))");
  EXPECT_EQ(outcome(engine, program, {rows_of({2'000'000, 2'000'000})}), "[1999999, 3999999]");
  EXPECT_EQ(engine.statistics().programs_planned, 1);
}

}  // namespace
}  // namespace spotweld::testing
