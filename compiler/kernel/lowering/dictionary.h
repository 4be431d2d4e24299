#pragma once

#include "compiler/kernel/lowering/key.h"

namespace spotweld::compiler::kernel {

struct Probe {
  Operand entry;  ///< -1 if the key is absent.
  Operand slot;   ///< The index of the word where the search stopped.
};

/// Searches a hash table, which must have a free slot.
Probe probe(Code& code, const Item& slots, const Storage& keys, const Key& key);
void prefetch_slots(Code& code, const Item& slots, Operand hash);

/// The position of `key` among the entries of `dictionary`, or -1. Either kind of index serves.
Operand find_key(Code& code, const Item& dictionary, const Item& key);

/// Asks for the memory that `find_key` will read, if its index is too large for the cache. `key` writes
/// the code for the key.
void prefetch_key(Code& code, const Item& dictionary, const std::function<Item()>& key);

}  // namespace spotweld::compiler::kernel
