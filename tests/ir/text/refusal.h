#pragma once

#include <string>

#include "tests/support/programs.h"

namespace spotweld::testing {

/// Expects `text` not to parse, with an error that holds `message`.
inline void expect_refused(const std::string& text, const std::string& message) {
  EXPECT_THAT([&] { ir::parse(text); }, fails_with(ErrorCode::invalid_program, message)) << text;
}

}  // namespace spotweld::testing
