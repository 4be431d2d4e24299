#pragma once

// Signatures with what made them, in an .npz file. docs/formats.md has the members.

#include <array>
#include <cstdint>
#include <filesystem>

#include <spotweld/formats.h>

namespace spotweld::io {

/// The scheme, the seed, and the shingles' version, unit and size. Each is -1 if it is not known.
using OriginNumbers = std::array<std::int64_t, 5>;

struct SignatureFile {
  DenseArray words;
  OriginNumbers origin;
};

/// Also reads a bare .npy file, whose origin is not known.
[[nodiscard]] SignatureFile read_signature_file(const std::filesystem::path& path);
void write_signature_file(const std::filesystem::path& path, const SignatureFile& file);

}  // namespace spotweld::io
