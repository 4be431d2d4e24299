#pragma once

#include <string>

namespace spotweld::compiler::cpu {

/// The machine for which code is made.
struct Target {
  std::string cpu;          ///< LLVM's name for it.
  std::string features;     ///< What it has beyond that, in LLVM's notation.
  int register_bits = 128;  ///< 512 stands for AVX-512, 256 for AVX2 with FMA, and 128 for SSE4.2.
  int lanes = 4;            ///< As many as a vector has 32-bit values, so 64-bit ones take two registers.

  [[nodiscard]] bool has_fma() const { return register_bits >= 256; }
  /// Whether its gather instruction beats loading lane by lane. AMD's is microcode, which pays only with
  /// AVX-512.
  [[nodiscard]] bool has_fast_gathers() const {
    return register_bits == 512 || (register_bits == 256 && !cpu.starts_with("znver"));
  }
};

/// This machine, at the widest vectors that it has, or at `vector_bits` if that is not 0. A narrower width
/// leaves the wider instructions unused. A wider one runs the lanes of that width in several registers.
Target host_target(int vector_bits);

}  // namespace spotweld::compiler::cpu
