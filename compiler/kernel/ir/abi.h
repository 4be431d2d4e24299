#pragma once

// How the runtime and a kernel talk. Everything passes as 64-bit words:
//
//   a scalar     its `Scalar::bits`
//   a struct     its fields; a dictionary is its stored struct, and a builder is nothing
//   a vector     its length, then the storage of its elements, which is one of
//     scalars    address, stride, as `ir::Column` has them
//     structs    the storage of each field
//     vectors    the offsets' address, their stride, whether they are i64, then the storage of the elements

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "ir/core/failure.h"

namespace spotweld::compiler::kernel {

using Word = std::uint64_t;

/// What a kernel is specialised on: one `ColumnLayout` for each column of its arguments, in order. Columns
/// that it leaves out at its end are packed, and their offsets i32.
using Layout = std::string;
enum ColumnLayout : char {
  kPacked = 0,
  kStrided = 1,
  kWideOffsets = 2,
  kBitmap = 4,
  kRepeated = 8,
  kWordOfPair = 16,  ///< 64-bit integers that lie 16 bytes apart, as the words of 128-bit ones do.
};

/// Memory comes from one arena for each depth of loop. Arena 0 holds the kernel's output. A service gives
/// zero if there is no memory.
enum class Service : std::uint8_t {
  /// (arena, old address or zero, elements in use, elements wanted, bytes in one) -> new address.
  reallocate,
  /// (arena). Frees all that it holds.
  release,
  /// (arena, old slots or zero, their number, the new number) -> new slots, with every entry moved over.
  grow_table,
  /// (arena, pointers, their number, a function of the host's) -> the pointers, unless it throws.
  call_function,
  /// (arena, numbers, their count, their stride, a `NumberOrder`) -> the new vector that it asks for.
  sort_numbers,
};

/// The runtime's side of one running task.
struct TaskHeader {
  using Function = Word (*)(TaskHeader*, Word, Word, Word, Word, Word) noexcept;
  static constexpr std::size_t kServiceArguments = 5;

  std::array<Function, 5> services{};
  /// Set by a diagnosing kernel that fails. The position is -1 outside any loop.
  std::int64_t position = -1;
  std::array<Word, ir::kMaxDetails> details{};
  /// A CPU's kernel asks this after much work, and gives `kStopped` for zero.
  Word (*goes_on)(TaskHeader*) noexcept = nullptr;
};

/// The last two are a GPU's: the number of a task's block, and its own number within that.
enum Parameter : std::uint8_t { kArguments, kState, kOutput, kTask, kBlock, kTaskInBlock };

inline constexpr std::int32_t kStopped = -1;

/// Gives zero, `kStopped`, or one more than the site at which it failed. `state` carries a block's builders
/// from one of its morsels to the next.
using Entry = std::int32_t (*)(const Word* arguments, Word* state, Word* output, TaskHeader* task);

}  // namespace spotweld::compiler::kernel
