#include "ir/ops/sparse/accumulate.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/analysis/lengths.h"
#include "ir/data/leaves.h"
#include "ir/data/value.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/relational/reindex.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/index_width.h"
#include "ir/ops/sparse/matrix.h"

namespace spotweld::ir::ops {
namespace {

Expr index_of(const std::string& noun, const Expr& ids) {
  const std::optional<Expr> count = length_if_consecutive(ids);
  return count ? *count : make_index(ids, "accumulate", noun + " id");
}

Expr position_below(const Expr& count, const Expr& id) {
  const Expr is_below = is_within(payload(id), count);
  return if_else(id.type().is_nullable() ? is_valid(id) & is_below : is_below,
                 cast(ScalarKind::i64, payload(id)), integer(-1));
}

const Value& held_by(const Expr& input) { return *input.as<Input>()->value; }

// As {row, column, value}.
Expr positions(const Accumulation& accumulation, const Expr& entries) {
  value_kind_of(entries);
  const bool drops = accumulation.drops_missing;
  const Expr all = map(entries, [&](const Expr& entry) {
    const Expr row = accumulation.rows.position(field(entry, 0), drops);
    return tuple({row, accumulation.columns.position(field(entry, 1), drops), field(entry, 2)});
  });
  return drops ? filter(all, [](const Expr& entry) { return (entry[0] | entry[1]) >= 0; }) : all;
}

}  // namespace

Axis::Axis(std::string noun, const Expr& ids)
    : noun_(std::move(noun)), index_(index_of(noun_, ids)), index_kind_(index_kind_for(ids)) {}

Expr Axis::size() const { return index_.type().is_scalar() ? index_ : length(entries(index_)); }

Expr Axis::position(const Expr& id, bool may_be_absent) const {
  const bool is_count = index_.type().is_scalar();
  expect_id("accumulate", noun_ + " id", id.type(), is_count ? index_.type() : index_.type().key());
  const Expr found = is_count ? position_below(index_, id) : position_of(index_, id);
  const Failure absent{ErrorCode::missing_key, "accumulate",
                       "entry {position} has " + noun_ +
                           " id {id}, which was not asked for\n"
                           "  hint: with missing = drop, such entries are left out"};
  return may_be_absent ? found : check_id(found >= 0, found, absent, id);
}

Axis Axis::built(const Persist& persist) const {
  Axis axis = *this;
  axis.index_ = persist(index_);
  axis.index_kind_ = index_kind_for(axis.index_);
  return axis;
}

std::int64_t Axis::count() const {
  const Value& held = held_by(index_);
  return held.is_scalar() ? held.integer() : held.fields()[kEntries].vector().length();
}

Expr Axis::narrowed(const Expr& position) const {
  if (count() <= std::int64_t{1} << 16) return cast(ScalarKind::u16, position);
  if (count() > std::int64_t{1} << 24) return cast(index_kind_, position);
  return tuple({cast(ScalarKind::u16, position), cast(ScalarKind::u8, position >> 16)});
}

MatrixShape Accumulation::shape() const {
  return {rows.size(), columns.size(), std::max(rows.index_kind(), columns.index_kind())};
}

Expr Accumulation::matrix(const Expr& entries) const {
  return scatter_csr(positions(*this, entries), shape().holding(entries));
}

Accumulation Accumulation::built(const Persist& persist) const {
  return {rows.built(persist), columns.built(persist), drops_missing};
}

Expr Accumulation::stage(const Expr& entries, const Persist& persist) const {
  const Expr narrow = persist(map(positions(*this, entries), [&](const Expr& entry) {
    return tuple({rows.narrowed(entry[0]), columns.narrowed(entry[1]), entry[2]});
  }));
  // What a filter fills has room to spare, and a copy of it has none.
  return drops_missing ? persist(map(narrow, std::identity())) : narrow;
}

Type Accumulation::staged_type(ScalarKind value) const {
  return Type::structure({rows.narrowed(integer(0)).type(), columns.narrowed(integer(0)).type(), value});
}

Expr Accumulation::join(std::span<const Expr> staged, ScalarKind value) const {
  const Type entry = staged_type(value);
  std::vector<Vector> parts = {Vector(Chunk::empty(entry))};
  for (const Expr& chunk : staged) parts.push_back(held_by(chunk).vector());
  return map(input(chain(parts), Type::vector(entry)),
             [](const Expr& each) { return tuple({widened(each[0]), widened(each[1]), each[2]}); });
}

Expr widened(const Expr& position) {
  if (position.type().is_scalar()) return position;
  return cast(ScalarKind::i32, position[0]) | (cast(ScalarKind::i32, position[1]) << 16);
}

ScalarKind value_kind_of(const Expr& entries) {
  const Type& entry = element_type("accumulate", "the list of entries", entries);
  if (!entry.is_structure() || entry.fields().size() != 3 || !entry.fields()[2].is_scalar())
    type_error("accumulate", "an entry must be {row id, column id, number}, not " + entry.to_string());
  return entry.fields()[2].scalar();
}

void declare_accumulate(Operations& operations) {
  operations.add(
      "accumulate(row_ids, column_ids, entries, missing: error|drop, sort_indices: bool = false, "
      "sum_duplicates: bool = false)",
      "The matrix of `{row id, column id, value}` entries, with a row and a column for each id",
      [](const Call& a) {
        const Accumulation accumulation{{"row", a[0]}, {"column", a[1]}, a.chooses("missing", "drop")};
        return tidied(accumulation.matrix(a[2]), a.option<bool>("sort_indices"),
                      a.option<bool>("sum_duplicates"));
      });
}

}  // namespace spotweld::ir::ops
