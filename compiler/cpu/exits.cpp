#include "compiler/cpu/exits.h"

#include <llvm/IR/MDBuilder.h>

#include "compiler/kernel/ir/abi.h"

namespace spotweld::compiler::cpu {
namespace {

using kernel::Opcode;
using llvm::Value;

constexpr std::int64_t kFuel = 1 << 18;

}  // namespace

Exits::Exits(Instructions& code, Value* task)
    : code_(code), task_(task), fuel_(code.new_slot(code.getInt64Ty())) {
  code_.CreateStore(code_.getInt64(kFuel), fuel_);
}

void Exits::seldom(Value* condition, const char* name, const std::function<void(llvm::BasicBlock*)>& body) {
  llvm::BasicBlock* taken = code_.new_block(name);
  llvm::BasicBlock* passed = code_.new_block("passed");
  code_.CreateCondBr(condition, taken, passed,
                     llvm::MDBuilder(code_.getContext()).createUnlikelyBranchWeights());
  code_.SetInsertPoint(taken);
  body(passed);
  code_.SetInsertPoint(passed);
}

void Exits::leave_if(Value* condition, std::int32_t status) {
  seldom(condition, "failed", [&](llvm::BasicBlock*) { code_.CreateRet(code_.getInt32(status)); });
}

Value* Exits::spend(Value* rounds) {
  Value* left = code_.CreateSub(code_.CreateLoad(code_.getInt64Ty(), fuel_), rounds);
  code_.CreateStore(left, fuel_);
  return left;
}

void Exits::poll() {
  seldom(code_.CreateIsNeg(spend(code_.getInt64(1))), "poll", [&](llvm::BasicBlock* passed) {
    code_.CreateStore(code_.getInt64(kFuel), fuel_);
    Value* asks = code_.CreateConstGEP1_32(code_.getInt8Ty(), task_, offsetof(kernel::TaskHeader, goes_on));
    Value* goes_on = code_.CreateCall(llvm::FunctionType::get(code_.getInt64Ty(), code_.getPtrTy(), false),
                                      code_.CreateLoad(code_.getPtrTy(), asks), task_);
    leave_if(code_.CreateIsNull(goes_on), kernel::kStopped);
    code_.CreateBr(passed);
  });
}

bool polls_each_round(const kernel::Statement& loop) {
  bool polls = loop.is_open_ended;
  for (const kernel::Block& block : loop.blocks) {
    for_each_statement(block, [&](const kernel::Statement& inner) {
      polls |= inner.is_open_ended || inner.opcode == Opcode::serial_for || inner.opcode == Opcode::lane_for;
    });
  }
  return polls;
}

}  // namespace spotweld::compiler::cpu
