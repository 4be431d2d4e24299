// The part of `Instructions` that deals in blocks, masks and memory.

#include "compiler/cpu/instructions.h"

#include <algorithm>

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

namespace spotweld::compiler::cpu {
namespace {

using llvm::Value;

// Inputs are read in place, however they are aligned.
constexpr llvm::Align kAnyAlignment;
constexpr std::uint64_t kCacheLine = 64;
constexpr std::int64_t kPage = 4096;
constexpr unsigned kPermutedWords = 8;

/// For each mask of `lanes` lanes, eight bytes that number the 32-bit words of its set lanes, in order.
llvm::GlobalVariable* permutation_table(llvm::Module& module, unsigned lanes) {
  const std::string name = "front" + std::to_string(lanes);
  if (llvm::GlobalVariable* known = module.getNamedGlobal(name)) return known;
  std::vector<std::uint8_t> table(std::size_t{kPermutedWords} << lanes);
  for (unsigned mask = 0; mask < 1U << lanes; ++mask) {
    unsigned next = mask * kPermutedWords;
    for (unsigned word = 0; word < kPermutedWords; ++word) {
      if (((mask >> (word * lanes / kPermutedWords)) & 1U) != 0) table[next++] = word;
    }
  }
  llvm::Constant* bytes = llvm::ConstantDataArray::get(module.getContext(), table);
  return new llvm::GlobalVariable(module, bytes->getType(), true, llvm::GlobalValue::PrivateLinkage, bytes,
                                  name);
}

}  // namespace

Instructions::Instructions(llvm::Function& function, Target target)
    : IRBuilder(function.getContext()), function_(function), target_(std::move(target)) {
  SetInsertPoint(new_block("entry"));
}

llvm::BasicBlock* Instructions::new_block(const char* name) {
  return llvm::BasicBlock::Create(getContext(), name, &function_);
}

llvm::AllocaInst* Instructions::new_slot(llvm::Type* type) {
  llvm::BasicBlock& entry = function_.getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

void Instructions::branch(Value* condition, const std::function<void()>& on_true,
                          const std::function<void()>& on_false) {
  llvm::BasicBlock* first = new_block("then");
  llvm::BasicBlock* second = new_block("else");
  llvm::BasicBlock* join = new_block("join");
  CreateCondBr(condition, first, second);
  SetInsertPoint(first);
  on_true();
  CreateBr(join);
  SetInsertPoint(second);
  if (on_false) on_false();
  CreateBr(join);
  SetInsertPoint(join);
}

Value* Instructions::loop(Value* initial, const std::function<Value*(Value*)>& holds,
                          const std::function<Value*(Value*)>& body) {
  llvm::AllocaInst* slot = new_slot(initial->getType());
  llvm::BasicBlock* top = new_block("loop");
  llvm::BasicBlock* done = new_block("done");
  const auto go_on = [&](Value* value) {
    CreateStore(value, slot);
    CreateCondBr(holds(value), top, done);
  };
  go_on(initial);
  SetInsertPoint(top);
  go_on(body(CreateLoad(initial->getType(), slot)));
  SetInsertPoint(done);
  return CreateLoad(initial->getType(), slot);
}

Value* Instructions::bits_of(Value* mask) {
  return CreateZExt(CreateBitCast(mask, getIntNTy(lanes_of(mask))), getInt64Ty());
}
Value* Instructions::any(Value* mask) { return lanes_of(mask) == 1 ? mask : CreateIsNotNull(bits_of(mask)); }
Value* Instructions::count(Value* mask) {
  return CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, bits_of(mask));
}
Value* Instructions::first(Value* bits) {
  return CreateBinaryIntrinsic(llvm::Intrinsic::cttz, bits, getTrue());
}
Value* Instructions::last(Value* bits) {
  return CreateXor(CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, bits, getTrue()), 63);
}

Value* Instructions::middle(Value* mask) {
  const unsigned lane = lanes_of(mask) / 2;
  return CreateSelect(CreateExtractElement(mask, lane), getInt64(lane), first(bits_of(mask)));
}

