#include "compiler/cpu/emit.h"

#include <algorithm>
#include <map>
#include <utility>

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>

#include "compiler/cpu/exits.h"
#include "compiler/cpu/instructions.h"
#include "compiler/kernel/ir/abi.h"
#include "compiler/kernel/ir/shapes.h"
#include "ir/core/error.h"

namespace spotweld::compiler::cpu {
namespace {

using kernel::Block;
using kernel::Opcode;
using kernel::Operand;
using kernel::Shape;
using kernel::Statement;
using llvm::Value;

constexpr ScalarKind kIndex = ScalarKind::i64;
// A branch around fewer statements than this costs more, when it is mispredicted, than it saves.
constexpr std::size_t kMostUnguarded = 32;
// The most statements that the lanes of an `each_lane` may have between them, for it to be written out.
constexpr std::size_t kMostUnrolled = 256;
// Elements that lie further apart than this, in elements or in bytes, load faster one by one.
constexpr std::int64_t kLongestStep = 4;
constexpr std::int64_t kWidestSpacing = 16;

// Whether a second copy would take long to compile, and a mask on its loads would hardly show.
bool is_large(const Block& body) {
  constexpr int kFewestStatements = 700;
  constexpr int kStatementsPerLoad = 8;
  int statements = 0;
  for_each_statement(body, [&](const Statement& /*statement*/) { ++statements; });
  const auto loads = std::ranges::count(body, Opcode::load, &Statement::opcode);
  return statements >= kFewestStatements && statements >= kStatementsPerLoad * loads;
}

class Emitter {
 public:
  Emitter(const kernel::Kernel& kernel, const Target& target, llvm::Function& function)
      : code_(function, target),
        exits_(code_, function.getArg(kernel::kTask)),
        function_(function),
        shapes_(find_shapes(kernel)),
        registers_(kernel.register_count) {}

  void emit_function(const Block& body) {
    emit(body);
    code_.CreateRet(code_.getInt32(0));
  }

 private:
  /// Of an i64 that rises by a small constant from lane to lane, such as the position of a pixel's red.
  struct Steps {
    Value* first = nullptr;  ///< Null for any other value.
    std::int64_t step = 0;
  };

  struct Register {
    Value* value = nullptr;  ///< The first lane's, if it is contiguous. For a local, its slot.
    Value* mask = nullptr;   ///< For a local, the lanes that were active when it was declared.
    Steps steps;
    bool is_invariant = false;  ///< Whether it is known to be the same in every round of every loop.
  };

  /// A lane loop's running totals for one local from outside it.
  struct Accumulator {
    const Statement* site;
    llvm::AllocaInst* totals;
  };

  /// The state of an `each_lane`.
  struct SingleLane {
    Value* number;
    llvm::Instruction* before;  ///< The last instruction before its loop, unless that is unrolled.
    std::map<Value*, Value*> spilled;
  };

  [[nodiscard]] Shape shape(const Operand& x) const {
    return x.is_constant() || single_ != nullptr ? Shape::uniform : shapes_[x.id];
  }
  [[nodiscard]] bool is_uniform(const Operand& x) const { return shape(x) == Shape::uniform; }
  [[nodiscard]] unsigned lanes_for(const Operand& x) const { return is_uniform(x) ? 1 : lanes_; }

  // A scalar, unless the operand varies.
  Value* get(const Operand& x) {
    if (x.is_constant()) return code_.constant(x.scalar());
    Value* value = registers_[x.id].value;
    if (single_ == nullptr || shapes_[x.id] == Shape::uniform) return value;
    if (shapes_[x.id] == Shape::contiguous) return code_.CreateAdd(value, single_->number);
    if (single_->before == nullptr) return code_.CreateExtractElement(value, single_->number);
    Value*& spilled = single_->spilled[value];
    if (spilled == nullptr) {
      const llvm::IRBuilderBase::InsertPointGuard restore(code_);
      spilled =
          code_.new_slot(code_.type_of(x.kind == ScalarKind::boolean ? ScalarKind::u8 : x.kind, lanes_));
      code_.SetInsertPoint(single_->before);
      code_.store(value, spilled, nullptr);
    }
    return code_.load(x.kind, code_.CreateGEP(code_.getIntNTy(8 * size_of(x.kind)), spilled, single_->number),
                      1, nullptr);
  }

