#pragma once

// Each parser as a function of bytes, for libFuzzer and for the tests that replay its samples.

#include <span>
#include <string_view>

namespace spotweld::testing {

struct FuzzTarget {
  std::string_view name;  ///< Also that of its folder in tests/samples/fuzz.
  /// Parses the bytes, and reads all that they gave. Throws an `Error` if they are refused, and a
  /// `std::logic_error` if they gave what they must not.
  void (*read)(std::string_view bytes);

  /// Whether `read` accepts the bytes. It throws only for a fault of ours.
  bool accepts(std::string_view bytes) const;
};

std::span<const FuzzTarget> fuzz_targets();

}  // namespace spotweld::testing