Value* Instructions::pointer(ScalarKind kind, Value* address, Value* index) {
  return pointer(kind, address, index, getInt64(size_of(kind)));
}

Value* Instructions::pointer(ScalarKind kind, Value* address, Value* index, Value* stride) {
  Value* base = CreateIntToPtr(address, address->getType()->getWithNewType(getPtrTy()));
  if (stride == getInt64(size_of(kind))) return CreateGEP(getIntNTy(8 * size_of(kind)), base, index);
  const unsigned lanes = std::max(lanes_of(index), lanes_of(stride));
  const auto widen = [&](Value* x) { return lanes_of(x) == lanes ? x : CreateVectorSplat(lanes, x); };
  index = widen(index);
  return CreateGEP(getInt8Ty(), base, CreateMul(index, widen(stride)));
}

Value* Instructions::load(ScalarKind kind, Value* pointer, unsigned lanes, Value* mask) {
  if (kind == ScalarKind::boolean) return CreateIsNotNull(load(ScalarKind::u8, pointer, lanes, mask));
  llvm::Type* type = type_of(kind, lanes);
  llvm::Constant* zeros = llvm::Constant::getNullValue(type);
  if (lanes_of(pointer) > 1 && (!target_.has_fast_gathers() || size_of(kind) < 4))
    return gather_in_turn(kind, pointer, mask);
  if (lanes_of(pointer) > 1) return CreateMaskedGather(type, pointer, kAnyAlignment, mask, zeros);
  if (mask != nullptr && size_of(kind) < 4 && lanes > 1 && target_.register_bits < 512)
    return load_narrow(kind, pointer, mask);
  if (mask != nullptr) return CreateMaskedLoad(type, pointer, kAnyAlignment, mask, zeros);
  return CreateAlignedLoad(type, pointer, kAnyAlignment);
}

// LLVM would branch on each lane's mask. All of a page can be read if any of it can.
Value* Instructions::load_narrow(ScalarKind kind, Value* pointer, Value* mask) {
  const unsigned lanes = lanes_of(mask);
  llvm::Type* type = type_of(kind, lanes);
  llvm::Constant* zeros = llvm::Constant::getNullValue(type);
  llvm::AllocaInst* loaded = new_slot(type);
  Value* offset = CreateAnd(CreatePtrToInt(pointer, getInt64Ty()), kPage - 1);
  Value* is_in_one_page = CreateICmpULE(offset, getInt64(kPage - lanes * size_of(kind)));
  branch(
      is_in_one_page,
      [&] {
        Value* from = CreateSelect(any(mask), pointer, new_slot(type));
        CreateStore(CreateSelect(mask, CreateFreeze(CreateAlignedLoad(type, from, kAnyAlignment)), zeros),
                    loaded);
      },
      [&] {
        // A loop, since it is rare, and code for each lane would take long to compile.
        llvm::AllocaInst* bytes = new_slot(type);
        CreateStore(zeros, bytes);
        Value* bits = CreateZExt(bits_of(mask), getInt64Ty());
        loop(
            bits, [&](Value* left) { return CreateIsNotNull(left); },
            [&](Value* left) {
              Value* lane = CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, getTrue());
              store(load(kind, CreateGEP(type_of(kind, 1), pointer, lane), 1, nullptr),
                    CreateGEP(type_of(kind, 1), bytes, lane), nullptr);
              return CreateAnd(left, CreateSub(left, getInt64(1)));
            });
        CreateStore(CreateLoad(type, bytes), loaded);
      });
  return CreateLoad(type, loaded);
}

