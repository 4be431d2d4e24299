#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "tests/differential/shrink.h"

namespace spotweld::testing {

using Judge = std::function<Verdict(const Trial&)>;

/// A disagreement, shrunk.
struct Finding {
  std::uint64_t seed;
  Trial trial;
  Objection objection;
};

std::string describe(const Finding& finding);

/// Tries seeds one by one, and keeps the count.
class Campaign {
 public:
  explicit Campaign(Judge judge) : judge_(std::move(judge)) {}

  /// Runs the program of `seed` as `setup` says.
  std::optional<Finding> run(std::uint64_t seed, const Setup& setup);

  [[nodiscard]] std::uint64_t succeeded() const { return succeeded_; }
  [[nodiscard]] std::uint64_t failed_alike() const { return failed_alike_; }
  [[nodiscard]] std::string summary() const;

 private:
  Judge judge_;
  std::uint64_t succeeded_ = 0;
  std::uint64_t failed_alike_ = 0;
  std::uint64_t disagreements_ = 0;
};

}  // namespace spotweld::testing
