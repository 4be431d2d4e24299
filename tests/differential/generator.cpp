#include "tests/differential/generator.h"

#include <algorithm>

#include "ir/core/traverse.h"
#include "ir/interpreter/foreign.h"
#include "ir/interpreter/interpreter.h"
#include "ir/ops/strings/strings.h"
#include "tests/differential/host_functions.h"
#include "tests/differential/metered.h"
#include "tests/differential/oracle.h"

namespace spotweld::testing {

using namespace ir;

namespace {

constexpr int kDepth = 3;
constexpr std::size_t kMostNodes = 500;
// One division of wide decimals takes hundreds.
constexpr std::size_t kMostLogicalNodes = 1500;

bool fails(const Sample& sample) {
  const auto run = [&] { return interpret(link(sample.program, host_functions()), sample.arguments); };
  return attempt(run, sample.program.body.type()).error.has_value();
}

// Some operations bring data of their own, such as a time zone's transitions.
Sample with_data_as_arguments(Sample sample) {
  const Rewrite lift = [&](const Expr& expr) {
    const auto* data = expr.as<Input>();
    if (data == nullptr) return map_children(expr, lift);
    sample.arguments.push_back(*data->value);
    return sample.program.parameters.emplace_back(variable("data", data->type));
  };
  sample.program.body = lift(sample.program.body);
  return sample;
}

}  // namespace

Sample generate_sample(std::uint64_t seed) {
  Chance chance(seed);
  const bool is_logical = seed % 3 == 2;
  if (is_logical) chance.choose_logical_types();
  // Extremes overflow so often that most programs would otherwise have no result to compare.
  const bool must_succeed = is_logical && !chance.one_in(4);
  while (true) {
    Sample sample = with_data_as_arguments(Generator(chance, seed >= kFirstSeedWithAxes).sample());
    const Expr& body = sample.program.body;
    if (!traits(body).has_loop ||
        count_nodes(body) > (is_logical || seed >= kFirstSeedWithAxes ? kMostLogicalNodes : kMostNodes))
      continue;
    if (is_affordable(sample) && !(must_succeed && fails(sample))) return sample;
  }
}

Sample Generator::sample() {
  is_reckless_ = chance_.one_in(2);
  loops_left_ = static_cast<int>(2 + chance_.below(4));
  const auto length = chance_.pick<std::int64_t>(
      {chance_.below(2), chance_.below(10), chance_.below(40), chance_.below(40), chance_.below(200)});
  Exprs parameters;
  std::vector<Value> arguments;
  for (const Type& type : {Type(chance_.kind()), Type::vector(chance_.kind())}) {
    scope_.push_back({parameters.emplace_back(variable("small", type)), 0, false});
    arguments.push_back(chance_.value(type));
  }
  for (const Type& element :
       {chance_.type(2), Type::vector(chance_.flat_type()), chance_.flat_type(), Type(chance_.kind())}) {
    columns_.push_back(parameters.emplace_back(variable("column", Type::vector(element))));
    arguments.emplace_back(chance_.vector(element, length));
    declare(columns_.back());
  }
  const auto results = [&] {
    return chance_.one_in(4) ? tuple({anything(kDepth - 1), anything(kDepth)}) : anything(kDepth);
  };
  const auto after_shared = [&](const Expr& shared) {
    const Expr rest = results();
    return chance_.one_in(mentions(rest, shared) ? 4 : 1) ? tuple({shared, rest}) : rest;
  };
  if (has_axes_ && chance_.one_in(2)) return {{parameters, array_program(2)}, arguments};
  const Expr body = chance_.one_in(3) ? bound(anything(kDepth - 1), after_shared) : results();
  return {{parameters, body}, arguments};
}

Expr Generator::choose(const std::vector<Choice>& choices) {
  std::int64_t total = 0;
  for (const Choice& choice : choices) total += choice.weight;
  std::int64_t draw = chance_.below(total);
  return std::ranges::find_if(choices, [&](const Choice& choice) { return (draw -= choice.weight) < 0; })
      ->code();
}

void Generator::declare(const Expr& path) {
  const Type& type = path.type();
  if (holds_builder(type)) return;
  scope_.push_back({path, loops_, loops_ == 0 && type.is_vector()});
  if (type.is_string()) declare(as_stored(path));
  if (type.is_simd()) declare(as_stored(path)[chance_.below(kSimdLanes)]);
  if (type.is_dictionary()) declare(entries(path));
  for (std::size_t i = 0; type.is_structure() && i < type.fields().size(); ++i) declare(field(path, i));
}

Expr Generator::within(const Exprs& names, bool is_loop, const Code& body) {
  const auto outer = std::ssize(scope_);
  loops_ += is_loop ? 1 : 0;
  for (const Expr& name : names) declare(name);
  Expr made = body();
  loops_ -= is_loop ? 1 : 0;
  scope_.erase(scope_.begin() + outer, scope_.end());
  return made;
}

Expr Generator::bound(const Expr& value, const UnaryFunction& use) {
  return let("named", value,
             [&](const Expr& name) { return within({name}, false, [&] { return use(name); }); });
}

std::optional<Expr> Generator::known(const std::function<bool(const Type&)>& fits, bool may_be_long) {
  std::vector<Name> found;
  for (const Name& name : scope_) {
    if (fits(name.path.type()) && (may_be_long || !name.may_be_long)) found.push_back(name);
  }
  if (found.empty()) return std::nullopt;
  // The latest names are the loop's own, and matter most.
  const int innermost = found.back().loops;
  if (!chance_.one_in(4)) std::erase_if(found, [&](const Name& name) { return name.loops < innermost; });
  return found[std::max(chance_.below(std::ssize(found)), chance_.below(std::ssize(found)))].path;
}

// Often the type of something at hand, so that data flows into the code that is written for it.
Type Generator::some_type(int depth) {
  if (chance_.one_in(2)) return chance_.type(depth);
  const auto fits = [&](const Type& type) {
    return type.is_vector() && !holds(type, Type::Kind::dictionary) && (depth > 0 || is_flat(type.element()));
  };
  return known(fits, true).value().type().element();
}

Expr Generator::anything(int depth) {
  const int per_loop = when(may_loop(), loops_ == 0 ? 6 : 1);
  const auto any_dictionary = [&] {
    const Type key = some_type(1);
    return dictionary(key, chance_.one_in(3) ? Type::vector(some_type(1)) : some_type(0), depth);
  };
  // These show in the result as they are, so that a wrong sign of zero is seen.
  const auto with_constants = [&] {
    const ScalarKind kind = chance_.one_in(2) ? ScalarKind::f64 : chance_.kind();
    return from_parts(Type::simd(kind), [&](const Type& lane) { return with_constant(leaf(lane)); });
  };
  return choose({
      {loops_ == 0 ? 5 : 12, [&] { return value(some_type(1), depth); }},
      {when(depth > 0, 5), [&] { return operation(depth - 1); }},
      {when_logical(when(depth > 0, 20)), [&] { return logical_operation(depth - 1); }},
      {when(depth > 0, 1), [&] { return foreign_call(depth - 1); }},
      {3 * per_loop, [&] { return vector(some_type(1), depth); }},
      {2 * per_loop, [&] { return built(some_builder(), depth); }},
      {per_loop, any_dictionary},
      {when(per_loop > 0, 2), [&] { return mapped(some_vector(0), with_constants); }},
      {when(depth > 0, per_loop),
       [&] {
         return mapped(loop_input(depth - 1), [&] { return chance_.one_in(3) ? anything(1) : operation(1); });
       }},
  });
}

Expr Generator::value(const Type& type, int depth) {
  if (depth <= 0) return leaf(type);
  const auto same = [&] { return value(type, depth - 1); };
  const auto reduced = [&] { return built(merger(type, combiner(type)), depth); };
  const auto has = [&](bool (Type::*is_kind)() const) {
    return std::ranges::any_of(scope_, [&](const Name& name) { return (name.path.type().*is_kind)(); });
  };
  return choose({
      {48, [&] { return shaped(type, depth); }},
      {4, [&] { return leaf(type); }},
      {6, [&] { return make(If{condition(depth - 1), {{}, same()}, {{}, same()}}); }},
      {4, [&] { return derived(anything(depth - 1), type, depth - 1); }},
      {2, [&] { return tuple({anything(depth - 1), same()})[1]; }},
      {2, [&] { return counted_loop(value(type, depth - 2), [&](const Expr&) { return same(); }); }},
      {is_reckless_ ? 4 : 1, [&] { return checked(same(), depth - 1); }},
      {3, [&] { return element_of(type, depth - 1); }},
      {when(!walks_.empty(), 60), [&] { return neighbour(type, depth - 1); }},
      {when(loops_ > 0, walks_.empty() ? 4 : 20), [&] { return invariant(type, depth); }},
      {has(&Type::is_dictionary) ? 24 : when(may_loop(), 1), [&] { return probe(type, depth - 1); }},
      {when(is_flat(type) && may_loop(), loops_ == 0 ? 60 : 6), reduced},
  });
}

// Code that only values of this kind of type have.
Expr Generator::shaped(const Type& type, int depth) {
  if (type.is_scalar()) return scalar(type.scalar(), depth - 1);
  if (type.is_vector()) return vector(type.element(), depth);
  if (type.is_dictionary()) return dictionary(type.key(), type.value(), depth);
  if (type.is_string()) return text(depth - 1);
  if (type.is_logical()) return logical(type, depth - 1);
  return from_parts(type, [&](const Type& part) { return value(part, type.is_simd() ? 0 : depth - 1); });
}

Expr Generator::leaf(const Type& type) {
  if (type.is_scalar() && chance_.one_in(is_float(type.scalar()) ? 3 : 6)) return with_constant(leaf(type));
  const auto same = known([&](const Type& other) { return other == type; }, loops_ == 0);
  if (same && !chance_.one_in(type.is_scalar() ? 2 : 8)) return *same;
  if (type == kBool) return condition(0);
  if (type.is_scalar()) {
    if (chance_.one_in(5)) return literal(chance_.scalar(type.scalar()));
    const bool takes_any = loops_ > 0 && (!scope_.back().path.type().is_scalar() || chance_.one_in(3));
    const Expr source =
        known([&](const Type& other) { return takes_any || other.is_scalar(); }, false).value();
    return cast(type.scalar(), digest(source));
  }
  if (type.is_logical()) return logical_leaf(type);
  if (type.is_dictionary()) return filler(type, static_cast<int>(chance_.below(2)));
  if (type.is_string()) {
    const Expr both =
        make(MakeVector{{ops::string_constant(chance_.text()), ops::string_constant(chance_.text())}});
    return lookup(both, position(integer(2), 0));
  }
  if (!type.is_vector()) return from_parts(type, [&](const Type& part) { return leaf(part); });
  if (loops_ == 0 && !chance_.one_in(4))
    return mapped(chance_.pick(columns_), [&] { return leaf(type.element()); });
  Exprs parts;
  for (std::int64_t count = chance_.below(4); count > 0; --count) parts.push_back(leaf(type.element()));
  return parts.empty() ? filler(type, 0) : make(MakeVector{parts});
}

// For a type that is stored as a struct. A null keeps its payload, as garbage.
Expr Generator::from_parts(const Type& type, const std::function<Expr(const Type&)>& part) {
  Exprs parts;
  for (const Type& each : child_types(type)) parts.push_back(part(each));
  return as(type, tuple(parts));
}

// A value of `type` that is likely to depend on `source`.
Expr Generator::derived(const Expr& source, const Type& type, int depth) {
  if (source.type() == type && !chance_.one_in(4)) return source;
  return bound(source, [&](const Expr& name) {
    if (type.is_scalar() && type != kBool && chance_.one_in(2)) return cast(type.scalar(), digest(name));
    return bound(digest(name), [&](const Expr&) { return value(type, depth); });
  });
}

// Runs `step` one to three times, a number that may differ from lane to lane.
Expr Generator::counted_loop(const Expr& initial, const UnaryFunction& step) {
  return iterate(tuple({initial, position(integer(3), 0)}), [&](const Expr& state) {
    const Expr next = within({state[0], state[1]}, loops_ > 0, [&] { return step(state[0]); });
    return tuple({tuple({next, state[1] - 1}), state[1] > 0});
  })[0];
}

}  // namespace spotweld::testing
