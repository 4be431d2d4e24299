// The part of `Instructions` that divides integers, which x86 cannot do in lanes.

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include "compiler/cpu/externals.h"
#include "compiler/cpu/instructions.h"

namespace spotweld::compiler::cpu {
namespace {

using llvm::Value;

// The high half of the unsigned product.
Value* multiply_high(Instructions& code, Value* x, Value* y) {
  const unsigned bits = x->getType()->getScalarSizeInBits();
  if (bits < 64) {
    llvm::Type* wide = x->getType()->getWithNewBitWidth(2 * bits);
    Value* left = code.CreateZExt(x, wide);
    return code.CreateTrunc(code.CreateLShr(code.CreateMul(left, code.CreateZExt(y, wide)), bits),
                            x->getType());
  }
  const auto low = [&](Value* word) { return code.CreateAnd(word, 0xFFFFFFFF); };
  const auto high = [&](Value* word) { return code.CreateLShr(word, 32); };
  const auto multiply_add = [&](Value* a, Value* b, Value* c) {
    return code.CreateAdd(code.CreateMul(a, b), c);
  };
  Value* x_low = low(x);
  Value* x_high = high(x);
  Value* y_low = low(y);
  Value* y_high = high(y);
  Value* first = multiply_add(x_high, y_low, high(code.CreateMul(x_low, y_low)));
  Value* second = multiply_add(x_low, y_high, low(first));
  Value* third = multiply_add(x_high, y_high, high(first));
  return code.CreateAdd(third, high(second));
}

// Granlund and Montgomery's unsigned division. LLVM hoists what depends only on the divisor.
Value* divide_by_multiplying(Instructions& code, Value* x, Value* divisor) {
  llvm::Type* type = divisor->getType();
  const unsigned bits = type->getScalarSizeInBits();
  const auto in_lanes = [&](Value* scalar) {
    return code.CreateVectorSplat(Instructions::lanes_of(x), scalar);
  };
  llvm::Type* word = code.getInt64Ty();
  llvm::FunctionCallee callee =
      code.GetInsertBlock()->getModule()->getOrInsertFunction(kDivisionMultiplier, word, word, word);
  auto* function = llvm::cast<llvm::Function>(callee.getCallee());
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  function->setSpeculatable();
  Value* multiplier =
      code.CreateTrunc(code.CreateCall(callee, {code.CreateZExt(divisor, word), code.getInt64(bits)}), type);
  Value* one = llvm::ConstantInt::get(type, 1);
  Value* zeros =
      code.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, code.CreateSub(divisor, one), code.getFalse());
  Value* shift = code.CreateSub(llvm::ConstantInt::get(type, bits), zeros);
  Value* first_shift = code.CreateBinaryIntrinsic(llvm::Intrinsic::umin, shift, one);
  Value* high = multiply_high(code, x, in_lanes(multiplier));
  Value* rest = code.CreateSub(x, high);
  Value* sum = code.CreateAdd(high, code.CreateLShr(rest, in_lanes(first_shift)));
  return code.CreateLShr(sum, in_lanes(code.CreateSub(shift, first_shift)));
}

Value* divide_by_scalar(Instructions& code, ScalarKind kind, Value* x, Value* divisor) {
  if (!is_signed(kind)) return divide_by_multiplying(code, x, divisor);
  Value* size = code.unary(ir::UnaryOp::abs, kind, x);
  Value* quotient = divide_by_multiplying(code, size, code.unary(ir::UnaryOp::abs, kind, divisor));
  Value* signs = code.CreateXor(x, code.CreateVectorSplat(Instructions::lanes_of(x), divisor));
  Value* flip = code.CreateAShr(signs, 8 * size_of(kind) - 1);
  return code.CreateSub(code.CreateXor(quotient, flip), flip);
}

// Exact, since the float has so many more bits that no quotient rounds up to the next integer.
Value* divide_as_floats(Instructions& code, ScalarKind kind, Value* x, Value* y) {
  const ScalarKind real = size_of(kind) == 4 ? ScalarKind::f64 : ScalarKind::f32;
  Value* dividend = code.cast(kind, real, x);
  Value* quotient = code.CreateFDiv(dividend, code.cast(kind, real, y));
  return is_signed(kind) ? code.CreateFPToSI(quotient, x->getType())
                         : code.CreateFPToUI(quotient, x->getType());
}

}  // namespace

// The hardware traps on a zero divisor, which an idle lane may hold, and on MIN / -1. Both divide by 1.
Value* Instructions::divide(ir::BinaryOp op, ScalarKind kind, Value* x, Value* y) {
  const auto not_zero = [&](Value* given) {
    return CreateSelect(CreateIsNull(given), llvm::ConstantInt::get(given->getType(), 1), given);
  };
  const auto finish = [&](Value* quotient, Value* divisor) {
    return op == ir::BinaryOp::divide ? quotient : CreateSub(x, CreateMul(quotient, divisor));
  };
  // For a constant, LLVM itself multiplies.
  const bool is_ours = lanes_of(x) > 1 && !llvm::isa<llvm::Constant>(y);
  if (Value* shared = is_ours ? llvm::getSplatValue(y) : nullptr)
    return finish(divide_by_scalar(*this, kind, x, not_zero(shared)), y);
  Value* divisor = not_zero(y);
  Value* negates = CreateICmpEQ(y, llvm::Constant::getAllOnesValue(y->getType()));
  if (is_signed(kind)) divisor = CreateSelect(negates, llvm::ConstantInt::get(y->getType(), 1), divisor);
  Value* answer = nullptr;
  if (is_ours && size_of(kind) < 8) {
    answer = finish(divide_as_floats(*this, kind, x, divisor), divisor);
  } else if (op == ir::BinaryOp::divide) {
    answer = is_signed(kind) ? CreateSDiv(x, divisor) : CreateUDiv(x, divisor);
  } else {
    answer = is_signed(kind) ? CreateSRem(x, divisor) : CreateURem(x, divisor);
  }
  return is_signed(kind) && op == ir::BinaryOp::divide ? CreateSelect(negates, CreateNeg(x), answer) : answer;
}

}  // namespace spotweld::compiler::cpu
