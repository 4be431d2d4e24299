#pragma once

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Builds only what is read. An unread builder leaves its loop, and an unread field of what a builder takes
/// becomes `{}`, which is never stored.
///
///   result(for(xs, {A, B}, f and g)).$0          =>  {result(for(xs, A, f)), {}}.$0
///   lookup(map(xs, |x| {f(x), g(x)}), k).$1      =>  lookup(map(xs, |x| {{}, g(x)}), k).$1
///
/// It is `dead-code` that then drops the work, and keeps the checks. A custom combiner keeps all its fields,
/// and so does a vecmerger.
[[nodiscard]] ir::Expr remove_unused_fields(const ir::Expr& program);

}  // namespace spotweld::compiler
