#include "compiler/kernel/lowering/item.h"

#include <algorithm>
#include <iterator>

#include "compiler/kernel/lowering/control.h"

namespace spotweld::compiler::kernel {
namespace {

using ir::Form;

void visit_storage(Storage& storage, const std::function<void(Operand&)>& visit) {
  if (storage.form != Form::structs) {
    visit(storage.address);
    visit(storage.stride);
  }
  if (storage.form == Form::vectors) visit(storage.has_wide_offsets);
  for (Storage& child : storage.children) visit_storage(child, visit);
}

Operand is_bitmap(Code& code, const Storage& storage) {
  if (storage.form != Form::scalars || storage.kind != ScalarKind::boolean) return boolean(false);
  return code.equal(storage.stride, integer(ir::Column::kBitStride));
}

Item load_scalar(Code& code, const Storage& storage, Operand index) {
  // One load then serves all lanes.
  if (storage.stride == integer(0)) index = integer(0);
  return choose(
      code, is_bitmap(code, storage),
      [&] {
        return Item::scalar(code.compute(Opcode::load_bit, storage.kind, {code.add(storage.address, index)}));
      },
      [&] { return Item::scalar(code.load(storage.kind, storage.address, index, storage.stride)); });
}

}  // namespace

Storage Storage::packed(ScalarKind kind, Operand address) {
  return {Form::scalars, kind, address, integer(size_of(kind))};
}

Storage Storage::nested(Operand offsets, Storage elements) {
  return {Form::vectors, ScalarKind::i64,      offsets, integer(sizeof(std::int64_t)),
          boolean(true), {std::move(elements)}};
}

std::vector<Item*> leaves(Item& item) {
  if (item.kind != Item::Kind::structure) return {&item};
  std::vector<Item*> all;
  for (Item& field : item.fields) {
    for (Item* leaf : leaves(field)) all.push_back(leaf);
  }
  return all;
}

Operands scalars(const Item& item) {
  if (item.kind == Item::Kind::scalar) return {item.operand};
  Operands all;
  for (const Item& field : item.fields) {
    for (const Operand& scalar : scalars(field)) all.push_back(scalar);
  }
  return all;
}

Item shaped(const Type& type, const std::function<Item(const Type&)>& make) {
  if (!type.is_structure() && !type.is_dictionary()) return make(type);
  std::vector<Item> fields;
  for (const Type& field : ir::child_types(type)) fields.push_back(shaped(field, make));
  return Item::structure(std::move(fields));
}

Item flat_item(const Type& type, const Operands& scalars) {
  auto next = scalars.begin();
  return shaped(type, [&](const Type&) { return Item::scalar(*next++); });
}

void for_each_operand(Item& item, const std::function<void(Operand&)>& visit) {
  for (Item* leaf : leaves(item)) {
    if (leaf->kind != Item::Kind::builder) visit(leaf->operand);
    if (leaf->kind == Item::Kind::vector) visit_storage(leaf->storage, visit);
  }
}

Storage advance(Code& code, Storage storage, Operand start) {
  if (storage.form != Form::structs) {
    const Operand step = code.select(is_bitmap(code, storage), integer(1), storage.stride);
    storage.address = code.add(storage.address, code.multiply(start, step));
    return storage;
  }
  for (Storage& field : storage.children) field = advance(code, std::move(field), start);
  return storage;
}

Operand load_offset(Code& code, const Storage& storage, Operand index) {
  const auto load = [&](ScalarKind kind) {
    return [&, kind] {
      return Item::scalar(
          code.cast(ScalarKind::i64, code.load(kind, storage.address, index, storage.stride)));
    };
  };
  return choose(code, storage.has_wide_offsets, load(ScalarKind::i64), load(ScalarKind::i32)).operand;
}

Item load_element(Code& code, const Storage& storage, Operand index) {
  if (storage.form == Form::scalars) return load_scalar(code, storage, index);
  if (storage.form == Form::vectors) {
    const Operand begin = load_offset(code, storage, index);
    const Operand length = code.subtract(load_offset(code, storage, code.add(index, integer(1))), begin);
    return Item::vector(length, advance(code, storage.children[0], begin));
  }
  std::vector<Item> fields;
  for (const Storage& field : storage.children) fields.push_back(load_element(code, field, index));
  return Item::structure(std::move(fields));
}

std::vector<Storage> columns_of(const Storage& storage) {
  if (storage.form == Form::scalars) return {storage};
  std::vector<Storage> columns;
  for (const Storage& field : storage.children)
    std::ranges::move(columns_of(field), std::back_inserter(columns));
  return columns;
}

bool may_ignore_index(const Storage& storage) {
  if (storage.form != Form::structs) return storage.stride == integer(0);
  return storage.children.empty() || std::ranges::any_of(storage.children, may_ignore_index);
}

void store_element(Code& code, const Storage& storage, Operand index, const Operands& scalars) {
  auto scalar = scalars.begin();
  for (const Storage& column : columns_of(storage)) code.store(column.address, index, *scalar++);
}

Item ArgumentReader::read(const Type& type) {
  return shaped(type, [this](const Type& leaf) {
    if (leaf.is_scalar()) return Item::scalar(next(leaf.scalar()));
    if (!leaf.is_vector()) return Item::builder(nullptr);
    const Operand length = next(ScalarKind::i64);
    return Item::vector(length, read_storage(leaf.element()));
  });
}

Storage ArgumentReader::read_storage(const Type& element) {
  Storage storage{ir::form_of(element)};
  if (storage.form != Form::structs) {
    const char layout = column_ < layout_.size() ? layout_[column_++] : static_cast<char>(kPacked);
    const bool is_wide = (layout & kWideOffsets) != 0;
    storage.kind = element.is_scalar() ? element.scalar() : is_wide ? ScalarKind::i64 : ScalarKind::i32;
    storage.address = next(ScalarKind::i64);
    storage.stride = next(ScalarKind::i64);
    if ((layout & kStrided) == 0)
      storage.stride = integer(layout == kBitmap ? ir::Column::kBitStride : size_of(storage.kind));
    if (layout == kRepeated) storage.stride = integer(0);
    if (layout == kWordOfPair) storage.stride = integer(2 * size_of(storage.kind));
    storage.has_wide_offsets = boolean(is_wide);
    if (storage.form == Form::vectors) ++word_;
  }
  for (const Type& child : ir::child_types(element)) storage.children.push_back(read_storage(child));
  return storage;
}

std::size_t write_output(Code& code, Item item) {
  const Operand output = code.parameter(kOutput);
  std::size_t words = 0;
  for_each_operand(item, [&](Operand& operand) { code.store_word(output, words++, operand); });
  return words;
}

}  // namespace spotweld::compiler::kernel
