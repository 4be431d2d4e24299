#include <algorithm>
#include <filesystem>
#include <vector>

#include <gtest/gtest.h>

#include "tests/fuzz/targets.h"
#include "tests/support/files.h"

namespace spotweld::testing {
namespace {

namespace fs = std::filesystem;

class Samples : public ::testing::TestWithParam<FuzzTarget> {
 protected:
  static std::vector<fs::path> files() {
    return {fs::directory_iterator(in_checkout("tests/samples/fuzz") / GetParam().name), {}};
  }
  static bool is_bad(const fs::path& file) { return file.filename().string().starts_with("bad-"); }
};

TEST_P(Samples, AreReadOrRefusedAsTheirNamesSay) {
  EXPECT_FALSE(std::ranges::all_of(files(), is_bad));
  for (const fs::path& file : files()) {
    if (is_bad(file)) {
      EXPECT_FALSE(GetParam().accepts(file_contents(file))) << file;
    } else {
      EXPECT_NO_THROW(GetParam().read(file_contents(file))) << file;
    }
  }
}

TEST_P(Samples, CutShortOrWithAWrongByteAreReadOrRefused) {
  constexpr std::size_t kPlaces = 40;
  int refused = 0;
  for (const fs::path& file : files()) {
    const std::string whole = file_contents(file);
    for (std::size_t place = 0; place < whole.size(); place += 1 + whole.size() / kPlaces) {
      std::string changed = whole;
      changed[place] = static_cast<char>(~whole[place]);
      for (const std::string& damaged : {whole.substr(0, place), changed})
        EXPECT_NO_THROW(refused += GetParam().accepts(damaged) ? 0 : 1) << file << " at byte " << place;
    }
  }
  EXPECT_GT(refused, 0);
}

INSTANTIATE_TEST_SUITE_P(Of, Samples, ::testing::ValuesIn(fuzz_targets().begin(), fuzz_targets().end()),
                         [](const auto& info) { return std::string(info.param.name); });

}  // namespace
}  // namespace spotweld::testing
