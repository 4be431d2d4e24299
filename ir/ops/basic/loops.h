#pragma once

// The plain loops and checks from which the other operations are made.
//
// An operation that text can call names what it reads twice, with `let` or `Names`. Any other may simply
// share the node, since a lazy graph gets its `let`s when it becomes a program.

#include "ir/core/build.h"
#include "ir/core/typing.h"

namespace spotweld::ir::ops {

Expr map(const Expr& vector, const UnaryFunction& function);
/// Like `map`, but `function` takes the index and then the element.
Expr map_with_index(const Expr& vector, const BinaryFunction& function);
/// `count` groups, each in arrival order. `keyed` makes {group, flat value} of each index and element.
Expr partition(const Expr& vector, const BinaryFunction& keyed, const Expr& count);
Expr flatten(const Expr& vectors);

/// Merges every element into `builder`.
Expr merge_all(const Expr& vector, const Expr& builder);
/// The same, and takes the result.
Expr collect(const Expr& vector, const Expr& builder);
/// For how many elements `holds` gives true.
Expr count_if(const Expr& vector, const UnaryFunction& holds);
/// A dictionary from each distinct element of `keys`, as first seen, to an empty struct.
Expr key_set(const Expr& keys);

/// A binary search. `holds` must be true of the integers from `low` up to some point, and false from there up
/// to `high`. Gives that point, which whatever `holds` says lies from `low` to `high`.
Expr first_failing(const Expr& low, const Expr& high, const UnaryFunction& holds);

/// What `fill` makes of `builder`, as a loop of one round. Outside any loop, each merge would otherwise be a
/// step of its own.
Expr in_one_task(const Expr& builder, const UnaryFunction& fill);

/// Throws a type error about `operation` and `role` unless `type` is an integer type.
void expect_integer(std::string_view operation, std::string_view role, const Type& type);

/// A vector of integers as it is if they are i32 or i64, and otherwise as i64.
Expr as_positions(std::string_view operation, std::string_view role, const Expr& vector);

/// Gives `value`, and makes sure that the checks in `validation` run.
Expr validated(const Expr& validation, const Expr& value);

/// Whether `0 <= index < limit`, for an `index` of any integer type and an i64 `limit` that is not negative.
Expr is_within(const Expr& index, const Expr& limit);

/// Reads `number` twice.
Expr is_nan(const Expr& number);

}  // namespace spotweld::ir::ops
