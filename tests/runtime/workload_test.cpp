#include "runtime/pipeline/workload.h"

#include <gmock/gmock.h>

namespace spotweld::runtime {
namespace {

using ::testing::ElementsAre;

ir::Vector rows_between(std::vector<std::int64_t> offsets) {
  const std::int64_t rows = std::ssize(offsets) - 1;
  const ir::Chunk elements{ir::Form::structs, offsets.back()};
  return ir::Vector(
      ir::Chunk{ir::Form::vectors, rows, ir::own_column(ScalarKind::i64, std::move(offsets)), {elements}});
}

TEST(Workload, SplitsPlainRowsEvenlyOnWholeGroups) {
  EXPECT_THAT(Workload({}, 1000, false).split(300, 99), ElementsAre(0, 320, 640, 1000));
  EXPECT_THAT(Workload({}, 1000, false).split(1, 2), ElementsAre(0, 448, 1000));
  EXPECT_THAT(Workload({}, 0, false).split(1, 0), ElementsAre(0, 0));
}

TEST(Workload, BalancesRowsByTheirElements) {
  const ir::Vector skewed = rows_between({0, 99, 99, 99, 132, 165, 194});
  EXPECT_THAT(Workload({skewed}, 6, true).split(100, 99), ElementsAre(0, 1, 6));
  const ir::Vector chunked = ir::chain(std::array{skewed.slice(0, 4), skewed.slice(4, 2)});
  EXPECT_EQ(Workload({chunked}, 6, true).total(), 200);
}

}  // namespace
}  // namespace spotweld::runtime
