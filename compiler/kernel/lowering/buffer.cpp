#include "compiler/kernel/lowering/buffer.h"

#include <algorithm>
#include <iterator>
#include <span>

#include "compiler/kernel/lowering/bytes.h"
#include "compiler/kernel/lowering/combine.h"
#include "ir/core/error.h"

namespace spotweld::compiler::kernel {
namespace {

using ir::BinaryOp;

constexpr std::int64_t kLeastCapacity = 16;

std::vector<Type> stored_leaves(const Type& type) {
  std::vector<Type> found;
  shaped(type, [&](const Type& leaf) {
    found.push_back(leaf);
    return Item();
  });
  return found;
}

ScalarKind column_kind(const Type& leaf) { return leaf.is_scalar() ? leaf.scalar() : ScalarKind::i64; }

bool is_packed_bytes(const Item& vector) {
  return holds_bytes(vector) && vector.storage.stride == integer(1);
}

void collect_leaves(const Storage& storage, std::vector<Storage>& leaves) {
  if (storage.form != ir::Form::structs) return leaves.push_back(storage);
  for (const Storage& field : storage.children) collect_leaves(field, leaves);
}

Storage assemble(const Item& columns) {
  if (columns.kind != Item::Kind::structure) return columns.storage;
  Storage storage;
  for (const Item& field : columns.fields) storage.children.push_back(assemble(field));
  return storage;
}

}  // namespace

Buffer::Buffer(Code& code, const Type& element)
    : element_(element),
      arena_(code.arena()),
      length_(code.declare(integer(0))),
      capacity_(code.declare(integer(0))),
      leaves_(stored_leaves(element)) {
  for (const Type& leaf : leaves_) {
    addresses_.push_back(code.declare(integer(0)));
    if (leaf.is_vector()) children_.emplace_back(code, leaf.element());
  }
}

Buffer::Buffer(Code& code, const Type& element, const Item& memory)
    : Buffer(code, element, std::optional(memory.storage)) {}

Buffer Buffer::counting(Code& code, const Type& element) { return {code, element, std::optional<Storage>()}; }

Buffer::Buffer(Code& code, const Type& element, const std::optional<Storage>& memory)
    : element_(element),
      only_counts_(!memory),
      length_(code.declare(integer(0))),
      capacity_(code.declare(integer(0))),
      leaves_(stored_leaves(element)) {
  std::vector<Storage> columns;
  if (memory) collect_leaves(*memory, columns);
  for (std::size_t i = 0; i < leaves_.size(); ++i) {
    if (memory) addresses_.push_back(code.declare(columns[i].address));
    if (!leaves_[i].is_vector()) continue;
    children_.push_back(
        Buffer(code, leaves_[i].element(), memory ? std::optional(columns[i].children[0]) : std::nullopt));
  }
}

void Buffer::reserve(Code& code, Operand count) const {
  if (!arena_) return;
  const Operand used = length(code);
  const Operand capacity = code.read(capacity_);
  code.branch(code.less(code.subtract(capacity, used), count), [&] {
    const Operand doubled = code.binary(BinaryOp::max, code.add(capacity, capacity), integer(kLeastCapacity));
    // Unsigned, so that a sum that overflows asks for too much instead of too little.
    const Operand needed = code.cast(ScalarKind::u64, code.add(used, count));
    const Operand grown =
        code.cast(ScalarKind::i64, code.binary(BinaryOp::max, needed, code.cast(ScalarKind::u64, doubled)));
    // The spare elements take the last offset, and what a compressing store writes past its end.
    const Operand wanted = code.add(grown, integer(kMaxLanes));
    const Operand kept = code.add(used, integer(1));
    for (std::size_t i = 0; i < leaves_.size(); ++i) {
      const Operand size = integer(size_of(column_kind(leaves_[i])));
      code.assign(addresses_[i],
                  code.call(Service::reallocate, {*arena_, code.read(addresses_[i]), kept, wanted, size}));
    }
    code.assign(capacity_, grown);
  });
}

void Buffer::append(Code& code, Item element) const {
  if (!children_.empty()) {
    const auto is_simple = [](const Item* leaf) {
      return leaf->kind == Item::Kind::scalar || is_packed_bytes(*leaf);
    };
    if (code.in_lanes() && code.machine() == Machine::cpu && arena_ &&
        std::ranges::all_of(leaves(element), is_simple))
      return append_with_strings(code, leaves(element));
    std::vector<Leaf> parts;
    for (const Item* leaf : leaves(element)) parts.emplace_back(*leaf);
    return code.each_lane([&] { append(code, parts); });
  }
  if (!code.in_lanes()) reserve(code, integer(1));
  if (only_counts_) return code.accumulate(length_, BinaryOp::add, integer(1));
  place(code, length_, scalars(element), !arena_);
}

// Lanes work out where each string goes, and take turns only to copy it.
void Buffer::append_with_strings(Code& code, const std::vector<Item*>& leaves) const {
  Operands stored;
  auto child = children_.begin();
  for (const Item* leaf : leaves) {
    if (leaf->kind == Item::Kind::scalar) {
      stored.push_back(leaf->operand);
      continue;
    }
    const Operand size = leaf->length();
    const Operand end =
        code.compute(Opcode::scan_lanes, size.kind, {size}, static_cast<std::int32_t>(BinaryOp::add));
    const Operand total = code.compute(Opcode::last_lane, size.kind, {end});
    child->reserve(code, total);
    const Operand used = child->length(code);
    const Operand to = code.add(code.read(child->addresses_[0]),
                                stored.emplace_back(code.add(used, code.subtract(end, size))));
    code.each_lane([&] { code.write({Opcode::copy, {}, {to, leaf->storage.address, size}, 1}); });
    code.assign((child++)->length_, code.add(used, total));
  }
  place(code, length_, stored, false);
  child = children_.begin();
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    if (leaves_[i].is_vector()) code.store(code.read(addresses_[i]), length(code), (child++)->length(code));
  }
}

