#pragma once

// Substrait's Rel.

#include "bindings/substrait/scope.h"

namespace spotweld::substrait {

/// The fields that nearly every kind of relation has.
enum RelationTag : Tag { kCommon = 1, kInput = 2, kLeft = 2, kRight = 3, kAdvanced = 10 };

Rows read_relation(const Encoded& relation, Reading& reading);

/// The rows for which an Expression is true.
Rows filtered(const Rows& rows, const Encoded& condition, Reading& reading);

/// `rows`, as the relation's RelCommon has it emit them.
Rows emitted(const Rows& rows, const Message& relation, Tag advanced = kAdvanced);

/// The columns at these positions.
Rows selected(const Encoded& place, const Rows& rows, const std::vector<std::int32_t>& positions);

// In scans.cpp and joins.cpp.
Rows read_scan(const Encoded& relation, Reading& reading);
Rows read_cross(const Encoded& relation, Reading& reading);
Rows read_join(const Encoded& relation, Reading& reading);
Rows read_nested_loop_join(const Encoded& relation, Reading& reading);
/// A HashJoinRel or a MergeJoinRel.
Rows read_keyed_join(const Encoded& relation, bool is_hashed, Reading& reading);

}  // namespace spotweld::substrait
