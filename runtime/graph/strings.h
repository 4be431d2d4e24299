#pragma once

// Between the host's strings and vectors of them.

#include <string>
#include <vector>

#include "ir/data/value.h"

namespace spotweld::runtime {

ir::Vector string_vector(const std::vector<std::string>& texts);
/// `strings` is packed, and on the host.
std::vector<std::string> strings_in(const ir::Chunk& strings);

}  // namespace spotweld::runtime