// The last load overlaps the one before, so that it reads nothing past the last element that is wanted.
Value* Instructions::load_spaced(ScalarKind kind, Value* pointer, unsigned lanes, unsigned step) {
  const unsigned last = (lanes - 1) * step + 1 - lanes;
  llvm::SmallVector<Value*> parts;
  for (unsigned part = 0; part < step; ++part)
    parts.push_back(load(kind, CreateConstGEP1_32(type_of(kind, 1), pointer, std::min(part * lanes, last)),
                         lanes, nullptr));
  llvm::SmallVector<int> picks;
  for (unsigned place = 0; picks.size() < lanes; place += step)
    picks.push_back(static_cast<int>(place < last ? place : place - last + (step - 1) * lanes));
  return CreateShuffleVector(llvm::concatenateVectors(*this, parts), picks);
}

// LLVM would branch on each lane's mask. Here an idle lane reads a zero instead.
Value* Instructions::gather_in_turn(ScalarKind kind, Value* pointers, Value* mask) {
  const unsigned lanes = lanes_of(pointers);
  if (mask != nullptr) pointers = CreateSelect(mask, pointers, CreateVectorSplat(lanes, zero_word()));
  Value* all = constant({kind, 0}, lanes);
  for (unsigned lane = 0; lane < lanes; ++lane)
    all = CreateInsertElement(all, load(kind, CreateExtractElement(pointers, lane), 1, nullptr), lane);
  return all;
}

Value* Instructions::load_bits(Value* address, Value* mask) {
  const unsigned lanes = lanes_of(address);
  Value* bytes =
      load(ScalarKind::u8, pointer(ScalarKind::u8, CreateLShr(address, 3), getInt64(0)), lanes, mask);
  Value* shift = CreateTrunc(CreateAnd(address, 7), bytes->getType());
  return CreateTrunc(CreateLShr(bytes, shift), type_of(ScalarKind::boolean, lanes));
}

// The run begins in as many whole bytes as it would fill, and may end in one more.
Value* Instructions::load_bit_run(Value* address, unsigned lanes) {
  const unsigned width = std::max(lanes, 8U);
  const auto bits_at = [&](Value* bit, unsigned count) {
    Value* byte = pointer(ScalarKind::u8, CreateLShr(bit, 3), getInt64(0));
    return CreateZExt(CreateAlignedLoad(getIntNTy(count), byte, kAnyAlignment), getIntNTy(2 * width));
  };
  Value* low = bits_at(address, width);
  Value* both = CreateOr(low, CreateShl(bits_at(CreateAdd(address, getInt64(lanes - 1)), 8), width));
  Value* run = CreateLShr(both, CreateZExtOrTrunc(CreateAnd(address, 7), both->getType()));
  return CreateBitCast(CreateTrunc(run, getIntNTy(lanes)), type_of(ScalarKind::boolean, lanes));
}

// One load, with no branch. Where that would run into the next page, it ends at the last byte instead.
Value* Instructions::load_bytes(Value* address, Value* count, Value* mask) {
  const unsigned lanes = lanes_of(address);
  const auto number = [&](std::int64_t value) { return constant(ir::Scalar::of(value), lanes); };
  Value* spare = CreateSub(number(8), count);
  Value* early =
      CreateSelect(CreateICmpSGT(CreateAnd(address, kPage - 1), number(kPage - 8)), spare, number(0));
  Value* from = pointer(ScalarKind::u8, CreateSub(address, early), getInt64(0));
  Value* has_any = CreateICmpSGT(count, number(0));
  Value* word = lanes > 1
                    ? load(ScalarKind::u64, from, lanes, mask == nullptr ? has_any : CreateAnd(mask, has_any))
                    : load(ScalarKind::u64, CreateSelect(has_any, from, zero_word()), 1, nullptr);
  const auto bits = [&](Value* bytes) { return CreateAnd(CreateShl(bytes, 3), 63); };
  return CreateLShr(CreateShl(word, bits(CreateSub(spare, early))), bits(spare));
}

