#include "ir/ops/relational/query/key_index.h"

#include <utility>

#include "ir/ops/basic/nulls.h"

namespace spotweld::ir::ops {

TableKey TableKey::in(const Pipeline& rows) const {
  Substitution actual = rows.substitution();
  return {actual(value), is_valid ? std::optional(actual(*is_valid)) : std::nullopt};
}

Expr TableKey::if_valid(const Expr& then, const Expr& otherwise) const {
  return is_valid ? if_else(*is_valid, then, otherwise) : then;
}

KeyIndex::KeyIndex(const Pipeline& rows, const TableKey& key, std::optional<KeyBitmap> bitmap, Names& names)
    : bitmap_(std::move(bitmap)) {
  const TableKey own = key.in(rows);
  const Expr nothing = tuple({});
  const Expr keys = rows.run(dictmerger(key.value.type(), nothing.type(), BinaryOp::add), [&](const Expr& b) {
    return own.if_valid(merge(b, tuple({own.value, nothing})), b);
  });
  dictionary_ = names("keys", bitmap_ ? if_else(bitmap_->is_exact(), zero_of(keys.type()), keys) : keys);
  const Expr hashed = length(entries(*dictionary_));
  count_ = names("count", bitmap_ ? if_else(bitmap_->is_exact(), bitmap_->count(), hashed) : hashed);
}

Expr KeyIndex::find(const TableKey& sought) const {
  const Expr hashed = ir::find(*dictionary_, sought.value);
  return sought.if_valid(bitmap_ ? if_else(bitmap_->is_exact(), bitmap_->rank(sought.value), hashed) : hashed,
                         integer(-1));
}

Expr KeyIndex::contains(const TableKey& sought) const {
  const Expr hashed = ir::find(*dictionary_, sought.value) >= 0;
  return sought.if_valid(
      bitmap_ ? if_else(bitmap_->is_exact(), bitmap_->may_hold(sought.value), hashed) : hashed,
      literal(false));
}

}  // namespace spotweld::ir::ops
