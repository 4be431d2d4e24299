#include "compiler/passes/pipeline.h"

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "compiler/lowering/erase_labels.h"
#include "compiler/lowering/lower_arrays.h"
#include "compiler/passes/choose_loop_inputs.h"
#include "compiler/passes/count_elements.h"
#include "compiler/passes/fuse_arrays.h"
#include "compiler/passes/fuse_loops.h"
#include "compiler/passes/fuse_partitions.h"
#include "compiler/passes/fuse_rows.h"
#include "compiler/passes/fuse_siblings.h"
#include "compiler/passes/hoist_invariants.h"
#include "compiler/passes/infer_sizes.h"
#include "compiler/passes/inline_lets.h"
#include "compiler/passes/join_dictionaries.h"
#include "compiler/passes/narrow_sorts.h"
#include "compiler/passes/prove_bounds.h"
#include "compiler/passes/push_slices.h"
#include "compiler/passes/remove_dead_code.h"
#include "compiler/passes/remove_unused_fields.h"
#include "compiler/passes/share_subexpressions.h"
#include "compiler/passes/simplify.h"
#include "compiler/passes/unroll_loops.h"
#include "ir/core/error.h"
#include "ir/core/verify.h"

namespace spotweld::compiler {
namespace {

struct Pass {
  std::string_view name;
  ir::Expr (*run)(const ir::Expr&, Remarks&);
  bool opens_more = false;  ///< Whether a change by this pass calls for another round.
};

template <ir::Expr (*Run)(const ir::Expr&)>
ir::Expr silent(const ir::Expr& program, Remarks& /*remarks*/) {
  return Run(program);
}

constexpr Pass kInlineLets = {"inline-let", silent<inline_lets>};
constexpr Pass kSimplify = {"simplify", silent<simplify>};
constexpr Pass kDeadCode = {"dead-code", silent<remove_dead_code>};
constexpr Pass kShare = {"cse", silent<share_subexpressions>};
constexpr Pass kInferSizes = {"infer-size", silent<infer_sizes>, true};
constexpr Pass kFuseLoops = {"loop-fusion", fuse_loops, true};
constexpr Pass kProveBounds = {"bounds-check", silent<prove_bounds>};

// Joins the pieces of a loop that a user has named apart.
constexpr auto kStart = std::to_array<Pass>({kInlineLets});

// Only for a program with axes, which are then lowered.
constexpr auto kArrays = std::to_array<Pass>({
    kSimplify,
    kInferSizes,
    kSimplify,
    kShare,
    kDeadCode,
    {"array-fusion", silent<fuse_arrays>},
    kSimplify,
    kShare,
    kDeadCode,
    {"row-fusion", silent<fuse_rows>},
    kSimplify,
});

constexpr auto kRound = std::to_array<Pass>({
    kSimplify,
    kInferSizes,  // Before fusion: a vector whose length is read has a second reader.
    kDeadCode,
    {"hoist-invariants", silent<hoist_invariants>,
     true},  // Before fusion ties a producer to a varying consumer.
    kShare,
    {"loop-inputs", silent<choose_loop_inputs>, true},
    kDeadCode,
    {kFuseLoops.name, silent<count_elements>},
    kFuseLoops,
    {"partition-fusion", silent<fuse_partitions>, true},  // Before its reader has siblings.
    {"sibling-fusion", fuse_siblings, true},              // May leave a shared producer with one consumer.
    {"slice-pushdown", silent<push_slices>, true},
    {"unused-fields", silent<remove_unused_fields>, true},
    {"join-dictionaries", silent<join_dictionaries>, true},
});

// Once, after slices have come as near to their sorts as they can.
constexpr auto kNarrow = std::to_array<Pass>({{"sort-narrowing", silent<narrow_sorts>, true}});

// Last, since what is written out no longer fuses.
constexpr auto kUnroll = std::to_array<Pass>({{"unroll-static-loop", silent<unroll_loops>, true}});

constexpr auto kTidy = std::to_array<Pass>({kSimplify, kDeadCode});

// A proof of bounds holds only where its lookup stands, so nothing may follow it.
constexpr auto kFinish = std::to_array<Pass>({kInlineLets, kProveBounds});

constexpr int kMostRounds = 8;

/// A name of Weld's, and the pass that it selects besides any of that name.
struct WeldName {
  std::string_view name;
  std::string_view counterpart;
};

constexpr auto kWeldNames = std::to_array<WeldName>({
    {"algebraic", "simplify"},
    {"inline-literals", "simplify"},
    {"inline-zip", "simplify"},
    {"unroll-structs", "simplify"},
    {"loop-fusion", "simplify"},  // Weld's needs no other pass, but ours finds only loops that have names.
    {"fix-iterate", ""},
    {"inline-apply", ""},
    {"predicate", ""},
    {"short-circuit-booleans", ""},
    {"vectorize", ""},
});

bool is_selected(std::string_view pass, const PassSelection& selection) {
  const auto is_listed = [&](std::string_view name) {
    return std::ranges::find(*selection, name) != selection->end();
  };
  return !selection || is_listed(pass) || std::ranges::any_of(kWeldNames, [&](const WeldName& weld) {
    return weld.counterpart == pass && is_listed(weld.name);
  });
}

/// Takes one program through the passes, and verifies it after each.
class Driver {
 public:
  Driver(const ir::Lambda& program, const PassSelection& selection, Machine machine)
      : optimized_{erase_labels(program, machine), {}}, selection_(selection) {}

