#pragma once

// What the optimiser did to each loop, and what it could not do, for `explain`.

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// A loop that has become part of another.
struct FusedLoop {
  enum class Kind : std::uint8_t { map, filter, flatten, sibling };

  Kind kind;
  std::string name;  ///< Of its result.
};

struct LoopRemarks {
  std::vector<FusedLoop> fused;
  /// For each input that the program computes and stores, by its place among the inputs, why it did not fuse.
  std::map<std::size_t, std::string_view> unfused;
};

class Remarks {
 public:
  /// A loop is known by its index variable, which the passes leave as it is.
  [[nodiscard]] LoopRemarks of(const ir::For& loop) const;

  /// Notes that `part`, which gave the variable `result`, is now in `whole`.
  void note_fusion(const ir::For& whole, const ir::For& part, FusedLoop::Kind kind, const ir::Expr& result);
  /// Notes that `next` does all that `earlier` did.
  void note_successor(const ir::For& next, const ir::For& earlier);
  /// Finds why the vectors that are left in an optimised program have not fused.
  void note_unfused(const ir::Expr& program, bool was_fusion_on);

 private:
  ir::ExprMap<LoopRemarks> loops_;
};

}  // namespace spotweld::compiler
