// The part of `Instructions` that computes.

#include <cmath>
#include <limits>

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include "compiler/cpu/elementary.h"
#include "compiler/cpu/externals.h"
#include "compiler/cpu/instructions.h"
#include "ir/core/error.h"

namespace spotweld::compiler::cpu {

using ir::BinaryOp;
using ir::UnaryOp;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

llvm::Type* Instructions::type_of(ScalarKind kind, unsigned lanes) {
  llvm::Type* type = getIntNTy(kind == ScalarKind::boolean ? 1 : 8 * size_of(kind));
  if (is_float(kind)) type = kind == ScalarKind::f32 ? getFloatTy() : getDoubleTy();
  return lanes == 1 ? type : llvm::FixedVectorType::get(type, lanes);
}

llvm::Constant* Instructions::constant(ir::Scalar value, unsigned lanes) {
  llvm::Type* type = type_of(value.kind, lanes);
  const llvm::APInt bits = llvm::APInt(64, value.bits).zextOrTrunc(type->getScalarSizeInBits());
  if (!is_float(value.kind)) return llvm::ConstantInt::get(type, bits);
  return llvm::ConstantFP::get(type, llvm::APFloat(type->getScalarType()->getFltSemantics(), bits));
}

unsigned Instructions::lanes_of(const Value* value) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return vector == nullptr ? 1 : vector->getNumElements();
}

llvm::Constant* Instructions::lane_numbers(ScalarKind kind, unsigned lanes) {
  llvm::SmallVector<llvm::Constant*> numbers;
  for (unsigned lane = 0; lane < lanes; ++lane) numbers.push_back(constant({kind, lane}));
  return llvm::ConstantVector::get(numbers);
}

Value* Instructions::unary(UnaryOp op, ScalarKind kind, Value* x) {
  // clang-format off
  switch (op) {
    case UnaryOp::negate: return is_float(kind) ? CreateFNeg(x) : CreateNeg(x);
    case UnaryOp::invert: return CreateNot(x);
    case UnaryOp::floor: return CreateUnaryIntrinsic(intrinsic::floor, x);
    case UnaryOp::ceil: return CreateUnaryIntrinsic(intrinsic::ceil, x);
    case UnaryOp::sqrt: return CreateUnaryIntrinsic(intrinsic::sqrt, x);
    case UnaryOp::tanh: return inline_tanh(*this, x);
    case UnaryOp::log1p: return inline_log1p(*this, x);
    case UnaryOp::abs:
      if (is_float(kind)) return CreateUnaryIntrinsic(intrinsic::fabs, x);
      return is_signed(kind) ? CreateBinaryIntrinsic(intrinsic::abs, x, getFalse()) : x;
    default: return call_math(name_of(op), kind, {x});
  }
  // clang-format on
}

Value* Instructions::binary(BinaryOp op, ScalarKind kind, Value* x, Value* y) {
  const bool floats = is_float(kind);
  const auto shift_count = [&] { return CreateAnd(y, 8 * size_of(kind) - 1); };
  const auto pick = [&](intrinsic::ID for_floats, intrinsic::ID for_signed, intrinsic::ID for_unsigned) {
    return CreateBinaryIntrinsic(floats ? for_floats : is_signed(kind) ? for_signed : for_unsigned, x, y);
  };
  // clang-format off
  switch (op) {
    case BinaryOp::add: return floats ? CreateFAdd(x, y) : CreateAdd(x, y);
    case BinaryOp::subtract: return floats ? CreateFSub(x, y) : CreateSub(x, y);
    case BinaryOp::multiply: return floats ? CreateFMul(x, y) : CreateMul(x, y);
    case BinaryOp::divide: return floats ? CreateFDiv(x, y) : divide(op, kind, x, y);
    case BinaryOp::remainder: return floats ? CreateFRem(x, y) : divide(op, kind, x, y);
    case BinaryOp::bit_and: return CreateAnd(x, y);
    case BinaryOp::bit_or: return CreateOr(x, y);
    case BinaryOp::bit_xor: return CreateXor(x, y);
    case BinaryOp::shift_left: return CreateShl(x, shift_count());
    case BinaryOp::shift_right: return is_signed(kind) ? CreateAShr(x, shift_count()) : CreateLShr(x, shift_count());
    case BinaryOp::min: return pick(intrinsic::minimum, intrinsic::smin, intrinsic::umin);
    case BinaryOp::max: return pick(intrinsic::maximum, intrinsic::smax, intrinsic::umax);
    case BinaryOp::pow: return inline_pow(*this, x, y);
    default: return compare(op, kind, x, y);
  }
  // clang-format on
}

Value* Instructions::compare(BinaryOp op, ScalarKind kind, Value* x, Value* y) {
  using Compare = llvm::CmpInst;
  const auto pick = [&](Compare::Predicate for_floats, Compare::Predicate for_signed,
                        Compare::Predicate for_unsigned) {
    return CreateCmp(is_float(kind) ? for_floats : is_signed(kind) ? for_signed : for_unsigned, x, y);
  };
  // clang-format off
  switch (op) {
    case BinaryOp::equal: return pick(Compare::FCMP_OEQ, Compare::ICMP_EQ, Compare::ICMP_EQ);
    case BinaryOp::not_equal: return pick(Compare::FCMP_UNE, Compare::ICMP_NE, Compare::ICMP_NE);
    case BinaryOp::less: return pick(Compare::FCMP_OLT, Compare::ICMP_SLT, Compare::ICMP_ULT);
    case BinaryOp::less_equal: return pick(Compare::FCMP_OLE, Compare::ICMP_SLE, Compare::ICMP_ULE);
    case BinaryOp::greater: return pick(Compare::FCMP_OGT, Compare::ICMP_SGT, Compare::ICMP_UGT);
    case BinaryOp::greater_equal: return pick(Compare::FCMP_OGE, Compare::ICMP_SGE, Compare::ICMP_UGE);
    default: internal_error("not a comparison");
  }
  // clang-format on
}

