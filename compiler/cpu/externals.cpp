#include "compiler/cpu/externals.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include <fmt/format.h>

// SLEEF's header declares only what the compiler's own flags could call, and here only addresses are needed.
// clang-format off
#define SPOTWELD_WIDTHS(X, name)                                            \
  X(Sleef_cinz_##name##f4_u10sse4)     X(Sleef_cinz_##name##d2_u10sse4)     \
  X(Sleef_finz_##name##f8_u10avx2)     X(Sleef_finz_##name##d4_u10avx2)     \
  X(Sleef_finz_##name##f16_u10avx512f) X(Sleef_finz_##name##d8_u10avx512f)
#define SPOTWELD_FUNCTIONS(X)                                                                             \
  SPOTWELD_WIDTHS(X, exp)  SPOTWELD_WIDTHS(X, expm1) SPOTWELD_WIDTHS(X, log)                              \
  SPOTWELD_WIDTHS(X, log2) SPOTWELD_WIDTHS(X, log10) SPOTWELD_WIDTHS(X, sin)  SPOTWELD_WIDTHS(X, cos)     \
  SPOTWELD_WIDTHS(X, tan)  SPOTWELD_WIDTHS(X, asin)  SPOTWELD_WIDTHS(X, acos) SPOTWELD_WIDTHS(X, atan)    \
  SPOTWELD_WIDTHS(X, sinh) SPOTWELD_WIDTHS(X, cosh)  SPOTWELD_WIDTHS(X, erf)
#define SPOTWELD_DECLARE(symbol) extern "C" void symbol();
#define SPOTWELD_LIST(symbol) {#symbol, symbol},
// clang-format on

SPOTWELD_FUNCTIONS(SPOTWELD_DECLARE)

namespace spotweld::compiler::cpu {
namespace {

template <class Function>
External external(const char* name, Function* function) {
  return {name, reinterpret_cast<void (*)()>(function)};
}

std::uint64_t division_multiplier(std::uint64_t divisor, std::uint64_t bits) {
  __extension__ using Wide = unsigned __int128;
  if (divisor == 0) return 0;
  const Wide excess = (Wide{1} << std::bit_width(divisor - 1)) - divisor;
  return static_cast<std::uint64_t>((excess << bits) / divisor) + 1;
}

}  // namespace

std::span<const External> externals() {
  static const auto kExternals = std::to_array<External>(
      {external<double(double, double)>("fmod", std::fmod), external<float(float, float)>("fmodf", ::fmodf),
       external("memcpy", std::memcpy), external("memset", std::memset), external("bcmp", std::memcmp),
       external(kDivisionMultiplier, division_multiplier), SPOTWELD_FUNCTIONS(SPOTWELD_LIST)});
  return kExternals;
}

std::string vector_function(std::string_view function, ScalarKind kind, int register_bits) {
  const char* instructions = register_bits == 512 ? "avx512f" : register_bits == 256 ? "avx2" : "sse4";
  return fmt::format("Sleef_{}_{}{}{}_u10{}", register_bits == 128 ? "cinz" : "finz", function,
                     kind == ScalarKind::f32 ? 'f' : 'd', register_bits / 8 / size_of(kind), instructions);
}

}  // namespace spotweld::compiler::cpu
