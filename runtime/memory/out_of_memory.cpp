#include "runtime/memory/out_of_memory.h"

#include <fmt/format.h>

namespace spotweld::runtime {

std::string in_units(std::int64_t bytes) {
  if (bytes < 1000) return fmt::format("{} byte{}", bytes, bytes == 1 ? "" : "s");
  auto count = static_cast<double>(bytes) / 1000;
  const char* prefix = "kMGTPE";
  while (count >= 1000) {
    count /= 1000;
    ++prefix;
  }
  return fmt::format("{:.4g} {}B", count, *prefix);
}

}  // namespace spotweld::runtime