  Value* get(const Operand& x, unsigned lanes) {
    if (lanes == 1 || shape(x) == Shape::varying) return get(x);
    Value* splat = code_.CreateVectorSplat(lanes, get(x));
    return is_uniform(x) ? splat : code_.CreateAdd(splat, code_.lane_numbers(x.kind, lanes));
  }

  Value* get_own(const Operand& x) { return get(x, lanes_for(x)); }

  Value* in_lane(const Operand& x, Value* lane) {
    if (shape(x) == Shape::varying) return code_.CreateExtractElement(get(x), lane);
    return is_uniform(x) ? get(x) : code_.CreateAdd(get(x), lane);
  }

  Value* active() { return mask_ != nullptr ? mask_ : code_.constant(ir::Scalar::of(true), lanes_); }

  // The active lanes in which `condition`, a scalar or a vector, holds.
  Value* where(Value* condition) {
    if (mask_ == nullptr) return condition;
    const bool is_scalar = Instructions::lanes_of(condition) == 1;
    return code_.CreateAnd(mask_, is_scalar ? code_.CreateVectorSplat(lanes_, condition) : condition);
  }

  Value* or_identity(const Statement& statement) {
    Value* identity = code_.constant(ir::identity(statement.binary_op(), statement.result.kind), lanes_);
    return code_.CreateSelect(active(), get(statement.operands[0], lanes_), identity);
  }

  void emit(const Block& block) {
    for (const Statement& statement : block) {
      const int loops = statement.blocks.empty() || statement.opcode == Opcode::branch ? 0 : 1;
      loop_depth_ += loops;
      Value* value = emit(statement);
      loop_depth_ -= loops;
      if (value == nullptr) continue;
      registers_[statement.result.id].value = value;
      registers_[statement.result.id].steps = steps_of(statement);
      registers_[statement.result.id].is_invariant =
          loop_depth_ == 0 ||
          (statement.is_cheap_and_pure() &&
           std::ranges::all_of(statement.operands, [this](const Operand& x) { return is_invariant(x); }));
    }
  }

  [[nodiscard]] bool is_invariant(const Operand& x) const {
    return x.is_constant() || registers_[x.id].is_invariant;
  }

  [[nodiscard]] Steps steps_of(const Operand& x) const {
    return shape(x) == Shape::varying ? registers_[x.id].steps : Steps();
  }

  Steps steps_of(const Statement& statement) {
    if (statement.result.kind != kIndex || shape(statement.result) != Shape::varying) return {};
    if (statement.opcode == Opcode::bounded) return steps_of(statement.operands[0]);
    if (statement.opcode != Opcode::binary) return {};
    const Operand& left = statement.operands[0];
    const Operand& right = statement.operands[1];
    if (statement.binary_op() == ir::BinaryOp::multiply && shape(left) == Shape::contiguous &&
        right.is_constant()) {
      const auto step = right.scalar().as<std::int64_t>();
      return step > 1 && step <= kLongestStep ? Steps{code_.CreateMul(get(left), get(right)), step} : Steps();
    }
    if (statement.binary_op() != ir::BinaryOp::add || is_uniform(left) == is_uniform(right)) return {};
    const Steps steps = steps_of(is_uniform(left) ? right : left);
    return steps.first == nullptr
               ? steps
               : Steps{code_.CreateAdd(steps.first, get(is_uniform(left) ? left : right)), steps.step};
  }

  void emit_masked(const Block& block, Value* mask) {
    Value* outer = std::exchange(mask_, mask);
    emit(block);
    mask_ = outer;
  }

