#include "compiler/kernel/ir/code.h"

#include <utility>

#include "compiler/kernel/ir/constant_strides.h"
#include "compiler/kernel/ir/shapes.h"
#include "ir/core/error.h"

namespace spotweld::compiler::kernel {

using ir::BinaryOp;

Code::Code(bool is_diagnosing, Machine machine) : is_diagnosing_(is_diagnosing), machine_(machine) {}

Kernel Code::finish() && {
  kernel_.body = std::move(block_);
  fold_constant_strides(kernel_);
  remove_dead_statements(kernel_);
  join_independent_lanes(kernel_);
  return std::move(kernel_);
}

Operand Code::compute(Opcode opcode, ScalarKind kind, Operands operands, std::int32_t attribute) {
  write({opcode, new_register(kind), std::move(operands), attribute});
  return block_.back().result;
}

Operand Code::unary(ir::UnaryOp op, Operand x) {
  if (const auto folded = x.is_constant() ? fold(op, x.scalar()) : std::nullopt) return constant(*folded);
  return compute(Opcode::unary, x.kind, {x}, static_cast<std::int32_t>(op));
}

Operand Code::binary(BinaryOp op, Operand x, Operand y) {
  ensure(x.kind == y.kind, "a kernel mixes kinds");
  if (const auto folded =
          x.is_constant() && y.is_constant() ? fold(op, x.scalar(), y.scalar()) : std::nullopt) {
    return constant(*folded);
  }
  if (is_combiner(op) && !is_float(x.kind)) {
    if (x == constant(identity(op, x.kind))) return y;
    if (y == constant(identity(op, x.kind))) return x;
  }
  if (op == BinaryOp::subtract && y == integer(0)) return x;
  return compute(Opcode::binary, is_comparison(op) ? ScalarKind::boolean : x.kind, {x, y},
                 static_cast<std::int32_t>(op));
}

Operand Code::within(Operand index, Operand length) {
  const Operand unsigned_index = cast(ScalarKind::u64, index);
  return less(unsigned_index, cast(ScalarKind::u64, length));
}

Operand Code::cast(ScalarKind kind, Operand x) {
  if (x.kind == kind) return x;
  return x.is_constant() ? constant(convert(x.scalar(), kind)) : compute(Opcode::cast, kind, {x});
}

Operand Code::select(Operand condition, Operand x, Operand y) {
  if (condition.is_constant()) return condition.bits != 0 ? x : y;
  return x == y ? x : compute(Opcode::select, x.kind, {condition, x, y});
}

Operand Code::load(ScalarKind kind, Operand address, Operand index, Operand stride) {
  return compute(Opcode::load, kind, {address, index, stride});
}

void Code::store(Operand address, Operand index, Operand x) {
  write({Opcode::store, {}, {address, index, x}});
}

Operand Code::load_word(ScalarKind kind, Operand address, std::size_t index) {
  return load(kind, address, integer(static_cast<std::int64_t>(index)), integer(sizeof(Word)));
}

// Only the scalar's own bytes are written, and `Scalar::load` reads no others.
void Code::store_word(Operand address, std::size_t index, Operand x) {
  store(address, integer(static_cast<std::int64_t>(index * sizeof(Word)) / size_of(x.kind)), x);
}

void Code::accumulate(const Local& local, BinaryOp op, Operand x) {
  write({Opcode::accumulate, local.slot, {x}, static_cast<std::int32_t>(op)});
}

void Code::accumulate(const Local& array, Operand index, BinaryOp op, Operand x) {
  write({Opcode::accumulate, array.slot, {x, index}, static_cast<std::int32_t>(op)});
}

void Code::interleave(const Local& cursor, Operand address, const Operands& values) {
  Operands columns;
  for (const Operand& value : values) columns.insert(columns.end(), {address, value});
  write({Opcode::compress, cursor.slot, columns, static_cast<std::int32_t>(values.size())});
}

void Code::compress(const Local& cursor, const Operands& columns, bool is_exact) {
  if (in_lanes()) return write({Opcode::compress, cursor.slot, columns, is_exact ? 1 : 0});
  const Operand index = read(cursor);
  for (std::size_t i = 0; i < columns.size(); i += 2) store(columns[i], index, columns[i + 1]);
  assign(cursor, add(index, integer(1)));
}

std::int32_t Code::add_site(const ir::Failure& failure, const Operands& details) {
  Site& site = kernel_.sites.emplace_back(Site{failure, {}});
  for (const Operand& detail : details) site.details.push_back(detail.kind);
  return static_cast<std::int32_t>(kernel_.sites.size() - 1);
}

void Code::require(Operand condition, const ir::Failure& failure, const Operands& details) {
  if (condition == boolean(true)) return;
  const std::int32_t site = add_site(failure, details);
  if (!is_diagnosing_) return write({Opcode::require, {}, {condition}, site});
  branch(negation(condition), [&] {
    const Operand task = parameter(kTask);
    store_word(task, offsetof(TaskHeader, position) / sizeof(Word), position_.value_or(integer(-1)));
    std::size_t word = offsetof(TaskHeader, details) / sizeof(Word);
    for (const Operand& detail : details) store_word(task, word++, detail);
    write({Opcode::require, {}, {boolean(false)}, site});
  });
}

Operand Code::bounded(Operand index, Operand length, const ir::Failure& failure, bool is_kept) {
  if (!is_diagnosing_ && !is_kept)
    return compute(Opcode::bounded, ScalarKind::i64, {index, length}, add_site(failure, {}));
  require(within(index, length), failure, {index, length});
  return index;
}

Operand Code::call(Service service, Operands arguments) {
  arguments.resize(TaskHeader::kServiceArguments, integer(0));
  const Operand address =
      compute(Opcode::call, ScalarKind::i64, std::move(arguments), static_cast<std::int32_t>(service));
  if (service != Service::release) {
    require(negation(equal(address, integer(0))),
            {ErrorCode::out_of_memory, "allocate", "there is no memory"}, {});
  }
  return address;
}

Block Code::aside(const Body& body) { return aside_in(scope_, body); }

Block Code::aside_in(Scope scope, const Body& body) {
  Block outer = std::exchange(block_, {});
  const Scope outer_scope = std::exchange(scope_, scope);
  body();
  scope_ = outer_scope;
  return std::exchange(block_, std::move(outer));
}

void Code::branch(Operand condition, const Body& on_true, const Body& on_false) {
  if (condition.is_constant()) return condition.bits != 0 ? on_true() : on_false();
  Statement statement{Opcode::branch, {}, {condition}};
  statement.blocks.push_back(aside(on_true));
  statement.blocks.push_back(aside(on_false));
  write(std::move(statement));
}

void Code::serial_for(Operand count, const LoopBody& body) {
  Statement loop{Opcode::serial_for, new_register(ScalarKind::i64), {count}};
  loop.blocks.push_back(aside([&] { body(loop.result); }));
  write(std::move(loop));
}

void Code::lane_for(Operand count, const LoopBody& body, std::int32_t registers, const Body& before,
                    const Body& after) {
  if (!can_open_lanes() || count == integer(1)) return serial_for(count, body);
  Statement loop{Opcode::lane_for, new_register(ScalarKind::i64), {count}, registers};
  loop.blocks.push_back(aside_in(Scope::lanes, before));
  loop.blocks.push_back(aside_in(Scope::lanes, [&] { body(loop.result); }));
  loop.blocks.push_back(aside_in(Scope::lanes, after));
  write(std::move(loop));
}

void Code::repeat(const std::function<Operand()>& body) {
  Statement loop{Opcode::repeat};
  loop.blocks.push_back(aside([&] { loop.operands = {body()}; }));
  write(std::move(loop));
}

void Code::each_lane(const Body& body, std::optional<Operand> key) {
  if (!in_lanes()) return body();
  Statement statement{Opcode::each_lane, {}, key ? Operands{*key} : Operands()};
  statement.blocks.push_back(aside_in(Scope::one_lane, body));
  write(std::move(statement));
}

Operand Code::lane_by_lane(ScalarKind kind, const std::function<Operand()>& value) {
  if (!in_lanes() || machine_ == Machine::gpu) return value();
  const Local own = declare(constant({kind, 0}));
  each_lane([&] { assign(own, value()); });
  return read(own);
}

Operand Code::arena() {
  arena_is_used_.back() = true;
  return integer(std::ssize(arena_is_used_) - 1);
}

void Code::with_arena(const Body& body) {
  arena_is_used_.push_back(false);
  body();
  if (arena_is_used_.back()) call(Service::release, {arena()});
  arena_is_used_.pop_back();
}

void Code::iteration(Operand index, const Body& body) {
  const std::optional<Operand> outer = std::exchange(position_, position_.value_or(index));
  with_arena(body);
  position_ = outer;
}

}  // namespace spotweld::compiler::kernel
