#include "tests/differential/metered.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "ir/core/build.h"
#include "ir/core/error.h"
#include "ir/core/traverse.h"
#include "ir/interpreter/foreign.h"
#include "ir/interpreter/interpreter.h"
#include "ir/ops/sequence/sequences.h"
#include "tests/differential/host_functions.h"

namespace spotweld::testing {
namespace {

using namespace ir;

constexpr std::int64_t kAffordableSteps = 8000;
// Passes and stand-ins may add some work.
constexpr std::int64_t kGenerousSteps = 50 * kAffordableSteps;

struct OutOfSteps {};

/// Rewrites a program so that it reports to this object as it runs, through `cudf`.
class Meter {
 public:
  Meter(std::int64_t steps, std::optional<int> variant) : steps_(steps), variant_(variant) {}

  Value run(const Sample& sample) {
    const auto [parameters, body] = link(sample.program, host_functions());
    return interpret(Lambda{parameters, rewrite(body)}, sample.arguments);
  }

  [[nodiscard]] const LenientRun& seen() const { return seen_; }

 private:
  struct Site {
    std::string operation;
    bool is_check;
  };

  std::int64_t spend(std::int64_t steps) {
    if (steps > steps_) throw OutOfSteps();
    steps_ -= std::max<std::int64_t>(steps, 0);
    return steps;
  }

  std::int64_t note_failure(std::int64_t site) {
    seen_.failures.emplace(site, sites_[site].operation);
    seen_.failed_check |= sites_[site].is_check;
    return site;
  }

  // Code cannot ask a builder for its size, but a key that fits no builder so far is surely bad.
  std::int64_t most_keys(std::int64_t keys) { return most_keys_ = std::max(most_keys_, keys); }

  template <std::int64_t (Meter::*kMethod)(std::int64_t)>
  Expr call(const Expr& argument) {
    const auto function = +[](Meter* const* meter, const std::int64_t* given, std::int64_t* result) {
      *result = ((*meter)->*kMethod)(*given);
    };
    return make(Extern{"meter",
                       ScalarKind::i64,
                       {integer(std::bit_cast<std::int64_t>(this)), argument},
                       reinterpret_cast<Function::Address>(function)});
  }

  static Expr after(const Expr& effect, const Expr& value) {
    return let("effect", effect, [&](const Expr&) { return value; });
  }

  Expr failed(const Failure& failure, const Expr& stand_in, bool is_check = false) {
    sites_.push_back({failure.operation, is_check});
    return after(call<&Meter::note_failure>(integer(std::ssize(sites_) - 1)), stand_in);
  }

  Expr rewrite(const Expr& original) {
    Names names;
    Expr expr = map_children(original, [&](const Expr& child) { return rewrite(child); });
    expr = std::visit([&](const auto& node) { return metered(expr, node); }, expr.data().node);
    const auto* lookup = expr.as<Lookup>();
    const bool is_guarded = variant_ ? own_traits(expr.data().node).may_fail : lookup && lookup->is_proved;
    if (!is_guarded || expr.as<Range>() != nullptr) return expr;
    const auto name = [&](const Expr& operand) {
      return operand.as<Range>() != nullptr ? operand : names("operand", operand);
    };
    expr = map_parts(expr, name, std::identity());
    return names.in(std::visit([&](const auto& node) { return guarded(expr, node); }, expr.data().node));
  }

  static Expr metered(const Expr& expr, const auto& /*node*/) { return expr; }

  Lambda metered(const Lambda& step) {
    return {step.parameters, after(call<&Meter::spend>(integer(1)), step.body)};
  }
  Expr metered(const Expr& /*expr*/, const Iterate& node) {
    return make(Iterate{node.initial, metered(node.step)});
  }
  Expr metered(const Expr& /*expr*/, const Sort& node) {
    return make(Sort{node.vector, metered(node.compare)});
  }
  Expr metered(const Expr& /*expr*/, const For& node) {
    return make(For{node.inputs, node.builder, metered(node.body)});
  }