  // Gives the result, if the statement makes a new one.
  Value* emit(const Statement& statement) {
    const Operand& result = statement.result;
    const auto& operands = statement.operands;
    // A contiguous result is worked out for the first lane alone.
    llvm::SmallVector<Value*> x;
    const auto widen = [&] {
      for (const Operand& operand : operands)
        x.push_back(get(operand, shape(result) == Shape::varying ? lanes_ : 1));
    };
    if (statement.opcode <= Opcode::select) widen();
    // clang-format off
    switch (statement.opcode) {
      case Opcode::parameter: return code_.CreatePtrToInt(function_.getArg(statement.attribute), code_.getInt64Ty());
      case Opcode::unary: return code_.unary(statement.unary_op(), result.kind, x[0]);
      case Opcode::binary: return code_.binary(statement.binary_op(), operands[0].kind, x[0], x[1]);
      case Opcode::cast: return code_.cast(operands[0].kind, result.kind, x[0]);
      case Opcode::bitcast: return code_.CreateBitCast(x[0], code_.type_of(result.kind, lanes_for(result)));
      case Opcode::select: return code_.CreateSelect(x[0], x[1], x[2]);
      case Opcode::load: return is_plain_load(statement) ? load(statement) : unmasked_if_whole([&] { return load(statement); });
      case Opcode::load_bit: return unmasked_if_whole([&] { return load_bit(operands[0]); });
      case Opcode::same_memory: return code_.same_memory(get(operands[0]), get(operands[1]), get(operands[2]));
      case Opcode::load_bytes: return code_.load_bytes(get(operands[0], lanes_for(result)), get(operands[1], lanes_for(result)), is_uniform(result) ? nullptr : mask_);
      case Opcode::read: return read(operands[0], position(statement, 1));
      case Opcode::first_lane: return in_lane(operands[0], code_.first(code_.bits_of(active())));
      case Opcode::last_lane: return in_lane(operands[0], code_.last(code_.bits_of(active())));
      case Opcode::middle_lane: return in_lane(operands[0], code_.middle(active()));
      case Opcode::all_lanes: return code_.CreateNot(code_.any(where(code_.CreateNot(get_own(operands[0])))));
      case Opcode::active_lanes: return code_.count(code_.CreateAnd(active(), get(operands[0], lanes_)));
      case Opcode::scan_lanes: return code_.scan(statement.binary_op(), result.kind, or_identity(statement));
      case Opcode::lane_count: return code_.getInt64(lanes_);
      case Opcode::lane_before: return code_.shift_lanes(get(operands[0], lanes_), get(operands[1], lanes_), statement.attribute);
      case Opcode::bounded: return bounded(statement);
      case Opcode::call: return call(statement);
      case Opcode::store: store(statement); break;
      case Opcode::copy: code_.copy(get(operands[0]), get(operands[1]), get(operands[2]), statement.attribute != 0); break;
      case Opcode::prefetch: prefetch(operands[0], operands[1], operands[2]); break;
      case Opcode::declare: declare(statement); break;
      case Opcode::assign: assign(result, get(operands[0], lanes_for(result)), position(statement, 1)); break;
      case Opcode::accumulate: accumulate(statement); break;
      case Opcode::compress: compress(statement); break;
      case Opcode::require: fail_if(code_.CreateNot(get_own(operands[0])), statement.attribute); break;
      case Opcode::branch: branch(statement); break;
      case Opcode::serial_for: serial_for(statement); break;
      case Opcode::lane_for: lane_for(statement); break;
      case Opcode::repeat: repeat(statement); break;
      case Opcode::each_lane: each_lane(statement); break;
      default: internal_error("a GPU's statement in a CPU's kernel");
    }
    // clang-format on
    return nullptr;
  }

  Value* pointer(ScalarKind kind, const Operand& address, const Operand& index, const Operand& stride) {
    const bool is_run =
        is_uniform(address) && shape(index) == Shape::contiguous && stride == kernel::integer(size_of(kind));
    Value* base = get_own(address);
    Value* offset = is_run ? get(index) : get_own(index);
    return code_.pointer(kind, base, offset, get_own(stride));
  }

