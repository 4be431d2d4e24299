#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace spotweld::runtime {

/// BLAKE3, so that no one can write a program that finds another's code.
using Digest = std::array<std::uint8_t, 32>;

Digest digest_of(std::initializer_list<std::string_view> parts);

/// The library's version and the linker's id of this very build, which covers the LLVM inside it.
std::string build_identity();

}  // namespace spotweld::runtime
