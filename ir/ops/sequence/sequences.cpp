#include "ir/ops/sequence/sequences.h"

#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/combiners.h"
#include "ir/ops/sequence/stored_gather.h"

namespace spotweld::ir::ops {

Expr filter(const Expr& vector, const UnaryFunction& keep) {
  const Expr kept = appender(element_type("filter", "the input", vector));
  return result(for_each(vector, kept, [&](const Expr& builder, const Expr& /*index*/, const Expr& element) {
    return if_else(is_true("filter", keep(element)), merge(builder, element), builder);
  }));
}

Expr gather(const Expr& vector, const Expr& indices) {
  element_type("gather", "the input", vector);
  expect_integer("gather", "an index", element_type("gather", "the indices", indices));
  if (const std::optional<Expr> stored = gather_stored(vector, indices, gather)) return *stored;
  return map(indices, [&](const Expr& index) {
    const Failure failure{ErrorCode::out_of_range, "gather",
                          "entry {position} is {0}, but the vector has length {1}"};
    return lookup(vector, check(is_within(index, length(vector)), cast(ScalarKind::i64, index), failure,
                                {index, length(vector)}));
  });
}

Expr reduce(const Expr& vector, const Combiner& combiner) {
  const Type& element = element_type("reduce", "the input", vector);
  return collect(vector, merger(element, combiner_for(combiner, element)));
}

Expr scan(const Expr& vector, const Combiner& combiner) {
  const Type& element = element_type("scan", "the input", vector);
  return collect(vector, scanner(element, combiner_for(combiner, element)));
}

}  // namespace spotweld::ir::ops
