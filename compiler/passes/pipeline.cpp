#include "compiler/passes/pipeline.h"

#include <algorithm>
#include <array>
#include <span>

#include <fmt/format.h>

#include "compiler/lowering/erase_labels.h"
#include "compiler/passes/fuse_loops.h"
#include "compiler/passes/fuse_siblings.h"
#include "compiler/passes/infer_sizes.h"
#include "compiler/passes/inline_lets.h"
#include "compiler/passes/remove_dead_code.h"
#include "compiler/passes/share_subexpressions.h"
#include "compiler/passes/simplify.h"
#include "ir/error.h"
#include "ir/verify.h"

namespace spotweld::compiler {
namespace {

struct Pass {
  std::string_view name;
  ir::Expr (*run)(const ir::Expr&);
  bool opens_more = false;  ///< Whether a change by this pass calls for another round.
};

// Joins the pieces of a loop that a user has named apart, and at the end tidies up for printing.
constexpr Pass kInlineLets = {"inline-let", inline_lets};

constexpr auto kRound = std::to_array<Pass>({
    {"simplify", simplify},
    {"infer-size", infer_sizes},  // Before fusion: a vector whose length is read has a second consumer.
    {"cse", share_subexpressions},
    {"dead-code", remove_dead_code},
    {"loop-fusion", fuse_loops, true},
    {"sibling-fusion", fuse_siblings, true},  // May leave a shared producer with one consumer.
});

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
    {"unroll-static-loop", ""},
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

}  // namespace

std::vector<std::string> pass_names() {
  std::vector<std::string> names = {std::string(kInlineLets.name)};
  for (const Pass& pass : kRound) names.emplace_back(pass.name);
  return names;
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

ir::Lambda optimize(const ir::Lambda& program, const PassSelection& selection) {
  return optimize(program, selection, std::identity());
}

ir::Lambda optimize(const ir::Lambda& program, const PassSelection& selection,
                    const ir::Rewrite& extra_pass) {
  ir::Lambda current = erase_labels(program);
  const auto apply = [&](std::string_view name, const ir::Rewrite& rewrite) {
    const ir::Expr before = current.body;
    try {
      current.body = rewrite(before);
      if (current.body.is(before)) return false;
      ir::verify(current);
    } catch (const Error& error) {
      internal_error(fmt::format("the pass {} broke the program: {}", name, error.what()));
    }
    return true;
  };
  const auto run = [&](const Pass& pass) {
    return is_selected(pass.name, selection) && apply(pass.name, pass.run) && pass.opens_more;
  };
  run(kInlineLets);
  bool again = true;
  for (int round = 0; again && round < kMostRounds; ++round) {
    again = false;
    for (const Pass& pass : kRound) again |= run(pass);
    if (round == 0) apply("of the test", extra_pass);
  }
  run(kInlineLets);
  return current;
}

}  // namespace spotweld::compiler
