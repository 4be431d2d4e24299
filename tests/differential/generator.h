#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "ir/core/build.h"
#include "tests/differential/chance.h"
#include "tests/differential/sample.h"

namespace spotweld::testing {

/// A random well-typed, affordable program, and awkward arguments for it. Every back end must give the same
/// result: its float sums are exact in any order, its sorts have consistent orders, and it shows neither a
/// NaN's bits, nor what is under a null, nor the last places of a maths function. Every third seed has
/// logical types.
Sample generate_sample(std::uint64_t seed);
/// From this seed on, the programs have arrays with axes too.
inline constexpr std::uint64_t kFirstSeedWithAxes = 1'000'000'000;

/// Whether `build` throws no type error.
bool is_well_typed(const std::function<void()>& build);

/// Writes one program. Each `depth` bounds how deep the code goes.
///
/// Random parts go into braces or named locals, since C++ leaves the order of a call's arguments open.
class Generator {
 public:
  explicit Generator(Chance& chance, bool has_axes = false) : chance_(chance), has_axes_(has_axes) {}

  Sample sample();

 private:
  using Expr = ir::Expr;
  using Exprs = ir::Exprs;
  using Code = std::function<Expr()>;

  struct Choice {
    int weight;
    Code code;
  };

  struct Name {
    Expr path;
    int loops;         ///< How many loops were open where it was named.
    bool may_be_long;  ///< Loops inside loops stay away from these, so that the interpreter ends soon.
  };

  /// An open loop whose `index` stays within `vector`.
  struct Walk {
    Expr vector;
    Expr index;
  };

  static constexpr ScalarKind kBool = ScalarKind::boolean;
  static constexpr ScalarKind kIndex = ScalarKind::i64;
  static constexpr std::int64_t kGroups = 5;

  // generator.cpp: names, and code of any type.
  static int when(bool applies, int weight) { return applies ? weight : 0; }
  [[nodiscard]] int when_logical(int weight) const { return when(chance_.has_logical_types(), weight); }
  Expr choose(const std::vector<Choice>& choices);
  /// Whether to write something that may fail.
  bool dares(int one_in) { return is_reckless_ && chance_.one_in(one_in); }
  [[nodiscard]] bool may_loop() const { return loops_ < 3 && loops_left_ > 0; }
  void declare(const Expr& path);
  Expr within(const Exprs& names, bool is_loop, const Code& body);
  Expr bound(const Expr& value, const ir::UnaryFunction& use);
  std::optional<Expr> known(const std::function<bool(const Type&)>& fits, bool may_be_long);
  Type some_type(int depth);
  Expr anything(int depth);
  Expr value(const Type& type, int depth);
  Expr shaped(const Type& type, int depth);
  Expr leaf(const Type& type);
  Expr from_parts(const Type& type, const std::function<Expr(const Type&)>& part);
  Expr derived(const Expr& source, const Type& type, int depth);
  Expr counted_loop(const Expr& initial, const ir::UnaryFunction& step);

  // generate_scalars.cpp
  Expr scalar(ScalarKind kind, int depth);
  Expr bytewise(int depth);
  Expr condition(int depth);
  Expr arithmetic(ScalarKind kind, int depth);
  Expr with_constant(const Expr& operand);
  Expr maths(int depth);
  Expr reinterpreted(int depth);
  Expr checked(const Expr& value, int depth);
  Expr foreign_call(int depth);
  Expr digest(const Expr& source);
  Expr position(const Expr& limit, int depth);

  // generate_lookups.cpp: code that is safe only where it stands.
  Expr element_of(const Type& type, int depth);
  Expr walking(const Walk& walk, const Code& body);
  Expr neighbour(const Type& type, int depth);
  Expr invariant(const Type& type, int depth);
  Expr probe(const Type& type, int depth);

  // generate_vectors.cpp
  Expr vector(const Type& element, int depth);
  Expr some_vector(int depth);
  Expr mapped(const Expr& input, const Code& element);
  ir::UnaryFunction function_of(const Type& parameter, const Code& body);
  Expr sliced(const Expr& whole);
  Expr sorted(const Expr& unsorted);
  Expr zipped(const Type& pair, int depth);
  Expr segmented(const Expr& values);
  Expr dictionary(const Type& key, const Type& values, int depth);

  // generate_arrays.cpp
  Expr array(const Type& element, int depth);
  Expr array_program(int depth);
  Expr matrix_product();
  Expr run_position(const Expr& index);

  // generate_loops.cpp
  Expr built(const Expr& fresh, int depth);
  Expr some_builder();
  Expr indexed_builder(const Type& element, const ir::Combiner& chosen);
  Expr group_count();
  Expr loop(const Expr& builder, int depth);
  Expr loop_input(int depth);
  Expr merges(const Expr& builder, int depth);
  Expr merged(const ir::BuilderType& type, int depth);

  // generate_combiners.cpp
  /// One whose totals have the type of its values.
  ir::Combiner combiner(const Type& type);
  /// It may also be a mean, or a sum that widens.
  ir::Combiner any_combiner(const Type& type);
  /// `value`, with numbers that `combiner` does not round: small and whole, or for a product powers of two.
  static Expr exact(const Expr& value, const ir::Combiner& combiner);

  // generate_operations.cpp: calls of the library, of whatever type they give.
  Expr operation(int depth);
  Expr text(int depth);
  Expr text_operation(int depth);
  Expr lifted_operation(int depth);
  Expr checked_operation(int depth);
  Expr vector_operation(int depth);
  Expr round_trip(int depth);
  Type maybe_nullable(const Type& type);

  // generate_logical.cpp
  Expr logical(const Type& type, int depth);
  Expr logical_leaf(const Type& type);
  Type beside_logical();
  Expr converted(const Expr& source, const Type& type);
  Expr of_two_logical(const std::vector<ir::BinaryFunction>& functions, int depth);
  Expr logical_arithmetic(int depth);
  Expr logical_condition(int depth);
  Expr logical_operation(int depth);
  Expr logical_match(int depth);
  Expr logical_total(int depth);

  Chance& chance_;
  bool has_axes_;
  std::vector<Name> scope_;
  std::vector<Walk> walks_;
  Exprs columns_;  ///< The parameters that have one length.
  int loops_ = 0;
  int loops_left_ = 0;  ///< Each loop costs a kernel.
  bool is_reckless_ = false;
};

}  // namespace spotweld::testing
