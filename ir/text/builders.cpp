#include "ir/text/builders.h"

#include "ir/core/build.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/sequence/iterators.h"

namespace spotweld::ir::text {

Expr fitted(Holes& holes, const Expr& value, const Type& wanted) {
  return ops::coerce(holes.fit(value, wanted), wanted);
}

Expr start_builder(Holes& holes, const Type& type, const Exprs& arguments) {
  const BuilderType& builder = *as_builder(type);
  if (arguments.size() != 1) return make(NewBuilder{type, arguments});
  const Expr& argument = arguments[0];
  if (builder.kind == BuilderKind::reduce)
    return ops::merge_lanes(make(NewBuilder{type, {}}), argument, fitting(holes));
  if (builder.kind == BuilderKind::indexed)
    return make(NewBuilder{type, {fitted(holes, argument, Type::vector(builder.value))}});
  if (builder.kind != BuilderKind::append && builder.kind != BuilderKind::hashed)
    return make(NewBuilder{type, arguments});

  // The argument is a hint of the size, which the compiler works out for itself.
  if (!argument.type().is_scalar() || !is_integer(argument.type().scalar()))
    type_error(name_of(builder.kind),
               "the size is " + argument.type().to_string() + ", but must be an integer");
  const Expr empty = make(NewBuilder{type, {}});
  return traits(argument).has_check ? let({{variable("size", argument.type()), argument}}, empty) : empty;
}

ops::Fit fitting(Holes& holes) {
  return [&holes](const Expr& value, const Type& wanted) { return fitted(holes, value, wanted); };
}

}  // namespace spotweld::ir::text
