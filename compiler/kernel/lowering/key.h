#pragma once

#include "compiler/kernel/lowering/item.h"

namespace spotweld::compiler::kernel {

Operand are_equal(Code& code, const Item& left, const Item& right);

/// Whether it has vectors, all of them of bytes.
bool can_be_packed(Item key);
/// Such a key as a u64 below 2^63 that no other has, if it is short.
Operand packed_key(Code& code, Item key, Operand otherwise);

/// A dictionary's key, hashed and compared to the rules in ir/data/key_hash.h.
class Key {
 public:
  /// Writes the code for its hash.
  Key(Code& code, Item item);

  [[nodiscard]] Operand hash() const { return hash_; }
  /// Whether any key with this hash is equal to this one.
  [[nodiscard]] Operand is_its_hash() const { return is_its_hash_; }
  Operand equals(Code& code, const Item& other) const;

 private:
  Item item_;
  Operand hash_;
  Operand is_its_hash_;
};

}  // namespace spotweld::compiler::kernel
