#include "tests/differential/generator.h"

#include <algorithm>

#include "ir/build.h"
#include "ir/ops/sequences.h"
#include "tests/differential/chance.h"

namespace spotweld::testing {
namespace {

using namespace ir;

constexpr ScalarKind kBool = ScalarKind::boolean;
constexpr ScalarKind kIndex = ScalarKind::i64;
constexpr int kDepth = 4;

// Random parts go into braces or named locals, since C++ leaves the order of a call's arguments open.
class Generator {
 public:
  explicit Generator(std::uint64_t seed) : chance_(seed) {}

  Sample sample() {
    Exprs parameters;
    std::vector<Value> arguments;
    const std::int64_t length =
        chance_.pick<std::int64_t>({0, 1, chance_.below(40), chance_.below(300), chance_.below(300)});
    for (const Type& element :
         {chance_.flat_type(), Type(chance_.kind()), Type::vector(chance_.flat_type()), chance_.type(2)}) {
      columns_.push_back(parameters.emplace_back(variable("column", Type::vector(element))));
      arguments.emplace_back(chance_.vector(element, length));
      scope_.push_back({columns_.back(), true});
    }
    for (const Type& type : {Type(chance_.kind()), Type::vector(chance_.kind())}) {
      scope_.push_back({parameters.emplace_back(variable("small", type)), false});
      arguments.push_back(chance_.value(type));
    }
    const Expr body = bound(vector(chance_.flat_type(), kDepth - 1), [&](const Expr&) {
      return tuple({value(chance_.type(2), kDepth), value(chance_.type(1), kDepth - 1)});
    });
    return {{parameters, body}, arguments};
  }

 private:
  struct Name {
    Expr path;
    bool may_be_long;  ///< Loops inside loops stay away from these, so that the interpreter ends soon.
  };

  void declare(const Expr& path, bool may_be_long) {
    if (holds_builder(path.type())) return;
    scope_.push_back({path, may_be_long && !is_flat(path.type())});
    for (std::size_t i = 0; path.type().is_structure() && i < path.type().fields().size(); ++i)
      declare(field(path, i), may_be_long);
  }

  Expr within(const Exprs& names, bool is_loop, const std::function<Expr()>& body) {
    const auto outer = std::ssize(scope_);
    loops_ += is_loop ? 1 : 0;
    for (const Expr& name : names) declare(name, loops_ == 0);
    Expr made = body();
    loops_ -= is_loop ? 1 : 0;
    scope_.erase(scope_.begin() + outer, scope_.end());
    return made;
  }

  Expr bound(const Expr& value, const UnaryFunction& use) {
    return let("named", value,
               [&](const Expr& name) { return within({name}, false, [&] { return use(name); }); });
  }

  std::optional<Expr> known(const std::function<bool(const Type&)>& fits, bool may_be_long) {
    Exprs found;
    for (const Name& name : scope_) {
      if (fits(name.path.type()) && (may_be_long || !name.may_be_long)) found.push_back(name.path);
    }
    if (found.empty()) return std::nullopt;
    // The latest names are the loop's own, and matter most.
    return found[std::max(chance_.below(std::ssize(found)), chance_.below(std::ssize(found)))];
  }

  Expr value(const Type& type, int depth) {
    if (depth <= 0 || chance_.one_in(8)) return leaf(type);
    switch (chance_.below(20)) {
      case 0:
      case 1:
        return make(If{value(kBool, depth - 1), {{}, value(type, depth - 1)}, {{}, value(type, depth - 1)}});
      case 2:
      case 3:
        return bound(value(chance_.type(1), depth - 1), [&](const Expr&) { return value(type, depth - 1); });
      case 4:
        return counted_loop(value(type, depth - 2), [&](const Expr&) { return value(type, depth - 1); });
      case 5:
        return element_of(type, depth - 1);
      default:
        break;
    }
    if (type.is_vector()) return vector(type.element(), depth);
    if (is_flat(type) && loops_ < 3 && chance_.one_in(loops_ == 0 ? 2 : 8))
      return built(merger(type, combiner(type)), depth);
    if (type.is_scalar()) return scalar(type.scalar(), depth - 1);
    Exprs fields;
    for (const Type& each : type.fields()) fields.push_back(value(each, depth - 1));
    return tuple(fields);
  }

  Expr leaf(const Type& type) {
    if (auto same = known([&](const Type& other) { return other == type; }, loops_ == 0);
        same && !chance_.one_in(6))
      return *same;
    if (type.is_scalar()) {
      return chance_.one_in(3) ? literal(chance_.scalar(type.scalar()))
                               : cast(type.scalar(), known(&Type::is_scalar, true).value());
    }
    Exprs parts;
    if (type.is_structure()) {
      for (const Type& each : type.fields()) parts.push_back(leaf(each));
      return tuple(parts);
    }
    for (std::int64_t count = chance_.below(3); count > 0; --count) parts.push_back(leaf(type.element()));
    return parts.empty() ? result(appender(type.element())) : make(MakeVector{parts});
  }

