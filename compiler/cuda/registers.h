#pragma once

#include <map>
#include <set>
#include <vector>

#include "compiler/kernel/ir/kernel.h"
#include "compiler/kernel/ir/shapes.h"

namespace spotweld::compiler::cuda {

/// What the emitter must know of a kernel's registers and statements.
class Registers {
 public:
  enum class Origin : std::uint8_t {
    computed,
    arguments,  ///< The parameter itself.
    state,      ///< Likewise.
    input,      ///< If it is an address, then of memory that the kernel never writes.
    shared,
  };

  explicit Registers(const kernel::Kernel& kernel);

  [[nodiscard]] Origin origin(const kernel::Operand& operand) const;
  /// Whether each lane has a value of its own, as far as its place in the code tells.
  [[nodiscard]] bool is_in_lanes(const kernel::Operand& operand) const;

  /// Whether a lane can run it alone, taking no notice of the others.
  [[nodiscard]] bool is_private(const kernel::Statement& statement) const;
  [[nodiscard]] bool is_private(const kernel::Block& block) const;

  /// The lanes' registers that an `each_lane` block reads or assigns.
  [[nodiscard]] kernel::Operands borrowed_by(const kernel::Block& block) const;
  /// For each of the task's locals that the lanes of `loop` accumulate into, one statement that does.
  [[nodiscard]] const std::vector<const kernel::Statement*>& accumulations(
      const kernel::Statement& loop) const;

  [[nodiscard]] std::size_t argument_words() const { return argument_words_; }
  [[nodiscard]] const std::map<std::int32_t, std::int32_t>& shared_bytes() const { return shared_bytes_; }
  [[nodiscard]] const std::set<std::uint64_t>& arenas() const { return arenas_; }

 private:
  void survey(const kernel::Block& block, const kernel::Statement* lane_loop);
  Origin note_origin(const kernel::Statement& statement);
  [[nodiscard]] bool is_uniform(const kernel::Operand& operand) const;

  std::vector<kernel::Shape> shapes_;
  std::vector<Origin> origins_;
  std::vector<bool> is_in_lanes_;
  std::map<const kernel::Statement*, std::vector<const kernel::Statement*>> accumulations_;
  std::size_t argument_words_ = 0;
  std::map<std::int32_t, std::int32_t> shared_bytes_;  ///< By register.
  std::set<std::uint64_t> arenas_;
};

}  // namespace spotweld::compiler::cuda
