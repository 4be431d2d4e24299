#include "tests/differential/campaign.h"

#include <fmt/format.h>

#include "ir/core/verify.h"
#include "tests/differential/crashes.h"
#include "tests/differential/generator.h"

namespace spotweld::testing {

std::string describe(const Finding& finding) {
  return fmt::format("seed {} breaks the rule that {}\nwith {}\n\n{}\n{}\n", finding.seed,
                     finding.objection.rule, describe(finding.trial.setup), describe(finding.trial.sample),
                     finding.objection.evidence);
}

std::optional<Finding> Campaign::run(std::uint64_t seed, const Setup& setup) {
  const SeedWatch watch(seed);
  const Trial trial = {generate_sample(seed), setup};
  ir::verify(trial.sample.program);
  const Verdict verdict = judge_(trial);
  if (!verdict.objection) {
    ++(verdict.program_fails ? failed_alike_ : succeeded_);
    return std::nullopt;
  }
  ++disagreements_;
  Objection latest = *verdict.objection;
  const Trial shrunk = shrink(trial, [&](const Trial& smaller) {
    const std::optional<Objection> objection = judge_(smaller).objection;
    if (!objection || objection->rule != latest.rule) return false;
    latest = *objection;
    return true;
  });
  return Finding{seed, shrunk, latest};
}

std::string Campaign::summary() const {
  return fmt::format("{} programs: {} succeeded, {} failed alike, {} disagreements",
                     succeeded_ + failed_alike_ + disagreements_, succeeded_, failed_alike_, disagreements_);
}

}  // namespace spotweld::testing