// Most strings are short, and one wide move then costs less than the branches of `memcpy`.
void Instructions::copy(Value* to, Value* from, Value* count, bool has_room) {
  const auto at = [&](Value* address) { return CreateIntToPtr(address, getPtrTy()); };
  const auto exactly = [&] { CreateMemCpy(at(to), kAnyAlignment, at(from), kAnyAlignment, count); };
  if (!has_room) return exactly();
  constexpr unsigned kWidth = 64;
  Value* is_short = CreateICmpULT(CreateSub(count, getInt64(1)), getInt64(kWidth));
  Value* is_in_one_page = CreateICmpULE(CreateAnd(from, kPage - 1), getInt64(kPage - kWidth));
  branch(
      CreateAnd(is_short, is_in_one_page),
      [&] { store(load(ScalarKind::u8, at(from), kWidth, nullptr), at(to), nullptr); }, exactly);
}

// As with a copy, one wide comparison serves most strings.
Value* Instructions::same_memory(Value* left, Value* right, Value* count) {
  constexpr unsigned kWidth = 32;
  const auto at = [&](Value* address) { return CreateIntToPtr(address, getPtrTy()); };
  const auto is_in_one_page = [&](Value* address) {
    return CreateICmpULE(CreateAnd(address, kPage - 1), getInt64(kPage - kWidth));
  };
  llvm::AllocaInst* same = new_slot(getInt1Ty());
  const auto at_once = [&] {
    const auto bytes = [&](Value* address) {
      return CreateFreeze(load(ScalarKind::u8, at(address), kWidth, nullptr));
    };
    Value* differing = bits_of(CreateICmpNE(bytes(left), bytes(right)));
    CreateStore(CreateIsNull(CreateShl(differing, CreateSub(getInt64(64), count))), same);
  };
  const auto by_library = [&] {
    const llvm::FunctionCallee compare = function_.getParent()->getOrInsertFunction(
        "bcmp", getInt32Ty(), getPtrTy(), getPtrTy(), getInt64Ty());
    llvm::CallInst* call = CreateCall(compare, {at(left), at(right), count});
    call->setOnlyReadsMemory();
    call->setDoesNotThrow();
    CreateStore(CreateIsNull(call), same);
  };
  Value* is_short = CreateICmpULT(CreateSub(count, getInt64(1)), getInt64(kWidth));
  branch(CreateAnd(is_short, CreateAnd(is_in_one_page(left), is_in_one_page(right))), at_once, by_library);
  return CreateLoad(getInt1Ty(), same);
}

Value* Instructions::zero_word() {
  if (zero_word_ == nullptr) {
    zero_word_ = new_slot(getInt64Ty());
    llvm::IRBuilder<> entry(zero_word_->getParent(), std::next(zero_word_->getIterator()));
    entry.CreateStore(getInt64(0), zero_word_);
  }
  return zero_word_;
}

Value* Instructions::as_stored(Value* x) {
  return x->getType()->isIntOrIntVectorTy(1) ? CreateZExt(x, type_of(ScalarKind::u8, lanes_of(x))) : x;
}

void Instructions::store(Value* x, Value* pointer, Value* mask) {
  if (lanes_of(pointer) > 1) {
    CreateMaskedScatter(as_stored(x), pointer, kAnyAlignment, mask);
  } else if (mask != nullptr) {
    CreateMaskedStore(as_stored(x), pointer, kAnyAlignment, mask);
  } else {
    CreateAlignedStore(as_stored(x), pointer, kAnyAlignment);
  }
}

// Before AVX-512, masked stores are slow or absent. So each bit of the count stores so many lanes, or
// sends them to a slot that nothing reads.
void Instructions::store_front(Value* x, Value* pointer, Value* count) {
  x = as_stored(x);
  const unsigned lanes = lanes_of(x);
  if (target_.register_bits == 512) {
    Value* limit = CreateVectorSplat(lanes, CreateTrunc(count, getInt32Ty()));
    return store(x, pointer, CreateICmpSLT(lane_numbers(ScalarKind::i32, lanes), limit));
  }
  llvm::Type* element = x->getType()->getScalarType();
  llvm::AllocaInst* spilled = new_slot(x->getType());
  llvm::AllocaInst* unread = new_slot(x->getType());
  CreateStore(x, spilled);
  for (unsigned size = lanes; size > 0; size /= 2) {
    Value* first = CreateAnd(count, (lanes - 1) & ~(2 * size - 1));
    Value* part = size >= lanes / 2 ? lanes_from(x, 0, size)
                                    : CreateAlignedLoad(llvm::FixedVectorType::get(element, size),
                                                        CreateGEP(element, spilled, first), kAnyAlignment);
    Value* is_wanted = CreateIsNotNull(CreateAnd(count, size));
    store(part, CreateSelect(is_wanted, CreateGEP(element, pointer, first), unread), nullptr);
  }
}

