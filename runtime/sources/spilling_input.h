#pragma once

#include "ir/data/source.h"
#include "runtime/memory/memory.h"

namespace spotweld::runtime {

/// A deferred input that holds data of its own, in memory or on disk.
class SpillingInput : public ir::DeferredInput {
 public:
  /// `memory` is that of the context which resolves it.
  [[nodiscard]] virtual ir::Value resolve_within(const Memory& memory,
                                                 const ir::Evaluator& evaluator) const = 0;

  [[nodiscard]] ir::Value resolve(const ir::Evaluator& evaluator) const final {
    return resolve_within(Memory(0), evaluator);
  }
};

}  // namespace spotweld::runtime