  // Where one body serves whole groups and the last one, gives the whole ones their own faster `load`.
  Value* unmasked_if_whole(const std::function<Value*()>& load) {
    if (is_whole_ == nullptr || mask_ != loop_mask_) return load();
    llvm::AllocaInst* slot = nullptr;
    const auto under = [&](Value* mask) {
      Value* outer = std::exchange(mask_, mask);
      Value* loaded = load();
      mask_ = outer;
      if (slot == nullptr) slot = code_.new_slot(loaded->getType());
      code_.CreateStore(loaded, slot);
    };
    code_.branch(is_whole_, [&] { under(nullptr); }, [&] { under(mask_); });
    return code_.CreateLoad(slot->getAllocatedType(), slot);
  }

  // Whether a mask costs it next to nothing.
  [[nodiscard]] bool is_plain_load(const Statement& load) const {
    const std::int64_t size = size_of(load.result.kind);
    if (shape(load.operands[1]) != Shape::contiguous) return steps_of(load.operands[1]).first == nullptr;
    return size >= 4 && load.operands[2] == kernel::integer(size) && code_.target().register_bits > 128;
  }

  Value* load(const Statement& statement) {
    const Operand& result = statement.result;
    const auto& operands = statement.operands;
    if (mask_ == nullptr && is_uniform(operands[0]) && shape(operands[1]) == Shape::contiguous &&
        result.kind != ScalarKind::boolean && operands[2] == kernel::integer(2 * size_of(result.kind))) {
      return code_.load_spaced(
          result.kind, code_.pointer(result.kind, get(operands[0]), get(operands[1]), get(operands[2])),
          lanes_, 2);
    }
    if (const Steps steps = steps_of(operands[1]);
        steps.first != nullptr && mask_ == nullptr && is_uniform(operands[0]) &&
        result.kind != ScalarKind::boolean && operands[2] == kernel::integer(size_of(result.kind)) &&
        steps.step * size_of(result.kind) <= kWidestSpacing) {
      return code_.load_spaced(result.kind,
                               code_.pointer(result.kind, get(operands[0]), steps.first, get(operands[2])),
                               lanes_, steps.step);
    }
    Value* from = pointer(result.kind, operands[0], operands[1], operands[2]);
    return code_.load(result.kind, from, lanes_for(result), is_uniform(result) ? nullptr : mask_);
  }

  void prefetch(const Operand& address, const Operand& index, const Operand& stride) {
    const bool is_run = is_uniform(address) && shape(index) == Shape::contiguous;
    if (!is_run) return code_.prefetch(pointer(ScalarKind::u8, address, index, stride));
    // Neighbours share lines. What a stride that is only known at run time skips is left to the CPU.
    if (!stride.is_constant()) return;
    code_.prefetch_run(code_.pointer(ScalarKind::u8, get(address), get(index), get(stride)), stride.bits,
                       lanes_);
  }

  Value* load_bit(const Operand& address) {
    if (shape(address) == Shape::contiguous && mask_ == nullptr)
      return code_.load_bit_run(get(address), lanes_);
    return code_.load_bits(get_own(address), is_uniform(address) ? nullptr : mask_);
  }

  void store(const Statement& statement) {
    const auto& operands = statement.operands;
    const bool is_once = is_uniform(operands[0]) && is_uniform(operands[1]);
    ensure(!is_once || is_uniform(operands[2]), "lanes store to one place");
    Value* to =
        pointer(operands[2].kind, operands[0], operands[1], kernel::integer(size_of(operands[2].kind)));
    write(get(operands[2], is_once ? 1 : lanes_), to, is_once ? nullptr : mask_);
  }

  void write(Value* x, Value* to, Value* mask) {
    const bool is_front = mask != nullptr && mask == loop_mask_ && Instructions::lanes_of(to) == 1;
    if (!is_front) return code_.store(x, to, mask);
    const auto store_front = [&] { code_.store_front(x, to, loop_count_); };
    is_whole_ == nullptr ? store_front()
                         : code_.branch(is_whole_, [&] { code_.store(x, to, nullptr); }, store_front);
  }