  Expr scalar(ScalarKind kind, int depth) {
    switch (chance_.below(12)) {
      case 0:
        return cast(kind, value(chance_.kind(), depth));
      case 1:
        return cast(kind, length(vector(chance_.flat_type(), depth - 1)));
      case 2: {
        const auto op = static_cast<UnaryOp>(chance_.below(static_cast<int>(UnaryOp::exp)));
        return accepts(op, kind) ? unary(op, value(kind, depth)) : leaf(kind);
      }
      case 3: {
        const Type key = chance_.flat_type();
        return cast(kind, make(Find{dictionary(key, chance_.kind(), depth - 1), value(key, depth)}));
      }
      case 4: {
        const Expr holds = chance_.one_in(8) ? value(kBool, depth) : literal(true) | value(kBool, depth - 1);
        return check(holds, value(kind, depth), {ErrorCode::invalid_value, kGeneratedCheck, "failed"});
      }
      default:
        return arithmetic(kind, depth);
    }
  }

  Expr arithmetic(ScalarKind kind, int depth) {
    while (true) {
      const auto op = static_cast<BinaryOp>(chance_.below(static_cast<int>(BinaryOp::pow)));
      const ScalarKind operands = is_comparison(op) ? chance_.kind() : kind;
      if (!accepts(op, operands) || (is_comparison(op) && kind != kBool)) continue;
      const Expr left = value(operands, depth);
      const Expr right = value(operands, depth);
      if (!is_division(op) || is_float(kind)) return binary(op, left, right);
      return bound(right, [&](const Expr& divisor) {
        return if_else(divisor != 0, binary(op, left, divisor), divisor);
      });
    }
  }

  // A position below `limit`, which must not be zero.
  Expr position(const Expr& limit, int depth) {
    const Expr any = cast(ScalarKind::u64, value(chance_.integer_kind(), depth));
    return cast(kIndex, binary(BinaryOp::remainder, any, cast(ScalarKind::u64, limit)));
  }

  Expr element_of(const Type& type, int depth) {
    const auto stored = is_flat(type)
                            ? known([&](const Type& other) { return other == Type::vector(type); }, true)
                            : std::nullopt;
    return let("table", stored ? *stored : vector(type, depth - 1), [&](const Expr& table) {
      const Expr found = lookup(table, position(length(table), depth));
      return if_else(length(table) > 0, found, leaf(type));
    });
  }

  // Runs `step` one to three times, a number that may differ from lane to lane.
  Expr counted_loop(const Expr& initial, const UnaryFunction& step) {
    return iterate(tuple({initial, position(integer(3), 1)}), [&](const Expr& state) {
      const Expr next = within({state[0], state[1]}, loops_ > 0, [&] { return step(state[0]); });
      return tuple({tuple({next, state[1] - 1}), state[1] > 0});
    })[0];
  }

  Expr vector(const Type& element, int depth) {
    if (depth <= 0 || loops_ >= 3) return leaf(Type::vector(element));
    const bool is_pair = element.is_structure() && element.fields().size() == 2;
    switch (chance_.below(12)) {
      case 0:
        return bound(vector(element, depth - 1), [&](const Expr& whole) {
          return make(Slice{whole, position(length(whole) + 1, 1), position(integer(200), 1)});
        });
      case 1:
        return sort(vector(element, depth - 1), [&](const Expr& left, const Expr& right) {
          return within({left, right}, true, [&] { return value(ScalarKind::i32, 2); });
        });
      case 2:
        return is_flat(element) ? built(scanner(element, combiner(element)), depth) : vector(element, depth);
      case 3:
        return is_flat(element) ? indexed(element, depth) : vector(element, depth);
      case 4:
      case 5:
      case 6:
        if (element.is_vector()) return nested(element.element(), depth);
        if (is_pair && is_flat(element))
          return entries(dictionary(element.fields()[0], element.fields()[1], depth));
        if (is_pair) return zipped(element, depth);
        [[fallthrough]];
      default:
        return built(appender(element), depth);
    }
  }

  Expr zipped(const Type& pair, int depth) {
    return bound(vector(pair.fields()[0], depth - 1), [&](const Expr& first) {
      return zip({first, ops::map(first, [&](const Expr& x) {
                    return within({x}, true, [&] { return value(pair.fields()[1], depth - 1); });
                  })});
    });
  }

  Expr nested(const Type& inner, int depth) {
    if (is_flat(inner) && !chance_.one_in(3)) return built(partitioner(inner, integer(kGroups)), depth);
    return bound(vector(inner, depth - 1), [&](const Expr& values) {
      const ScalarKind width = chance_.one_in(2) ? ScalarKind::i32 : kIndex;
      const std::int64_t step = chance_.below(12);
      return segments(ops::map(range(integer(1 + chance_.below(9))),
                               [&](const Expr& i) { return cast(width, min(i * i * step, length(values))); }),
                      values);
    });
  }

