#include <gtest/gtest.h>

#include <spotweld/error.h>

namespace spotweld {
namespace {

TEST(Error, NamesTheOperationBeforeTheMessage) {
  const Error error(ErrorCode::out_of_range, "gather", "index 9 is outside 0..2", 4);
  EXPECT_STREQ(error.what(), "gather: index 9 is outside 0..2");
  EXPECT_EQ(error.operation(), "gather");
  EXPECT_EQ(error.position(), 4);
}

}  // namespace
}  // namespace spotweld