void Instructions::prefetch(Value* pointer) {
  const unsigned lanes = lanes_of(pointer);
  for (unsigned lane = 0; lane < lanes; ++lane) {
    Value* one = lanes == 1 ? pointer : CreateExtractElement(pointer, lane);
    // For reading, into every level of the data cache.
    CreateIntrinsic(llvm::Intrinsic::prefetch, {getPtrTy()}, {one, getInt32(0), getInt32(3), getInt32(1)});
  }
}

void Instructions::prefetch_run(Value* pointer, std::uint64_t size, unsigned lanes) {
  for (std::uint64_t offset = 0; offset < size * lanes; offset += kCacheLine)
    prefetch(CreateConstGEP1_64(getInt8Ty(), pointer, offset));
}

// AVX2 has no compress instruction, but it can permute 32-bit words by a table. `x` has four 64-bit lanes,
// or eight narrower ones.
Value* Instructions::permute_to_front(Value* x, Value* bits) {
  const unsigned lanes = lanes_of(x);
  llvm::Type* words = type_of(ScalarKind::u32, kPermutedWords);
  Value* row = CreateGEP(getInt64Ty(), permutation_table(*function_.getParent(), lanes), bits);
  Value* order = CreateZExt(load(ScalarKind::u8, row, kPermutedWords, nullptr), words);
  const bool is_narrow = x->getType()->getScalarSizeInBits() < 32;
  Value* moved = CreateIntrinsic(llvm::Intrinsic::x86_avx2_permd, {},
                                 {is_narrow ? CreateZExt(x, words) : CreateBitCast(x, words), order});
  return is_narrow ? CreateTrunc(moved, x->getType()) : CreateBitCast(moved, x->getType());
}

void Instructions::compress(Value* x, Value* pointer, Value* mask, bool is_exact) {
  x = as_stored(x);
  llvm::Type* element = x->getType()->getScalarType();
  const unsigned element_bits = element->getScalarSizeInBits();
  if (is_exact && target_.register_bits == 128) {
    CreateMaskedCompressStore(x, pointer, mask);
    return;
  }
  // Otherwise it stores part by part, each on top of what the one before it had to spare.
  // AVX-512 can compress straight to memory, but on some CPUs that takes hundreds of cycles.
  const bool is_native = target_.register_bits == 512 && element_bits >= 32;
  const unsigned step = is_native                      ? 512 / element_bits
                        : target_.register_bits == 128 ? 1
                        : element_bits == 64           ? kPermutedWords / 2
                                                       : kPermutedWords;
  Value* all_bits = bits_of(mask);
  for (unsigned start = 0; start < lanes_of(x); start += step) {
    Value* bits = CreateAnd(CreateLShr(all_bits, start), (1U << step) - 1);
    Value* kept = CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, bits);
    if (step == 1) {
      store(CreateExtractElement(x, start), pointer, nullptr);
    } else {
      Value* part = lanes_from(x, start, step);
      Value* moved = is_native ? CreateIntrinsic(llvm::Intrinsic::x86_avx512_mask_compress, {part->getType()},
                                                 {part, part, lanes_from(mask, start, step)})
                               : permute_to_front(part, bits);
      is_exact ? store_front(moved, pointer, kept) : store(moved, pointer, nullptr);
    }
    pointer = CreateGEP(element, pointer, kept);
  }
}

}  // namespace spotweld::compiler::cpu
