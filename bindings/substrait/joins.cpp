// Substrait's five relations that join.

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "bindings/substrait/expressions.h"
#include "bindings/substrait/relations.h"
#include "bindings/substrait/scalar_functions.h"

namespace spotweld::substrait {
namespace {

using ir::ops::Condition;
using ir::ops::JoinType;

struct JoinKind {
  JoinType type;
  bool is_mirrored = false;  ///< Whether the right side takes the part of the left.
};

// JoinRel numbers its types in one way, and the physical joins in another.
JoinKind read_join_kind(const Message& join, Tag tag, bool is_physical) {
  using enum JoinType;
  using Kinds = std::array<JoinKind, 12>;
  constexpr Kinds kLogical = {{{inner},
                               {full},
                               {left},
                               {right},
                               {semi},
                               {anti},
                               {single},
                               {semi, true},
                               {anti, true},
                               {single, true},
                               {mark},
                               {mark, true}}};
  constexpr Kinds kPhysical = {{{inner},
                                {full},
                                {left},
                                {right},
                                {semi},
                                {semi, true},
                                {anti},
                                {anti, true},
                                {single},
                                {single, true},
                                {mark},
                                {mark, true}}};
  const std::int32_t number = join.int32(tag);
  if (number < 1 || number > std::ssize(kLogical)) join.refuse(fmt::format("the join type {}", number));
  return (is_physical ? kPhysical : kLogical)[number - 1];
}

class JoinReader {
 public:
  JoinReader(const Message& join, Reading& reading)
      : join_(join),
        left_(read_relation(join.message(kLeft), reading)),
        right_(read_relation(join.message(kRight), reading)),
        both_{reading, left_.columns()} {
    reading.joins.spend(join);
    for (const Typed& column : right_.columns()) both_.columns.push_back(column);
  }

  /// An Expression over the columns of both sides, if the field is there.
  void add_condition(Tag tag) {
    if (join_.has(tag)) conditions_.push_back(read_condition(join_.message(tag), both_));
  }

  /// A FieldReference into each side.
  void add_key(const Encoded& left, const Encoded& right, bool matches_nulls) {
    both_.reading.conditions.spend(left);
    Scope first{both_.reading, left_.columns()};
    Scope second{both_.reading, right_.columns()};
    const ir::Exprs two = promoted({read_reference(left, first).value, read_reference(right, second).value});
    conditions_.push_back(matches_nulls ? Condition::not_distinct(two[0], two[1])
                                        : equality(two[0], two[1], both_));
  }

  /// `post_filter` is the field of a condition on the joined rows.
  [[nodiscard]] Rows finish(JoinKind kind, Tag post_filter = 0) const {
    const Rows& first = kind.is_mirrored ? right_ : left_;
    const Rows& second = kind.is_mirrored ? left_ : right_;
    Rows rows{first.relation.join(kind.type, second.relation, Condition::all(conditions_)), first.types};
    if (kind.type == JoinType::mark) {
      rows.types.emplace_back(ScalarKind::boolean);
    } else if (kind.type != JoinType::semi && kind.type != JoinType::anti) {
      rows.types.insert(rows.types.end(), second.types.begin(), second.types.end());
      if (kind.is_mirrored) {
        std::vector<Typed> columns = rows.columns();
        std::ranges::rotate(columns, columns.begin() + std::ssize(first.types));
        rows = projected(rows.relation, columns);
      }
    }
    if (join_.has(post_filter)) rows = filtered(rows, join_.message(post_filter), both_.reading);
    return emitted(rows, join_);
  }

 private:
  const Message& join_;
  Rows left_;
  Rows right_;
  Scope both_;
  std::vector<Condition> conditions_;
};

}  // namespace

Rows read_cross(const Encoded& encoded, Reading& reading) {
  const Message cross(encoded, "CrossRel", {kCommon, kLeft, kRight, kAdvanced});
  return JoinReader(cross, reading).finish({JoinType::inner});
}

Rows read_join(const Encoded& encoded, Reading& reading) {
  enum : Tag { kCondition = 4, kPostFilter, kType };
  const Message join(encoded, "JoinRel", {kCommon, kLeft, kRight, kCondition, kPostFilter, kType, kAdvanced});
  JoinReader reader(join, reading);
  reader.add_condition(kCondition);
  return reader.finish(read_join_kind(join, kType, false), kPostFilter);
}

Rows read_nested_loop_join(const Encoded& encoded, Reading& reading) {
  enum : Tag { kCondition = 4, kType };
  const Message join(encoded, "NestedLoopJoinRel", {kCommon, kLeft, kRight, kCondition, kType, kAdvanced});
  JoinReader reader(join, reading);
  reader.add_condition(kCondition);
  return reader.finish(read_join_kind(join, kType, true));
}

Rows read_keyed_join(const Encoded& encoded, bool is_hashed, Reading& reading) {
  enum : Tag { kPostFilter = 6, kType, kKeys, kBuildInput, kMergeResidual = 9, kHashResidual = 11 };
  enum : Tag { kLeftKey = 1, kRightKey, kComparison };
  enum : std::int32_t { kEqual = 1, kNotDistinct };
  const Tag residual = is_hashed ? kHashResidual : kMergeResidual;
  const Message join(encoded, is_hashed ? "HashJoinRel" : "MergeJoinRel",
                     {kCommon, kLeft, kRight, kPostFilter, kType, kKeys, kBuildInput, residual, kAdvanced});
  JoinReader reader(join, reading);
  for (const Encoded& one : join.messages(kKeys)) {
    const Message key(one, "ComparisonJoinKey", {kLeftKey, kRightKey, kComparison});
    const std::int32_t how =
        Message(key.message(kComparison), "ComparisonType", {1}, {{2, "joining by a comparison function"}})
            .int32(1);
    if (how != kEqual && how != kNotDistinct)
      key.refuse("a join key that is neither EQ nor IS_NOT_DISTINCT_FROM");
    reader.add_key(key.message(kLeftKey), key.message(kRightKey), how == kNotDistinct);
  }
  reader.add_condition(residual);
  return reader.finish(read_join_kind(join, kType, true), kPostFilter);
}

}  // namespace spotweld::substrait
