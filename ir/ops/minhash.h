#pragma once

// Ioffe's consistent weighted sampling. docs/operations.md gives the formula.

#include <cstdint>
#include <span>

#include "ir/build.h"

namespace spotweld::ir::ops {

/// The random variables that each column has for each sample.
enum MinHashVariable : std::uint8_t { kR, kLnC, kBeta, kMinHashVariableCount };

/// Fills `table`, which is laid out as [column][variable][sample], with what datasketch draws for `seed`.
void draw_minhash_variables(std::int64_t dim, std::int64_t samples, std::uint32_t seed,
                            std::span<float> table);

/// The signatures of a matrix's rows, as {vec[u64], rows, samples}. Each word has the winning column in its
/// low half and `t` in its high half. `table` is a vec[f32] of the variables.
Expr weighted_minhash(const Expr& matrix, const Expr& table, const Expr& dim, const Expr& samples);

}  // namespace spotweld::ir::ops
