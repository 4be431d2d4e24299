#include <cstdlib>
#include <limits>
#include <optional>
#include <string>

#include <spotweld/settings.h>

#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Optional;

TEST(Settings, ChangeOnlyWhatTheyName) {
  const Options options = with_settings({{"weld.threads", "3"},
                                         {"weld.memory.limit", "1000"},
                                         {"weld.optimization.passes", "cse, loop-fusion"}},
                                        {.threads = 1, .dump_folder = "dumps", .vector_bits = 128});
  EXPECT_EQ(options.threads, 3);
  EXPECT_EQ(options.memory_limit, 1000);
  EXPECT_THAT(options.passes, Optional(ElementsAre("cse", "loop-fusion")));
  EXPECT_EQ(options.dump_folder, "dumps");
  EXPECT_EQ(options.vector_bits, 128);
  EXPECT_THAT(with_settings({{"weld.optimization.passes", ""}}).passes, Optional(IsEmpty()));
}

TEST(Settings, AMemoryLimitIsExactOrHasAUnit) {
  const auto limit = [](const char* text) {
    return with_settings({{"weld.memory.limit", text}}).memory_limit;
  };
  EXPECT_EQ(limit("9223372036854775807"), std::numeric_limits<std::int64_t>::max());
  EXPECT_EQ(limit("4GB"), 4'000'000'000);
  EXPECT_EQ(limit("1.5 KiB"), 1536);
}

TEST(Settings, TheDumpFolderIsUsedOnlyWhileCodeIsDumped) {
  const Settings::value_type on = {"weld.compile.dumpCode", "true"};
  const Settings::value_type off = {"weld.compile.dumpCode", "false"};
  const Settings::value_type folder = {"weld.compile.dumpCodeDir", "new"};
  const Options dumping = {.dump_folder = "old"};
  EXPECT_EQ(with_settings({on}).dump_folder, ".");
  EXPECT_EQ(with_settings({folder}).dump_folder, "");
  EXPECT_EQ(with_settings({on, folder}).dump_folder, "new");
  EXPECT_EQ(with_settings({on}, dumping).dump_folder, "old");
  EXPECT_EQ(with_settings({folder}, dumping).dump_folder, "new");
  EXPECT_EQ(with_settings({off, folder}, dumping).dump_folder, "");
}

TEST(Settings, ChooseTheDeviceAndItsGpus) {
  const Options options = with_settings({{"spotweld.device", "auto"}, {"spotweld.gpu.memory.limit", "2KiB"}});
  EXPECT_EQ(options.device, Device::automatic);
  EXPECT_EQ(options.gpu.memory_limit, 2048);
  EXPECT_EQ(options.memory_limit, 0);
  EXPECT_EQ(with_settings({{"spotweld.device", "cuda"}}).device, Device::cuda);
  const auto mask = [](const char* text) {
    return with_settings({{"spotweld.gpu.devices", text}}).gpu.devices;
  };
  EXPECT_EQ(mask("10"), 10);
  EXPECT_EQ(mask("0b10"), 2);
  EXPECT_EQ(mask("0x8000000000000010"), 0x8000000000000010);
  EXPECT_EQ(mask("all"), kAllGpus);
}

TEST(Settings, WeldsOtherKeysDoNothing) {
  const Options options = with_settings({{"weld.llvm.optimization.level", "3"},
                                         {"weld.compile.multithreadSupport", "false"},
                                         {"weld.compile.dumpCodeFormats", "llvm"},
                                         {"weld.optimization.applyExperimentalTransforms", "true"}});
  EXPECT_EQ(options.threads, 0);
  EXPECT_EQ(options.passes, std::nullopt);
  EXPECT_EQ(options.dump_folder, "");
}

TEST(Settings, AnUnknownKeyOrABadValueIsNamed) {
  const auto expect_refused = [](const char* key, const char* text, const std::string& message) {
    const auto apply = [&] { return with_settings({{key, text}}); };
    EXPECT_THAT(apply, fails_with(ErrorCode::invalid_value, message));
  };
  expect_refused("weld.thread", "1", "there is no key 'weld.thread'");
  for (const char* text : {"", "-1", "2x", "1.5", "99999999999"})
    expect_refused("weld.threads", text, "weld.threads: expected a whole number");
  for (const char* text : {"", "-1", "0.5", "4XB", "nan", "9223372036854775808"})
    expect_refused("weld.memory.limit", text, "weld.memory.limit: expected a size");
  expect_refused("weld.optimization.passes", "cse,magic", "there is no pass 'magic'");
  expect_refused("weld.compile.dumpCode", "yes",
                 "weld.compile.dumpCode: expected true or false, but got 'yes'");
  expect_refused("weld.compile.dumpCodeDir", "", "expected a folder");
  expect_refused("spotweld.device", "gpu", "expected cpu, cuda, auto or interpreter, but got 'gpu'");
  for (const char* text : {"", "0", "-1", "0,1", "0b2", "0x", "0x10000000000000000"})
    expect_refused("spotweld.gpu.devices", text, "spotweld.gpu.devices: expected a mask");
}

class ThreadsVariable : public ::testing::Test {
 protected:
  static constexpr const char* kName = "WELD_NUM_THREADS";

  void SetUp() override {
    if (const char* value = std::getenv(kName)) before_ = value;
  }

  void TearDown() override { EXPECT_EQ(before_ ? setenv(kName, before_->c_str(), 1) : unsetenv(kName), 0); }

  static int threads_with(const char* variable, int option) {
    setenv(kName, variable, 1);
    return runtime::Engine({.threads = option}).options().threads;
  }

 private:
  std::optional<std::string> before_;
};

TEST_F(ThreadsVariable, AppliesWhenNoCountIsGiven) {
  EXPECT_EQ(threads_with("1", 0), 1);
  EXPECT_EQ(threads_with("1", 2), 2);
  EXPECT_EQ(threads_with("", 0), 0);
}

TEST_F(ThreadsVariable, IsNamedIfItIsBad) {
  for (const char* text : {"many", "-2", "1000000"}) {
    EXPECT_THAT([&] { threads_with(text, 0); },
                fails_with(ErrorCode::invalid_value, "WELD_NUM_THREADS: expected a whole number from 0 to"));
  }
}

}  // namespace
}  // namespace spotweld::testing