  Optimized optimize(const ir::Rewrite& extra_pass) && {
    run(kStart);
    const bool had_axes = has_axes(optimized_.program.body);
    if (had_axes) {
      run(kArrays);
      apply("that lowers arrays", lower_arrays);
    }
    bool again = run(kRound);
    apply("of the test", extra_pass);
    for (int round = 1; again && round < kMostRounds; ++round) again = run(kRound);
    again = run(kNarrow);
    for (int round = 0; again && round < kMostRounds; ++round) again = run(kRound);
    if (had_axes && run(kUnroll)) run(kRound);
    run(kTidy);
    optimized_.remarks.note_unfused(optimized_.program.body, is_selected(kFuseLoops.name, selection_));
    run(kFinish);
    return std::move(optimized_);
  }

 private:
  // Gives whether another round may find more.
  bool run(std::span<const Pass> passes) {
    bool again = false;
    for (const Pass& pass : passes) {
      const auto rewrite = [&](const ir::Expr& body) { return pass.run(body, optimized_.remarks); };
      again |= is_selected(pass.name, selection_) && apply(pass.name, rewrite) && pass.opens_more;
    }
    return again;
  }

  bool apply(std::string_view name, const ir::Rewrite& rewrite) {
    ir::Lambda& program = optimized_.program;
    const ir::Expr before = program.body;
    try {
      program.body = rewrite(before);
      if (program.body.is(before)) return false;
      ir::verify(program);
    } catch (const Error& error) {
      internal_error(fmt::format("the pass {} broke the program: {}", name, error.what()));
    }
    return true;
  }

  Optimized optimized_;
  const PassSelection& selection_;
};

}  // namespace

std::vector<std::string> pass_names() {
  std::vector<std::string> names;
  for (const std::span<const Pass> passes :
       std::array<std::span<const Pass>, 7>{kStart, kRound, kArrays, kNarrow, kUnroll, kTidy, kFinish}) {
    for (const Pass& pass : passes) {
      if (std::ranges::find(names, pass.name) == names.end()) names.emplace_back(pass.name);
    }
  }
  return names;
}

PassSelection without_proofs(const PassSelection& selection) {
  std::vector<std::string> names = selection.value_or(pass_names());
  std::erase(names, kProveBounds.name);
  return names;
}

PassSelection only_proofs(const PassSelection& selection) {
  return std::vector<std::string>(is_selected(kProveBounds.name, selection) ? 1 : 0,
                                  std::string(kProveBounds.name));
}

void check_pass_names(const PassSelection& selection) {
  const std::vector<std::string> known = pass_names();
  for (const std::string& name : selection.value_or(known)) {
    if (std::ranges::find(known, name) != known.end()) continue;
    if (std::ranges::find(kWeldNames, name, &WeldName::name) != kWeldNames.end()) continue;
    throw Error(ErrorCode::invalid_value, "options",
                fmt::format("there is no pass '{}'; the passes are {}", name, fmt::join(known, ", ")));
  }
}

ir::Lambda optimize(const ir::Lambda& program, const PassSelection& selection, Machine machine) {
  return optimize_with_remarks(program, selection, machine).program;
}

ir::Lambda optimize(const ir::Lambda& program, const PassSelection& selection,
                    const ir::Rewrite& extra_pass) {
  return Driver(program, selection, Machine::cpu).optimize(extra_pass).program;
}

Optimized optimize_with_remarks(const ir::Lambda& program, const PassSelection& selection, Machine machine) {
  return Driver(program, selection, machine).optimize(std::identity());
}

}  // namespace spotweld::compiler
