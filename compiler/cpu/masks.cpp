#include "compiler/cpu/masks.h"

#include <llvm/ADT/EquivalenceClasses.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace spotweld::compiler::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;

bool is_mask(const Value* value) {
  return value->getType()->isVectorTy() && value->getType()->isIntOrIntVectorTy(1);
}

unsigned lanes_of(const Value* mask) {
  return llvm::cast<llvm::FixedVectorType>(mask->getType())->getNumElements();
}

/// Whether it makes a mask of masks, in a way that works at any width.
bool is_logic(const Instruction& instruction) {
  return is_mask(&instruction) &&
         (instruction.isBitwiseLogicOp() ||
          llvm::isa<llvm::PHINode, llvm::SelectInst, llvm::FreezeInst, llvm::ShuffleVectorInst>(instruction));
}

/// Above 0 for a vector of 64-bit values, and below for one of narrower numbers.
int vote_of(const Value* value) {
  const llvm::Type* type = value->getType();
  if (!type->isVectorTy() || is_mask(value)) return 0;
  return type->getScalarSizeInBits() == 64 || type->isPtrOrPtrVectorTy() ? 1 : -1;
}

class Widener {
 public:
  explicit Widener(llvm::Function& function) : code_(function.getContext()) {
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
      for (Instruction& instruction : *block) instructions_.push_back(&instruction);
    }
  }

  void run() {
    choose_widths();
    for (Instruction* instruction : instructions_) {
      code_.SetInsertPoint(instruction);
      if (is_logic(*instruction)) {
        Value* made = logic(*instruction);
        wide_[instruction] = made;
        continue;
      }
      feed(*instruction);
      if (!is_mask(instruction)) continue;
      code_.SetInsertPoint(instruction->getNextNode());
      wide_[instruction] = opaque(spread(*instruction));
    }
    for (Instruction* instruction : instructions_) {
      if (auto* phi = llvm::dyn_cast<llvm::PHINode>(instruction); phi != nullptr && is_mask(phi)) join(*phi);
    }
    for (Instruction* instruction : instructions_) {
      if (!is_logic(*instruction)) continue;
      instruction->replaceAllUsesWith(llvm::PoisonValue::get(instruction->getType()));
      instruction->eraseFromParent();
    }
  }

 private:
  // Masks that meet have one width.
  void choose_widths() {
    for (Instruction* instruction : instructions_) {
      if (is_mask(instruction)) families_.insert(instruction);
      if (!is_logic(*instruction)) continue;
      for (Value* operand : instruction->operands()) {
        if (is_mask(operand) && llvm::isa<Instruction>(operand)) families_.unionSets(instruction, operand);
      }
    }
    for (Instruction* mask : instructions_) {
      if (!is_mask(mask)) continue;
      int& votes = votes_[families_.getLeaderValue(mask)];
      if (llvm::isa<llvm::CmpInst>(mask)) votes += vote_of(mask->getOperand(0));
      for (const Value* user : mask->users()) votes += vote_of(user);
    }
  }

  llvm::Type* wide_type(Instruction& mask) {
    return mask.getType()->getWithNewBitWidth(votes_.lookup(families_.getLeaderValue(&mask)) > 0 ? 64 : 32);
  }

  Value* wide(Value* mask, llvm::Type* like) {
    Value* known = wide_.lookup(mask);
    return code_.CreateSExtOrTrunc(known != nullptr ? known : mask,
                                   mask->getType()->getWithNewBitWidth(like->getScalarSizeInBits()));
  }

  // Instruction selection cannot see through a fence, and so cannot narrow what lies beyond it.
  Value* opaque(Value* x) {
    llvm::Type* type = x->getType();
    llvm::Type* floats =
        type->getWithNewType(type->getScalarSizeInBits() == 64 ? code_.getDoubleTy() : code_.getFloatTy());
    return code_.CreateBitCast(code_.CreateArithmeticFence(code_.CreateBitCast(x, floats), floats), type);
  }

  Value* spread(Instruction& mask) {
    llvm::Type* type = wide_type(mask);
    const unsigned lanes = lanes_of(&mask);
    const bool is_bits = llvm::isa<llvm::BitCastInst>(mask) && mask.getOperand(0)->getType()->isIntegerTy();
    if (!is_bits || lanes > type->getScalarSizeInBits()) return code_.CreateSExt(&mask, type);
    llvm::SmallVector<llvm::Constant*> own;
    for (unsigned lane = 0; lane < lanes; ++lane)
      own.push_back(llvm::ConstantInt::get(type->getScalarType(), std::uint64_t{1} << lane));
    Value* bit = llvm::ConstantVector::get(own);
    Value* all = code_.CreateVectorSplat(lanes, code_.CreateZExt(mask.getOperand(0), type->getScalarType()));
    return code_.CreateSExt(code_.CreateICmpEQ(code_.CreateAnd(all, bit), bit), type);
  }

  Value* logic(Instruction& mask) {
    llvm::Type* type = wide_type(mask);
    const auto operand = [&](unsigned number) { return wide(mask.getOperand(number), type); };
    if (llvm::isa<llvm::PHINode>(mask)) return code_.CreatePHI(type, mask.getNumOperands());
    if (llvm::isa<llvm::FreezeInst>(mask)) return code_.CreateFreeze(operand(0));
    if (llvm::isa<llvm::SelectInst>(mask) && !is_mask(mask.getOperand(0)))
      return code_.CreateSelect(mask.getOperand(0), operand(1), operand(2));
    Value* first = operand(0);
    Value* second = operand(1);
    if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&mask))
      return code_.CreateShuffleVector(first, second, shuffle->getShuffleMask());
    if (llvm::isa<llvm::SelectInst>(mask)) return select(first, second, operand(2));
    return code_.CreateBinOp(static_cast<Instruction::BinaryOps>(mask.getOpcode()), first, second);
  }

  // What is not chosen may be poison, which a bitwise operation would pass on.
  Value* select(Value* condition, Value* on_true, Value* on_false) {
    using namespace llvm::PatternMatch;
    llvm::Type* type = condition->getType();
    const auto bits = [&](Value* x) { return code_.CreateBitCast(code_.CreateFreeze(x), type); };
    const auto typed = [&](Value* x) { return code_.CreateBitCast(x, on_true->getType()); };
    if (match(on_false, m_Zero())) return typed(code_.CreateAnd(condition, bits(on_true)));
    if (match(on_true, m_Zero())) return typed(code_.CreateAnd(code_.CreateNot(condition), bits(on_false)));
    if (match(on_true, m_AllOnes())) return typed(code_.CreateOr(condition, bits(on_false)));
    return code_.CreateSelect(code_.CreateIsNeg(condition), on_true, on_false);
  }

  void join(llvm::PHINode& phi) {
    auto* joined = llvm::cast<llvm::PHINode>(wide_.lookup(&phi));
    for (llvm::BasicBlock* from : phi.blocks())
      joined->addIncoming(wide(phi.getIncomingValueForBlock(from), joined->getType()), from);
  }

  // Gives an instruction its masks from the signs of the wide ones, unless it follows their comparison.
  void feed(Instruction& user) {
    for (llvm::Use& use : user.operands()) {
      const auto* mask = llvm::dyn_cast<Instruction>(use.get());
      if (mask == nullptr || !is_mask(mask)) continue;
      if (llvm::isa<llvm::CmpInst>(mask) && mask->getParent() == user.getParent()) continue;
      const bool is_choice = llvm::isa<llvm::SelectInst>(user) && user.getType()->getScalarSizeInBits() >= 32;
      if (is_choice) {
        user.replaceAllUsesWith(select(wide(use, user.getType()), user.getOperand(1), user.getOperand(2)));
        use.set(llvm::PoisonValue::get(mask->getType()));
      } else {
        use.set(code_.CreateIsNeg(wide_.lookup(mask)));
      }
    }
  }

  llvm::IRBuilder<> code_;
  std::vector<Instruction*> instructions_;  ///< Each after those that it reads, but for phis.
  llvm::EquivalenceClasses<Value*> families_;
  llvm::DenseMap<const Value*, int> votes_;
  llvm::DenseMap<const Value*, Value*> wide_;
};

}  // namespace

void widen_masks(llvm::Function& function) {
  llvm::EliminateUnreachableBlocks(function);
  Widener(function).run();
}

}  // namespace spotweld::compiler::cpu
