#pragma once

#include <spotweld/options.h>

namespace spotweld::runtime {

/// `options`, with what they leave open taken from the environment. Nothing else in the library reads that.
[[nodiscard]] Options with_environment(Options options);

}  // namespace spotweld::runtime
