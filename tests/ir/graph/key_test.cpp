// A graph's key must tell apart any two graphs that are bound to different programs.

#include "ir/graph/key.h"

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "ir/core/build.h"
#include "ir/core/combiner.h"
#include "ir/core/print.h"
#include "ir/data/leaves.h"
#include "ir/graph/bind.h"
#include "ir/ops/basic/loops.h"

namespace spotweld::ir {
namespace {

Expr numbers(std::vector<std::int64_t> values = {1, 2, 3}) {
  const auto count = std::ssize(values);
  return input(Vector(Chunk::of(own_column(ScalarKind::i64, std::move(values)), count)),
               Type::vector(ScalarKind::i64));
}

Expr number(std::int64_t value, std::uint8_t group = 0) {
  return make(Input{std::make_shared<const Value>(Scalar::of(value)), ScalarKind::i64, group});
}

Expr retyped(const Expr& data, const Type& type) { return input(*data.as<Input>()->value, type); }

Expr total(const Expr& values, const Combiner& combiner) {
  return result(for_each(values, merger(ScalarKind::i64, combiner),
                         [](const Expr& b, const Expr&, const Expr& x) { return merge(b, x); }));
}

Combiner custom(BinaryOp op, std::int64_t identity, bool is_commutative = false) {
  const Expr left = variable("left", ScalarKind::i64);
  const Expr right = variable("right", ScalarKind::i64);
  return Combiner({integer(identity), {{left, right}, binary(op, left, right)}, is_commutative});
}

Expr guarded(const std::function<Expr()>& value) {
  return ops::map(numbers(), [&](const Expr& x) { return if_else(x > 0, value(), x); });
}

Expr quotients() {
  return ops::map(numbers(), [](const Expr& x) { return integer(6) / x; });
}

Expr named_quotient(std::int64_t divisor) {
  return let("d", number(divisor), [](const Expr& d) { return guarded([&] { return integer(6) / d; }); });
}

std::string structure_of(const Expr& graph) { return key_of_graph(graph).structure; }

// Each differs from a neighbour in one detail. Each call makes new nodes over new data.
std::map<std::string, Expr> near_misses() {
  const Expr v = numbers();
  const Expr n = number(1);
  const Expr sum = n + 1;
  const Expr early = quotients();
  const Type pair = Type::structure({ScalarKind::i64, ScalarKind::i64});
  const auto checked = [&](const char* message) {
    return check(n > 0, n, {ErrorCode::invalid_value, "f", message});
  };
  return {
      {"add", number(1) + number(1)},
      {"subtract", number(1) - number(1)},
      {"one input twice", n + n},
      {"equal in a group", number(1, 1) + number(1, 1)},
      {"unequal in a group", number(1, 1) + number(2, 1)},
      {"equal in two groups", number(1, 1) + number(1, 2)},
      {"literal", n + 1},
      {"another literal", n + 2},
      {"literal first", integer(1) + n},
      {"zero", literal(0.0)},
      {"negative zero", literal(-0.0)},
      {"shared", sum * sum},
      {"repeated", (n + 1) * (n + 1)},
      {"same memory", zip({v, retyped(v, v.type())})},
      {"other memory", zip({v, numbers()})},
      {"part of the memory", zip({v, input(v.as<Input>()->value->vector().slice(0, 2), v.type()), v})},
      {"all of the memory", zip({v, input(v.as<Input>()->value->vector().slice(0, 3), v.type()), v})},
      {"plain", v},
      {"origin", retyped(v, Type::vector(Type(ScalarKind::i64).with_origin("arrow")))},
      {"seconds", retyped(v, Type::vector(Type::duration(TimeUnit::second)))},
      {"days", retyped(v, Type::vector(Type::duration(TimeUnit::day)))},
      {"names", as(Type::structure(pair.fields(), {"a", "bc"}), tuple({n, n}))},
      {"other names", as(Type::structure(pair.fields(), {"ab", "c"}), tuple({n, n}))},
      {"nested first", tuple({tuple({n, n}), n})},
      {"nested last", tuple({tuple({n}), n, n})},
      {"first field", tuple({n, n})[0]},
      {"second field", tuple({n, n})[1]},
      {"message", checked("bad")},
      {"another message", checked("worse")},
      {"sum", total(v, BinaryOp::add)},
      {"maximum", total(v, BinaryOp::max)},
      {"custom", total(v, custom(BinaryOp::add, 0))},
      {"custom function", total(v, custom(BinaryOp::bit_or, 0))},
      {"custom identity", total(v, custom(BinaryOp::add, 1))},
      {"custom commutes", total(v, custom(BinaryOp::add, 0, true))},
      {"safe divisor", guarded([] { return integer(6) / number(2); })},
      {"zero divisor", guarded([] { return integer(6) / number(0); })},
      {"safe named divisor", named_quotient(2)},
      {"zero named divisor", named_quotient(0)},
      {"older than its reader", guarded([&] { return length(early); })},
      {"written in its reader", guarded([] { return length(quotients()); })},
      {"outer element",
       ops::map(v, [&](const Expr& x) { return ops::map(v, [&](const Expr&) { return x; }); })},
      {"inner element",
       ops::map(v, [&](const Expr&) { return ops::map(v, [&](const Expr& x) { return x; }); })},
  };
}

TEST(GraphKey, DiffersWithEachDetail) {
  std::map<std::string, std::string> names;
  for (const auto& [name, graph] : near_misses()) {
    const auto [other, is_new] = names.emplace(structure_of(graph), name);
    EXPECT_TRUE(is_new) << name << " has the key of " << other->second;
  }
}

TEST(GraphKey, IsTheSameForAGraphThatIsBuiltAgain) {
  const std::map<std::string, Expr> again = near_misses();
  for (const auto& [name, graph] : near_misses()) {
    EXPECT_EQ(structure_of(graph), structure_of(again.at(name))) << name;
    EXPECT_EQ(key_of_program(bind_graph(graph).program), key_of_program(bind_graph(again.at(name)).program))
        << name;
  }
}

TEST(GraphKey, HoldsNoData) {
  EXPECT_EQ(structure_of(lookup(numbers({1}), number(0))), structure_of(lookup(numbers({4, 5}), number(1))));
  EXPECT_EQ(structure_of(number(1) / number(2)), structure_of(number(0) / number(3)));
}

TEST(GraphKey, DoesNotDependOnWhoElseHoldsANode) {
  const Expr held = number(1) + 1;
  EXPECT_EQ(structure_of(held * 2), structure_of((number(1) + 1) * 2));
}

TEST(GraphKey, TakesAComputedNodeAsAnInput) {
  const Expr done = quotients();
  const Expr graph = length(done) + number(5);
  const GraphKey key = key_of_graph(graph, {{done, *numbers({7}).as<Input>()->value}});
  ASSERT_EQ(key.inputs.size(), 2);
  EXPECT_EQ(key.inputs[0].vector().at(0).integer(), 7);
  EXPECT_EQ(to_text(bind_keyed(graph, key)), "|input: vec[i64], scalar: i64| len(input) + scalar");
}

TEST(ProgramKey, IsEqualOnlyWhereTheTextIs) {
  std::map<std::string, std::string> texts;
  for (const auto& [name, graph] : near_misses()) {
    const Lambda program = bind_graph(graph).program;
    EXPECT_EQ(texts.emplace(key_of_program(program), to_text(program)).first->second, to_text(program))
        << name;
  }
}

}  // namespace
}  // namespace spotweld::ir
