#pragma once

// What the examples share. Each computes something twice, lazily and in plain C++, and fails if the two
// differ.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <exception>
#include <iostream>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace example {

/// Numbers that are the same on every run.
class Random {
 public:
  double real(double low, double high) { return std::uniform_real_distribution(low, high)(engine_); }
  /// Both ends are included.
  std::int64_t integer(std::int64_t low, std::int64_t high) {
    return std::uniform_int_distribution(low, high)(engine_);
  }
  template <class Choices>
  const auto& pick(const Choices& choices) {
    return choices[integer(0, std::ssize(choices) - 1)];
  }

 private:
  std::mt19937_64 engine_;
};

inline void expect(bool agrees, const std::string& what) {
  if (!agrees) throw std::runtime_error("Spotweld and plain C++ disagree on " + what);
}

/// Sums are grouped differently, and maths libraries differ in the last place.
inline void expect_close(double found, double expected, const std::string& what) {
  expect(std::abs(found - expected) <= 1e-9 * std::max(1.0, std::abs(expected)), what);
}

/// Calls `body` with the size on the command line, or with `size` if there is none. Gives the exit status.
inline int run(int argc, char** argv, std::int64_t size, void (*body)(std::int64_t)) try {
  if (argc > 1) {
    const std::string_view text = argv[1];
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
    if (argc > 2 || error != std::errc() || *end != '\0' || size < 1) {
      std::cerr << "usage: " << argv[0] << " [SIZE]\n";
      return 2;
    }
  }
  body(size);
  std::cout << "This agrees with plain C++.\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

}  // namespace example
