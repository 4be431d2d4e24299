#pragma once

#include "compiler/machine.h"
#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Leaves the core language, which is all that the passes, the plan and the kernels know. Values are stored
/// as before, so neither arguments nor results need converting.
///
///   str  =>  vec[u8]        T?  =>  {T, bool}        simd[S]  =>  {S, S, S, S}        {a: T}  =>  {T}
///   date  =>  i32           decimal[38, 2]  =>  {u64, i64}, and so on for each logical type
///   merger[decimal[15, 2], +]  =>  a merger of its accumulator, whose result is then finished
///   groupmerger[K, V]  =>  appender[{K, V}], whose result is then grouped
[[nodiscard]] ir::Lambda erase_labels(const ir::Lambda& program, Machine machine);

}  // namespace spotweld::compiler