  Expr metered(const Expr& expr, const NewBuilder& node) {
    if (node.arguments.empty()) return expr;
    const Expr argument = let("argument", node.arguments[0], [&](const Expr& given) {
      return after(
          call<&Meter::most_keys>(call<&Meter::spend>(given.type().is_vector() ? length(given) : given)),
          given);
    });
    return make(NewBuilder{node.type, {argument}});
  }

  // The operands of these nodes are atoms.

  static Expr guarded(const Expr& expr, const auto& /*node*/) { return expr; }

  Expr guarded(const Expr& expr, const Lookup& node) {
    const Expr is_inside = ops::is_within(node.index, length(node.vector));
    if (variant_) return if_else(is_inside, expr, failed(failures::lookup(), filler(expr.type(), *variant_)));
    const Failure wrong_proof = {ErrorCode::internal, "internal error", "a proved lookup is out of bounds"};
    return lookup(node.vector, check(is_inside, node.index, wrong_proof));
  }

  Expr guarded(const Expr& expr, const Binary& node) {
    return if_else(node.right != 0, expr, failed(failures::division(), filler(expr.type(), *variant_)));
  }

  Expr guarded(const Expr& expr, const Slice& node) {
    return if_else(ops::is_within(node.start, length(node.vector) + 1) & (node.size >= 0), expr,
                   failed(failures::slice(), filler(expr.type(), *variant_)));
  }

  // A `require` is like a division, and may go with its value.
  Expr guarded(const Expr& expr, const Check& node) {
    return if_else(node.condition, node.value,
                   node.is_droppable ? failed(node.failure, filler(expr.type(), *variant_))
                                     : failed(node.failure, node.value, true));
  }

  Expr guarded(const Expr& expr, const Merge& node) {
    const BuilderType& type = *as_builder(expr.type());
    const Expr stand_in =
        *variant_ == 0 ? node.builder : merge(node.builder, tuple({integer(0), filler(type.value, 3)}));
    return if_else(ops::is_within(node.value[0], call<&Meter::most_keys>(integer(0))), expr,
                   failed(failures::key(name_of(type.kind)), stand_in));
  }

  Expr guarded(const Expr& expr, const Zip& node) {
    return guarded_lengths(expr, node.vectors, [](Exprs cut) { return zip(std::move(cut)); });
  }

  Expr guarded(const Expr& expr, const For& node) {
    if (!std::ranges::all_of(node.inputs, is_atom)) return expr;
    return guarded_lengths(expr, node.inputs,
                           [&](Exprs cut) { return make(For{std::move(cut), node.builder, node.body}); });
  }

  // Vectors of unlike lengths are cut to the shortest, or to nothing.
  Expr guarded_lengths(const Expr& expr, Exprs vectors, const std::function<Expr(Exprs)>& rebuild) {
    Expr shortest = length(vectors[0]);
    Expr longest = shortest;
    for (const Expr& vector : vectors) {
      shortest = min(shortest, length(vector));
      longest = max(longest, length(vector));
    }
    for (Expr& vector : vectors) vector = slice(vector, integer(0), shortest * *variant_);
    return if_else(shortest == longest, expr, failed(failures::zip(), rebuild(vectors)));
  }

  std::int64_t steps_;
  std::optional<int> variant_;  ///< Nothing if failures are to be thrown.
  std::int64_t most_keys_ = 0;
  std::vector<Site> sites_;
  LenientRun seen_;
};

}  // namespace

bool is_affordable(const Sample& sample) {
  try {
    Meter(kAffordableSteps, std::nullopt).run(sample);
  } catch (const OutOfSteps&) {
    return false;
  } catch (const Error&) {
    return true;
  }
  return true;
}

Value run_optimized(const Sample& sample) {
  try {
    return Meter(kGenerousSteps, std::nullopt).run(sample);
  } catch (const OutOfSteps&) {
    internal_error("the optimised program runs on and on");
  }
}

LenientRun run_leniently(const Sample& sample, int variant) {
  Meter meter(kGenerousSteps, variant);
  try {
    const Value value = meter.run(sample);
    return {value, meter.seen().failures, meter.seen().failed_check};
  } catch (const OutOfSteps&) {
    return meter.seen();
  } catch (const Error&) {
    return meter.seen();
  }
}

}  // namespace spotweld::testing