void Buffer::append_interleaved(Code& code, const Operands& values) const {
  if (only_counts_) return code.accumulate(length_, BinaryOp::add, integer(std::ssize(values)));
  code.interleave(length_, code.read(addresses_[0]), values);
}

void Buffer::append(Code& code, const std::vector<Leaf>& leaves) const {
  ensure(!code.in_lanes(), "vectors are appended in lanes");
  reserve(code, integer(1));
  const Operand index = length(code);
  const Operand next = code.add(index, integer(1));
  auto child = children_.begin();
  for (std::size_t i = 0; i < leaves_.size(); ++i) {
    const auto store = [&](Operand at, Operand x) {
      if (!only_counts_) code.store(code.read(addresses_[i]), at, x);
    };
    const Item* ready = std::get_if<Item>(&leaves[i]);
    store(index, leaves_[i].is_scalar() ? ready->operand : child->length(code));
    if (leaves_[i].is_scalar()) continue;
    ready != nullptr ? child->append_all(code, *ready) : std::get<1>(leaves[i])(*child);
    store(next, (child++)->length(code));
  }
  code.assign(length_, next);
}

void Buffer::append_all(Code& code, const Item& vector) const {
  if (children_.empty() && only_counts_) return code.accumulate(length_, BinaryOp::add, vector.length());
  reserve(code, vector.length());
  if (code.machine() == Machine::cpu && is_packed_bytes(vector)) {
    const Operand used = length(code);
    code.write({Opcode::copy,
                {},
                {code.add(code.read(addresses_[0]), used), vector.storage.address, vector.length()},
                arena_ ? 1 : 0});
    return code.assign(length_, code.add(used, vector.length()));
  }
  const auto copy = [&](Operand i) { append(code, load_element(code, vector.storage, i)); };
  if (children_.empty()) return code.lane_for(vector.length(), copy);
  code.serial_for(vector.length(), copy);
}

void Buffer::store(Code& code, Operand index, const Operands& scalars) const {
  for (std::size_t i = 0; i < scalars.size(); ++i) code.store(code.read(addresses_[i]), index, scalars[i]);
}

void Buffer::combine(Code& code, Operand index, const ir::BuilderType& builder,
                     const Operands& scalars) const {
  const auto columns = std::span(addresses_).last(scalars.size());
  Operands totals;
  for (const Operand& scalar : scalars)
    totals.push_back(code.load(scalar.kind, code.read(columns[totals.size()]), index));
  totals = combined(code, builder, totals, scalars);
  for (std::size_t i = 0; i < totals.size(); ++i) code.store(code.read(columns[i]), index, totals[i]);
}

void Buffer::place(Code& code, const Local& cursor, const Operands& scalars, bool is_exact) const {
  Operands columns;
  for (std::size_t i = 0; i < scalars.size(); ++i)
    columns.insert(columns.end(), {code.read(addresses_[i]), scalars[i]});
  code.compress(cursor, columns, is_exact);
}

std::vector<Local> Buffer::lengths() const {
  std::vector<Local> all = {length_};
  for (const Buffer& child : children_) std::ranges::copy(child.lengths(), std::back_inserter(all));
  return all;
}

Item Buffer::view(Code& code) const {
  auto address = addresses_.begin();
  auto child = children_.begin();
  const Item columns = shaped(element_, [&](const Type& leaf) {
    const Operand start = code.read(*address++);
    return Item::vector({}, leaf.is_scalar() ? Storage::packed(leaf.scalar(), start)
                                             : Storage::nested(start, (child++)->view(code).storage));
  });
  return Item::vector(length(code), assemble(columns));
}

void Buffer::for_each_local(const std::function<void(Local&)>& visit) {
  visit(length_);
  visit(capacity_);
  for (Local& address : addresses_) visit(address);
  for (Buffer& child : children_) child.for_each_local(visit);
}

Operand allocate(Code& code, std::int64_t size, Operand count) {
  return code.call(Service::reallocate, {code.arena(), integer(0), integer(0), count, integer(size)});
}

}  // namespace spotweld::compiler::kernel
