#include "compiler/kernel/lowering/foreign.h"

#include <algorithm>
#include <bit>

#include "compiler/kernel/lowering/buffer.h"
#include "ir/core/c_layout.h"

namespace spotweld::compiler::kernel {
namespace {

using ir::c_layout;

constexpr ScalarKind kAddress = ScalarKind::i64;

Operand element_address(Code& code, const Type& element, Operand first, Operand index) {
  return code.add(first, code.multiply(index, integer(c_layout(element).size)));
}

Operand c_array(Code& code, const Type& element, const Item& vector);

void write(Code& code, const Type& type, const Item& item, Operand address) {
  if (type.is_scalar()) return code.store(address, integer(0), item.operand);
  if (type.is_vector()) {
    code.store(address, integer(0), c_array(code, type.element(), item));
    return code.store(address, integer(1), item.length());
  }
  for (std::size_t i = 0; const std::int64_t offset : c_layout(type).offsets) {
    write(code, type.fields()[i], item.fields[i], code.add(address, integer(offset)));
    ++i;
  }
}

// Packed numbers are lent as they are, if C may read them there. A bool may be any byte, so it is copied.
Operand c_array(Code& code, const Type& element, const Item& vector) {
  const Storage& storage = vector.storage;
  const std::int64_t size = c_layout(element).size;
  const bool may_lend =
      element.is_scalar() && element != ScalarKind::boolean && storage.stride == integer(size);
  const Local first = code.declare(storage.address);
  const Operand copies =
      may_lend ? code.less(integer(0), code.both(storage.address, integer(size - 1))) : boolean(true);
  code.branch(copies, [&] {
    const Operand copy = allocate(code, std::max<std::int64_t>(size, 1), vector.length());
    code.serial_for(vector.length(), [&](Operand i) {
      const Item item = load_element(code, storage, i);
      write(code, element, item, element_address(code, element, copy, i));
    });
    code.assign(first, copy);
  });
  return code.read(first);
}

Item read(Code& code, const Type& type, Operand address, const ir::Failure& malformed) {
  if (type.is_scalar()) return Item::scalar(code.load(type.scalar(), address, integer(0)));
  if (type.is_structure()) {
    Item structure;
    for (const std::int64_t offset : c_layout(type).offsets) {
      const Type& field = type.fields()[structure.fields.size()];
      structure.fields.push_back(read(code, field, code.add(address, integer(offset)), malformed));
    }
    return structure;
  }
  const Operand first = code.load(kAddress, address, integer(0));
  const Operand length = code.load(ScalarKind::i64, address, integer(1));
  const Operand is_empty = code.equal(length, integer(0));
  const Operand has_data = code.negation(code.equal(first, integer(0)));
  code.require(code.select(is_empty, is_empty, code.both(has_data, code.less(integer(0), length))), malformed,
               {});
  const Buffer copy(code, type.element());
  copy.reserve(code, length);
  code.serial_for(length, [&](Operand i) {
    copy.append(code, read(code, type.element(), element_address(code, type.element(), first, i), malformed));
  });
  return copy.view(code);
}

}  // namespace

// One allocation holds the pointers, and after them what each points to.
Item call_foreign(Code& code, const ir::Extern& call, const std::vector<Item>& arguments) {
  std::vector<Type> types;
  for (const ir::Expr& argument : call.arguments) types.push_back(argument.type());
  types.push_back(call.type);
  std::vector<std::int64_t> words = {std::ssize(types)};
  for (const Type& type : types) words.push_back(words.back() + (c_layout(type).size + 7) / 8);
  const Operand frame = allocate(code, sizeof(Word), integer(words.back()));
  Operand address;
  for (std::size_t i = 0; i < types.size(); ++i) {
    address = element_address(code, kAddress, frame, integer(words[i]));
    code.store_word(frame, i, address);
    if (i < arguments.size()) write(code, types[i], arguments[i], address);
  }
  for (std::int64_t word = words[arguments.size()]; word < words.back(); ++word)
    code.store_word(frame, word, integer(0));
  code.call(Service::call_function, {code.arena(), frame, integer(std::ssize(types)),
                                     integer(std::bit_cast<std::int64_t>(call.address))});
  return read(code, call.type, address, ir::failures::foreign_vector(call.name));
}

}  // namespace spotweld::compiler::kernel