  void declare(const Statement& statement) {
    Value* initial = get(statement.operands[0], lanes_for(statement.result));
    llvm::Type* type = initial->getType();
    const std::int32_t count = statement.attribute;
    Register& local = registers_[statement.result.id] = {
        code_.new_slot(count == 0 ? type : llvm::ArrayType::get(type, count)), mask_};
    for (std::int32_t i = 0; i < std::max(count, 1); ++i)
      code_.CreateStore(initial, code_.CreateConstGEP1_32(type, local.value, i));
  }

  // The index into a local that is an array, if the statement has so many operands.
  Value* position(const Statement& statement, std::size_t operand) {
    return operand < statement.operands.size() ? get(statement.operands[operand]) : nullptr;
  }

  Value* slot_of(const Operand& local, Value* index) {
    Value* slot = registers_[local.id].value;
    return index == nullptr ? slot
                            : code_.CreateGEP(code_.type_of(local.kind, lanes_for(local)), slot, index);
  }

  Value* read(const Operand& local, Value* index = nullptr) {
    return code_.CreateLoad(code_.type_of(local.kind, lanes_for(local)), slot_of(local, index));
  }

  void assign(const Operand& local, Value* value, Value* index = nullptr) {
    if (single_ != nullptr && shapes_[local.id] != Shape::uniform) return assign_own_lane(local, value);
    if (!is_uniform(local) && mask_ != registers_[local.id].mask)
      value = code_.CreateSelect(active(), value, read(local, index));
    code_.CreateStore(value, slot_of(local, index));
  }

  void assign_own_lane(const Operand& local, Value* value) {
    Value* slot = registers_[local.id].value;
    Value* number = code_.CreateVectorSplat(lanes_, code_.cast(kIndex, ScalarKind::i32, single_->number));
    Value* is_own = code_.CreateICmpEQ(code_.lane_numbers(ScalarKind::i32, lanes_), number);
    Value* others = code_.CreateLoad(code_.type_of(local.kind, lanes_), slot);
    code_.CreateStore(code_.CreateSelect(is_own, code_.CreateVectorSplat(lanes_, value), others), slot);
  }

  void accumulate(const Statement& statement) {
    const Operand& local = statement.result;
    if (Value* index = position(statement, 1))
      return code_.fold_into(statement.binary_op(), local.kind, slot_of(local, index),
                             get(statement.operands[0], lanes_), active());
    const auto outer = accumulators_.find(local.id);
    if (outer == accumulators_.end()) {
      Value* total = read(local);
      return assign(local, code_.binary(statement.binary_op(), local.kind, total,
                                        get(statement.operands[0], lanes_for(local))));
    }
    llvm::AllocaInst* slot = outer->second.totals;
    Value* totals = code_.CreateLoad(slot->getAllocatedType(), slot);
    code_.CreateStore(code_.binary(statement.binary_op(), local.kind, totals, or_identity(statement)), slot);
  }

  void interleave(const Statement& statement) {
    llvm::SmallVector<Value*> values;
    for (std::size_t i = 1; i < statement.operands.size(); i += 2)
      values.push_back(get(statement.operands[i], lanes_));
    Value* all = code_.CreateShuffleVector(llvm::concatenateVectors(code_, values),
                                           llvm::createInterleaveMask(lanes_, values.size()));
    Value* count = code_.CreateMul(mask_ == nullptr ? code_.getInt64(lanes_) : loop_count_,
                                   code_.getInt64(values.size()));
    Value* cursor = read(statement.result);
    for (unsigned first = 0; first < lanes_ * values.size(); first += lanes_) {
      Value* part = code_.CreateShuffleVector(all, llvm::createSequentialMask(first, lanes_, 0));
      Value* to = code_.pointer(statement.operands[1].kind, get(statement.operands[0]),
                                code_.CreateAdd(cursor, code_.getInt64(first)));
      if (mask_ == nullptr) {
        code_.store(part, to, nullptr);
        continue;
      }
      Value* left = code_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, count, code_.getInt64(first));
      code_.store_front(part, to,
                        code_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, left, code_.getInt64(lanes_)));
    }
    assign(statement.result, code_.CreateAdd(cursor, count));
  }

