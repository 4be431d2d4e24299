#pragma once

#include <string>

#include "ir/core/build.h"

namespace spotweld::ir::ops {

/// The origin of positions whose -1 means "absent", and so must never count from the end.
inline constexpr const char* kPositionsOrigin = "reindex";

/// An index of `keys`, which are integers or strings: a dictionary that has each at its position. A repeated
/// or null key is an error of `operation`, which calls it a `noun`. An index is given back as it is.
Expr make_index(const Expr& keys, const std::string& operation, const std::string& noun);

/// Throws a type error about `operation` and `noun` unless an `id` can be sought among such a `key`.
void expect_id(const std::string& operation, const std::string& noun, const Type& id, const Type& key);

/// The position of one `id` in an index, or -1 if it is absent or null. An integer of another type compares
/// by value.
Expr position_of(const Expr& index, const Expr& id);

/// Gives `value`, or unless `condition` holds fails with a message in which "{id}" stands for `id`. There
/// may be up to three other `details`.
Expr check_id(const Expr& condition, const Expr& value, Failure failure, const Expr& id, Exprs details = {});

/// The position of each of `ids` among `keys`, a vector or an index. An absent or null id gives -1, or if
/// `requires_all`, an error.
Expr reindex(const Expr& keys, const Expr& ids, bool requires_all);

}  // namespace spotweld::ir::ops
