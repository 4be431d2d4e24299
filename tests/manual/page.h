#pragma once

// The manual's C and C++ runs in these tests, each block with the values that it takes for granted.

#include <filesystem>

#include "tests/support/contexts.h"
#include "tests/support/files.h"

namespace spotweld::testing {

namespace sw = spotweld;

/// A test that runs in an empty folder of its own.
class Page : public ::testing::Test {
 protected:
  Page() { std::filesystem::current_path(folder_.path()); }
  ~Page() override { std::filesystem::current_path(before_); }

  const std::filesystem::path before_ = std::filesystem::current_path();
  const TemporaryFolder folder_;
};

}  // namespace spotweld::testing