Value* Instructions::cast(ScalarKind from, ScalarKind to, Value* x) {
  llvm::Type* type = type_of(to, lanes_of(x));
  if (to == ScalarKind::boolean)
    return compare(BinaryOp::not_equal, from, x, llvm::Constant::getNullValue(x->getType()));
  if (is_float(from)) return is_float(to) ? CreateFPCast(x, type) : saturate(from, to, x);
  if (is_float(to)) return is_signed(from) ? CreateSIToFP(x, type) : CreateUIToFP(x, type);
  return CreateIntCast(x, type, is_signed(from));
}

// LLVM's own saturating conversions take vectors apart on x86.
Value* Instructions::saturate(ScalarKind from, ScalarKind to, Value* x) {
  const unsigned lanes = lanes_of(x);
  const ir::Scalar lowest = identity(BinaryOp::max, to);
  const int digits = static_cast<int>(8 * size_of(to)) - (is_signed(to) ? 1 : 0);
  Value* too_high = CreateFCmpOGE(x, constant(convert(ir::Scalar::of(std::ldexp(1.0, digits)), from), lanes));
  Value* too_low = CreateFCmpOLE(x, constant(convert(lowest, from), lanes));
  Value* value = is_signed(to) ? CreateFPToSI(x, type_of(to, lanes)) : CreateFPToUI(x, type_of(to, lanes));
  value = CreateSelect(too_high, constant(identity(BinaryOp::min, to), lanes), value);
  value = CreateSelect(too_low, constant(lowest, lanes), value);
  return CreateSelect(CreateFCmpUNO(x, x), constant({to, 0}, lanes), value);
}

// A scalar goes through the vector function too, so that it gets the same bits as it would in a lane.
Value* Instructions::call_math(std::string_view name, ScalarKind kind, llvm::ArrayRef<Value*> arguments) {
  const unsigned lanes = lanes_of(arguments[0]);
  const unsigned width = target_.register_bits / 8 / size_of(kind);
  llvm::Type* type = type_of(kind, width);
  const llvm::FunctionCallee callee = function_.getParent()->getOrInsertFunction(
      vector_function(name, kind, target_.register_bits),
      llvm::FunctionType::get(type, llvm::SmallVector<llvm::Type*>(arguments.size(), type), false));
  llvm::SmallVector<Value*> parts;
  for (unsigned start = 0; start < lanes; start += width) {
    llvm::SmallVector<Value*> registers;
    for (Value* x : arguments)
      registers.push_back(lanes == 1 ? CreateVectorSplat(width, x) : lanes_from(x, start, width));
    llvm::CallInst* call = CreateCall(callee, registers);
    call->setDoesNotAccessMemory();
    call->setDoesNotThrow();
    call->addFnAttr(llvm::Attribute::WillReturn);
    parts.push_back(call);
  }
  if (lanes == 1) return CreateExtractElement(parts[0], std::uint64_t{0});
  return parts.size() == 1 ? parts[0] : llvm::concatenateVectors(*this, parts);
}

Value* Instructions::lanes_from(Value* x, unsigned first, unsigned count) {
  return count == lanes_of(x) ? x : CreateShuffleVector(x, llvm::createSequentialMask(first, count, 0));
}

Value* Instructions::reduce(BinaryOp op, ScalarKind kind, Value* x) {
  for (unsigned half = lanes_of(x) / 2; half > 1; half /= 2) {
    Value* low = lanes_from(x, 0, half);
    x = binary(op, kind, low, lanes_from(x, half, half));
  }
  Value* low = CreateExtractElement(x, std::uint64_t{0});
  return binary(op, kind, low, CreateExtractElement(x, 1));
}

void Instructions::fold_into(BinaryOp op, ScalarKind kind, Value* pointer, Value* x, Value* mask) {
  const unsigned width = std::min<unsigned>(target_.register_bits / 8 / size_of(kind), lanes_of(x));
  Value* totals = CreateLoad(type_of(kind, width), pointer);
  for (unsigned start = 0; start < lanes_of(x); start += width) {
    Value* part = lanes_from(x, start, width);
    Value* own = lanes_from(mask, start, width);
    // Without mask registers, it is cheaper to choose what is combined than what is kept.
    totals = target_.register_bits == 512
                 ? CreateSelect(own, binary(op, kind, totals, part), totals)
                 : binary(op, kind, totals, CreateSelect(own, part, constant(identity(op, kind), width)));
  }
  CreateStore(totals, pointer);
}

Value* Instructions::scan(BinaryOp op, ScalarKind kind, Value* x) {
  const unsigned lanes = lanes_of(x);
  for (unsigned distance = 1; distance < lanes; distance *= 2)
    x = binary(op, kind, shift_lanes(x, constant(identity(op, kind), lanes), distance), x);
  return x;
}

Value* Instructions::shift_lanes(Value* x, Value* fill, unsigned distance) {
  const unsigned lanes = lanes_of(x);
  if (distance >= lanes) return fill;
  return CreateShuffleVector(fill, x, llvm::createSequentialMask(lanes - distance, lanes, 0));
}

}  // namespace spotweld::compiler::cpu
