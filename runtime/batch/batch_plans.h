#pragma once

#include "compiler/batch/batch_inputs.h"
#include "compiler/batch/stage_constants.h"
#include "runtime/engine/engine.h"
#include "runtime/pipeline/words.h"

namespace spotweld::runtime {

/// A program that runs on one batch of rows at a time, on the CPU and in the caller's thread. Any thread may
/// use it.
class BatchPlans {
 public:
  enum class Use : std::uint8_t { all_rows, selected_rows, aggregate };

  /// `program` gives a vector. It takes a column for each of the encoding's decoders, and then `constants`.
  /// What depends on those alone is computed now.
  BatchPlans(const std::shared_ptr<Engine>& engine, const ir::Lambda& program,
             std::span<const ir::Value> constants, compiler::Encoding encoding);

  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] const Type& result_type() const { return rest_.body.type(); }
  /// The first arguments of each kernel that takes the constants.
  [[nodiscard]] const Arguments& constants() const { return arguments_; }

  /// It comes from the context's cache, so the caller should keep it.
  [[nodiscard]] std::shared_ptr<const Executable> plan(Use use) const;
  /// For each of an aggregate's targets, how many keys it takes, or 0.
  [[nodiscard]] std::vector<std::int64_t> key_limits(const Executable& aggregate) const;

 private:
  BatchPlans(const std::shared_ptr<Engine>& engine, const compiler::Staged& staged,
             std::span<const ir::Value> constants, compiler::Encoding& encoding);

  std::shared_ptr<Engine> engine_;
  compiler::Encoding encoding_;
  ir::Lambda rest_;
  ir::Value constants_;
  Arguments arguments_;
};

}  // namespace spotweld::runtime