  Expr indexed(const Type& element, int depth) {
    const BinaryOp op = combiner(element);
    const Expr initial = ops::map(range(integer(kGroups)), [&](const Expr& i) {
      return within({i}, true, [&] { return exact(element, op, 1); });
    });
    return built(vecmerger(initial, op), depth);
  }

  Expr dictionary(const Type& key, const Type& value, int depth) {
    return built(dictmerger(key, value, combiner(value)), depth);
  }

  BinaryOp combiner(const Type& type) {
    while (true) {
      const auto op = chance_.pick<BinaryOp>(
          {BinaryOp::add, BinaryOp::add, BinaryOp::multiply, BinaryOp::min, BinaryOp::max});
      const auto suits = [&](const Type& leaf) {
        return accepts(op, leaf.scalar()) && (op != BinaryOp::multiply || !is_float(leaf.scalar()));
      };
      if (std::ranges::all_of(leaves(type), suits)) return op;
    }
  }

  // A value whose floats, if they are to be added, are small whole numbers.
  Expr exact(const Type& type, BinaryOp op, int depth) {
    if (op != BinaryOp::add || (type.is_scalar() && !is_float(type.scalar()))) return value(type, depth);
    if (type.is_scalar()) return cast(type.scalar(), value(ScalarKind::i8, depth));
    Exprs fields;
    for (const Type& each : type.fields()) fields.push_back(exact(each, op, depth));
    return tuple(fields);
  }

  Expr built(const Expr& fresh, int depth) {
    if (chance_.one_in(8)) return result(loop(tuple({fresh, appender(chance_.flat_type())}), depth))[0];
    if (chance_.one_in(12) && fresh.as<NewBuilder>()->arguments.empty()) {
      const Expr other = make(*fresh.as<NewBuilder>());
      return result(make(If{value(kBool, 1), {{}, loop(fresh, depth - 1)}, {{}, merges(other, depth - 1)}}));
    }
    return result(loop(chance_.one_in(6) ? merges(fresh, depth - 1) : fresh, depth));
  }

  Expr loop(const Expr& builder, int depth) {
    return for_each(loop_input(depth - 1), builder, [&](const Expr& b, const Expr& i, const Expr& x) {
      return within(chance_.one_in(3) ? Exprs{i, x} : Exprs{x}, true, [&] { return merges(b, depth - 1); });
    });
  }

  Expr loop_input(int depth) {
    if (chance_.one_in(3) && depth > 0) return vector(chance_.type(1), depth);
    if (loops_ == 0 && chance_.one_in(3)) return zip({chance_.pick(columns_), chance_.pick(columns_)});
    if (!chance_.one_in(6)) return known(&Type::is_vector, loops_ == 0).value();
    if (chance_.one_in(2))
      return range(chance_.one_in(2) ? integer(chance_.below(20)) : position(integer(20), 1));
    return make(Range{position(integer(20), 1), integer(chance_.below(20)),
                      integer(chance_.pick<std::int64_t>({-2, -1, 1, 3}))});
  }

  // Code that takes `builder`, and gives it back with any number of values merged.
  Expr merges(const Expr& builder, int depth) {
    if (builder.type().is_structure()) {
      return let("builders", builder,
                 [&](const Expr& both) { return tuple({merges(both[0], depth), merges(both[1], depth)}); });
    }
    const auto twice = [&](const Expr& b) {
      return make(If{value(kBool, depth),
                     {{}, merges(b, depth - 1)},
                     {{}, chance_.one_in(3) ? merges(b, depth - 1) : b}});
    };
    switch (depth <= 0 ? -1 : chance_.below(12)) {
      case 0:
      case 1:
      case 2:
        return let("builder", builder, twice);
      case 3:
        return merges(merges(builder, depth - 1), depth - 1);
      case 4:
        return loops_ < 3 ? loop(builder, depth) : builder;
      case 5:
        return bound(value(chance_.type(1), depth - 1),
                     [&](const Expr&) { return merges(builder, depth - 1); });
      case 6:
        return counted_loop(builder, [&](const Expr& b) { return merges(b, depth - 1); });
      default:
        return merge(builder, merged(*as_builder(builder.type()), depth));
    }
  }

  Expr merged(const BuilderType& type, int depth) {
    const Expr payload =
        combines(type.kind) ? exact(type.value, type.combiner.op, depth) : value(type.value, depth);
    if (!type.is_keyed()) return payload;
    if (type.kind == BuilderKind::hashed) return tuple({value(type.key, depth - 1), payload});
    return tuple({position(integer(chance_.one_in(40) ? kGroups + 1 : kGroups), depth - 1), payload});
  }

  static constexpr std::int64_t kGroups = 5;

  Chance chance_;
  std::vector<Name> scope_;
  Exprs columns_;  ///< The parameters that have one length.
  int loops_ = 0;
};

}  // namespace

Sample generate_sample(std::uint64_t seed) { return Generator(seed).sample(); }

}  // namespace spotweld::testing
