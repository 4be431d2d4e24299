#pragma once

// The everyday operations on vectors.
//
// An operation that text can call names what it reads twice, with `let` or `Names`. Any other may simply
// share the node, since a lazy graph gets its `let`s when it becomes a program.

#include "ir/build.h"
#include "ir/typing.h"

namespace spotweld::ir::ops {

Expr map(const Expr& vector, const UnaryFunction& function);
/// Like `map`, but `function` takes the index and then the element.
Expr map_with_index(const Expr& vector, const BinaryFunction& function);
Expr filter(const Expr& vector, const UnaryFunction& keep);
Expr flatten(const Expr& vectors);
/// The elements of `vector` at `indices`, which are integers of any type.
Expr gather(const Expr& vector, const Expr& indices);

/// Merges every element into `builder`.
Expr merge_all(const Expr& vector, const Expr& builder);
/// The same, and takes the result.
Expr collect(const Expr& vector, const Expr& builder);
Expr reduce(const Expr& vector, BinaryOp op);
/// The inclusive scan.
Expr scan(const Expr& vector, BinaryOp op);

/// A stable sort by a scalar key, ascending, with NaNs last.
Expr sort_by(const Expr& vector, const UnaryFunction& key);

/// Throws a type error about `operation` and `role` unless `type` is an integer type.
void expect_integer(std::string_view operation, std::string_view role, const Type& type);

/// A vector of integers as it is if they are i32 or i64, and otherwise as i64.
Expr as_positions(std::string_view operation, std::string_view role, const Expr& vector);

/// Gives `value`, and makes sure that the checks in `validation` run.
Expr validated(const Expr& validation, const Expr& value);

/// Whether `0 <= index < limit`, for an `index` of any integer type and an i64 `limit` that is not negative.
Expr is_within(const Expr& index, const Expr& limit);

}  // namespace spotweld::ir::ops
