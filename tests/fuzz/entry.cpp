// What libFuzzer calls. SPOTWELD_FUZZ_TARGET names the parser.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "tests/fuzz/targets.h"

namespace {

using spotweld::testing::FuzzTarget;

FuzzTarget chosen_target() {
  const char* name = std::getenv("SPOTWELD_FUZZ_TARGET");
  const std::span<const FuzzTarget> targets = spotweld::testing::fuzz_targets();
  const auto found = std::ranges::find(targets, name == nullptr ? "" : name, &FuzzTarget::name);
  if (found == targets.end()) throw std::invalid_argument("SPOTWELD_FUZZ_TARGET names no target");
  return *found;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const FuzzTarget target = chosen_target();
  target.accepts({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
