#pragma once

#include <stdexcept>

namespace spotweld::cli {

/// A bad command or program, which gives exit status 2. Every other exception gives 1.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace spotweld::cli
