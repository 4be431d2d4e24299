#pragma once

// The functions that generated code may call by name. It can reach no others.

#include <span>
#include <string>
#include <string_view>

#include <spotweld/scalar_kind.h>

namespace spotweld::compiler::cpu {

struct External {
  const char* name;
  void (*address)();
};

std::span<const External> externals();

/// (divisor, bits) -> floor(2^bits * (2^ceil(log2(divisor)) - divisor) / divisor) + 1, all as u64.
inline constexpr const char* kDivisionMultiplier = "division_multiplier";

/// The name of SLEEF's `function` on one register of `kind`. It is within 1 ulp, and a lane's result does
/// not depend on the other lanes.
std::string vector_function(std::string_view function, ScalarKind kind, int register_bits);

}  // namespace spotweld::compiler::cpu
