#pragma once

#include <exception>
#include <functional>
#include <utility>
#include <vector>

#include "compiler/kernel/ir/abi.h"
#include "ir/interpreter/watch.h"
#include "runtime/cpu/arena.h"

namespace spotweld::runtime::cpu {

/// What a running kernel may call on: its arenas, the growth of its hash tables, the sort of numbers, and the
/// host's functions.
class Task : public compiler::kernel::TaskHeader {
 public:
  Task(const Memory& memory, ir::Watch* watch, Arena::Freeing freeing = Arena::Freeing::at_once);
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;

  /// Readies it for another kernel, whose output is to lie in `output`.
  void begin_again(Arena& output, ir::Watch* watch);

  /// What keeps part of the kernel's output alive, or null if the kernel did not allocate it.
  [[nodiscard]] Bytes owner_of(const std::byte* address) const { return output_->owner_of(address); }
  [[nodiscard]] std::int64_t output_bytes() const { return output_->bytes(); }
  /// What the arenas of its loops hold.
  [[nodiscard]] std::int64_t inner_bytes() const;
  [[nodiscard]] ir::Watch* watch() const { return watch_; }
  /// For bytecode.
  std::vector<compiler::kernel::Word>& registers() { return registers_; }
  /// Each poll by the kernel also calls this, and stops the kernel if it throws.
  void on_poll(std::function<void()> listener) { on_poll_ = std::move(listener); }
  /// Throws what made a service fail, if one has.
  void rethrow() const;

 private:
  using Word = compiler::kernel::Word;
  using Service = std::byte* (*)(Arena&, std::byte* old, std::int64_t, std::int64_t, std::int64_t);

  template <Service kService>
  static Word serve(TaskHeader* header, Word arena, Word old, Word first, Word second, Word third) noexcept;
  static Word sort(TaskHeader* header, Word arena, Word address, Word count, Word stride,
                   Word order) noexcept;
  static Word poll(TaskHeader* header) noexcept;

  Arena& arena(Word depth);

  const Memory& memory_;
  ir::Watch* watch_;
  Arena::Freeing freeing_;
  Arena own_output_;
  Arena* output_ = &own_output_;
  std::vector<Arena> inner_;  ///< One for each depth of loop.
  std::vector<Word> registers_;
  std::function<void()> on_poll_;
  std::exception_ptr failure_;
};

}  // namespace spotweld::runtime::cpu
