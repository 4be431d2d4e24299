#include "compiler/plan/one_iteration.h"

#include "ir/core/build.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

/// A state's builders, and the values beside them.
struct Parts {
  Exprs builders;
  Exprs values;

  explicit Parts(const Expr& state) { add(state); }

  void add(const Expr& part) {
    if (!holds_builder(part.type())) return values.push_back(part);
    if (!part.type().is_structure()) return builders.push_back(part);
    for (std::size_t i = 0; i < part.type().fields().size(); ++i) add(part[i]);
  }
};

// A state of `type` from a struct of its builders and a struct of its values.
Expr assembled(const Type& type, const Expr& builders, const Expr& values) {
  std::size_t next_builder = 0;
  std::size_t next_value = 0;
  const std::function<Expr(const Type&)> assemble = [&](const Type& part) {
    if (!holds_builder(part)) return values[next_value++];
    if (!part.is_structure()) return builders[next_builder++];
    Exprs fields;
    for (const Type& field : part.fields()) fields.push_back(assemble(field));
    return tuple(std::move(fields));
  };
  return assemble(type);
}

}  // namespace

// The last state's values leave the loop through an appender.
Expr as_one_iteration(const Iterate& loop, const Expr& once) {
  const Type& type = loop.initial.type();
  Names names;
  const Parts first(names("first", loop.initial));
  const Expr values = names("values", tuple(first.values));
  const auto run = [&](const Expr& b, const Expr&, const Expr&) {
    return let("last", make(Iterate{assembled(type, b[0], values), loop.step}), [&](const Expr& state) {
      const Parts last(state);
      return tuple({tuple(last.builders), merge(b[1], tuple(last.values))});
    });
  };
  const Expr ends =
      names("ends", for_each(once, tuple({tuple(first.builders), appender(values.type())}), run));
  const Expr last = names("last", lookup(result(ends[1]), integer(0)));
  return names.in(assembled(type, ends[0], last));
}

}  // namespace spotweld::compiler