  void compress(const Statement& statement) {
    if (statement.attribute > 1) return interleave(statement);
    const bool is_exact = statement.attribute != 0;
    Value* cursor = read(statement.result);
    const auto write_all = [&](Value* mask, bool is_prefix) {
      for (std::size_t i = 0; i < statement.operands.size(); i += 2) {
        const Operand& column = statement.operands[i + 1];
        Value* to = code_.pointer(column.kind, get(statement.operands[i]), cursor);
        is_prefix ? write(get(column, lanes_), to, is_exact ? mask : nullptr)
                  : code_.compress(get(column, lanes_), to, mask, is_exact);
      }
    };
    if (is_exact && mask_ != loop_mask_ && code_.target().register_bits < 512) {
      // Most filters keep all of most groups.
      code_.branch(
          code_.any(code_.CreateNot(mask_)), [&] { write_all(mask_, false); },
          [&] { write_all(nullptr, true); });
    } else {
      write_all(mask_, mask_ == loop_mask_);
    }
    assign(statement.result, code_.CreateAdd(cursor, code_.count(active())));
  }

  void fail_if(Value* fails, std::int32_t site) { exits_.leave_if(code_.any(where(fails)), site + 1); }

  Value* bounded(const Statement& statement) {
    const Operand& index = statement.operands[0];
    const Operand& length = statement.operands[1];
    const unsigned lanes = lanes_for(statement.result);
    const auto check_lanes = [&] {
      Value* indices = get(index, lanes);
      fail_if(code_.CreateICmpUGE(indices, get(length, lanes)), statement.attribute);
    };
    const Steps steps = shape(index) == Shape::contiguous ? Steps{get(index), 1} : steps_of(index);
    if (steps.first == nullptr || !is_uniform(length)) {
      check_lanes();
      return get(index, shape(statement.result) == Shape::varying ? lanes : 1);
    }
    // Neighbouring indices are all inside if the first leaves room for the rest.
    Value* room = code_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, get(length),
                                              code_.getInt64((lanes - 1) * steps.step));
    llvm::BasicBlock* before = code_.GetInsertBlock();
    code_.branch(code_.CreateICmpUGE(steps.first, room), check_lanes);
    before->getTerminator()->setMetadata(llvm::LLVMContext::MD_prof,
                                         llvm::MDBuilder(code_.getContext()).createUnlikelyBranchWeights());
    return get(index);
  }

  Value* call(const Statement& statement) {
    llvm::SmallVector<Value*> arguments = {function_.getArg(kernel::kTask)};
    llvm::SmallVector<llvm::Type*> types = {code_.getPtrTy()};
    for (const Operand& operand : statement.operands) {
      ensure(is_uniform(operand), "lanes call a service");
      arguments.push_back(get(operand));
      types.push_back(code_.getInt64Ty());
    }
    static_assert(offsetof(kernel::TaskHeader, services) == 0);
    Value* service = code_.CreateLoad(
        code_.getPtrTy(), code_.CreateConstGEP1_32(code_.getPtrTy(), arguments[0], statement.attribute));
    return code_.CreateCall(llvm::FunctionType::get(code_.getInt64Ty(), types, false), service, arguments);
  }

  // Whether the statement is right, and cheap, even when no lane is active.
  [[nodiscard]] bool can_run_idle(const Statement& statement) const {
    // clang-format off
    switch (statement.opcode) {
      case Opcode::declare: case Opcode::read: case Opcode::accumulate: case Opcode::require: case Opcode::bounded:
        return true;
      case Opcode::assign: case Opcode::load: case Opcode::load_bit: return !is_uniform(statement.result);
      case Opcode::compress: return statement.attribute == 0 || code_.target().register_bits == 512;
      case Opcode::branch:
        return !is_uniform(statement.operands[0]) || (can_run_idle(statement.blocks[0]) && can_run_idle(statement.blocks[1]));
      default: return statement.is_cheap_and_pure();
    }
    // clang-format on
  }

  [[nodiscard]] bool can_run_idle(const Block& block) const {
    return block.size() <= kMostUnguarded &&
           std::ranges::all_of(block, [this](const Statement& each) { return can_run_idle(each); });
  }

  void branch(const Statement& statement) {
    Value* condition = get_own(statement.operands[0]);
    if (is_uniform(statement.operands[0])) {
      return code_.branch(condition, [&] { emit(statement.blocks[0]); }, [&] { emit(statement.blocks[1]); });
    }
    for (const Block& side : statement.blocks) {
      Value* mask = where(&side == statement.blocks.data() ? condition : code_.CreateNot(condition));
      can_run_idle(side) ? emit_masked(side, mask)
                         : code_.branch(code_.any(mask), [&] { emit_masked(side, mask); });
    }
  }

  void serial_for(const Statement& statement) {
    const Operand& count = statement.operands[0];
    const auto running = [&](Value* i) {
      if (is_uniform(count)) return code_.CreateICmpSLT(i, get(count));
      Value* indices = code_.CreateVectorSplat(lanes_, i);
      return where(code_.CreateICmpSLT(indices, get_own(count)));
    };
    const bool polls = polls_each_round(statement);
    Value* rounds = code_.loop(
        code_.getInt64(0), [&](Value* i) { return code_.any(running(i)); },
        [&](Value* i) {
          if (polls) exits_.poll();
          registers_[statement.result.id].value = i;
          emit_masked(statement.blocks[0], is_uniform(count) ? mask_ : running(i));
          return code_.CreateNSWAdd(i, code_.getInt64(1));
        });
    if (!polls) exits_.spend(rounds);
  }

  void repeat(const Statement& statement) {
    const Operand& again = statement.operands[0];
    code_.loop(
        is_uniform(again) ? code_.getTrue() : active(), [&](Value* running) { return code_.any(running); },
        [&](Value* running) {
          if (statement.is_open_ended) exits_.poll();
          emit_masked(statement.blocks[0], is_uniform(again) ? mask_ : running);
          return is_uniform(again) ? get(again) : code_.CreateAnd(running, get(again));
        });
  }

  // A short update of a table takes half the time if its operands stay in registers.
  [[nodiscard]] bool unrolls(const Statement& turns) const {
    const Block& block = turns.blocks[0];
    return mask_ == nullptr && !turns.operands.empty() && lanes_ * block.size() <= kMostUnrolled &&
           std::ranges::all_of(block, [](const Statement& each) { return each.blocks.empty(); });
  }

  void each_lane(const Statement& statement) {
    const Block& block = statement.blocks[0];
    if (unrolls(statement)) {
      for (unsigned number = 0; number < lanes_; ++number) {
        SingleLane lane{code_.getInt64(number), nullptr, {}};
        single_ = &lane;
        emit(block);
        single_ = nullptr;
      }
      return;
    }
    Value* bits = code_.bits_of(active());
    llvm::BasicBlock* start = code_.new_block("lanes");
    llvm::Instruction* before = code_.CreateBr(start);
    code_.SetInsertPoint(start);
    code_.loop(
        bits, [&](Value* left) { return code_.CreateIsNotNull(left); },
        [&](Value* left) {
          SingleLane lane{code_.first(left), before, {}};
          single_ = &lane;
          emit_masked(block, nullptr);
          single_ = nullptr;
          return code_.CreateAnd(left, code_.CreateSub(left, code_.getInt64(1)));
        });
  }

  void open_accumulators(const Block& block, std::vector<bool>& is_inner) {
    for (const Statement& statement : block) {
      const Operand& local = statement.result;
      if (statement.opcode == Opcode::declare) is_inner[local.id] = true;
      for (const Block& inner : statement.blocks) open_accumulators(inner, is_inner);
      if (statement.opcode != Opcode::accumulate || statement.operands.size() > 1 || is_inner[local.id] ||
          accumulators_.contains(local.id))
        continue;
      llvm::AllocaInst* totals = code_.new_slot(code_.type_of(local.kind, lanes_));
      code_.CreateStore(code_.constant(ir::identity(statement.binary_op(), local.kind), lanes_), totals);
      accumulators_.emplace(local.id, Accumulator{&statement, totals});
    }
  }

  // Whole groups run with no mask. The last group runs under one even if it is whole, so a loop of one group,
  // as short rows have, takes the same branches whatever its length, unless that is always the same. A large
  // body is written only once, under a mask.
  void lane_for(const Statement& statement) {
    lanes_ = std::min<unsigned>(code_.target().lanes * statement.attribute, kernel::kMaxLanes);
    std::vector<bool> is_inner(registers_.size());
    open_accumulators(statement.blocks[1], is_inner);
    emit(statement.blocks[0]);
    Value* count = get(statement.operands[0]);
    Value* step = code_.getInt64(lanes_);
    const auto run_group = [&](Value* first, Value* mask) {
      registers_[statement.result.id].value = first;
      emit_masked(statement.blocks[1], loop_mask_ = mask);
      return code_.CreateNSWAdd(first, step);
    };
    const auto run_masked = [&](Value* first, Value* left) {
      loop_count_ = left;
      Value* limit = code_.CreateVectorSplat(lanes_, code_.cast(kIndex, ScalarKind::i32, left));
      return run_group(first, code_.CreateICmpSLT(code_.lane_numbers(ScalarKind::i32, lanes_), limit));
    };
    const bool polls = polls_each_round(statement);
    const bool has_one_body = is_large(statement.blocks[1]);
    const unsigned longest_tail = is_invariant(statement.operands[0]) ? lanes_ - 1 : lanes_;
    Value* last = has_one_body ? count : code_.CreateSub(count, code_.getInt64(longest_tail));
    Value* tail = code_.loop(
        code_.getInt64(0), [&](Value* i) { return code_.CreateICmpSLT(i, last); },
        [&](Value* i) {
          if (polls) exits_.poll();
          if (!has_one_body) return run_group(i, nullptr);
          is_whole_ = code_.CreateICmpSGE(code_.CreateSub(count, i), step);
          return run_masked(i, code_.CreateSelect(is_whole_, step, code_.CreateSub(count, i)));
        });
    is_whole_ = nullptr;
    if (!polls) exits_.spend(tail);
    if (!has_one_body)
      code_.branch(code_.CreateICmpSLT(tail, count), [&] { run_masked(tail, code_.CreateSub(count, tail)); });
    emit(statement.blocks[2]);
    lanes_ = 1;
    for (const auto& [id, accumulator] : std::exchange(accumulators_, {})) {
      const Operand& local = accumulator.site->result;
      const ir::BinaryOp op = accumulator.site->binary_op();
      Value* total = code_.reduce(
          op, local.kind, code_.CreateLoad(accumulator.totals->getAllocatedType(), accumulator.totals));
      assign(local, code_.binary(op, local.kind, read(local), total));
    }
  }

  Instructions code_;
  Exits exits_;
  llvm::Function& function_;
  std::vector<Shape> shapes_;
  std::vector<Register> registers_;
  std::map<std::int32_t, Accumulator> accumulators_;
  unsigned lanes_ = 1;
  int loop_depth_ = 0;
  Value* mask_ = nullptr;        ///< The active lanes, or null if all are.
  Value* loop_mask_ = nullptr;   ///< The lanes of the current group, which are its first ones.
  Value* loop_count_ = nullptr;  ///< How many those are, if there is a mask.
  Value* is_whole_ = nullptr;    ///< If one body serves all groups, whether this one has every lane.
  SingleLane* single_ = nullptr;
};

}  // namespace

void emit(const kernel::Kernel& kernel, const Target& target, llvm::Function& function) {
  Emitter(kernel, target, function).emit_function(kernel.body);
}

}  // namespace spotweld::compiler::cpu
