// The public face of reindex and crop_ranges.

#include <spotweld/context.h>
#include <spotweld/ranges.h>
#include <spotweld/reindex.h>

#include "bindings/cpp/access.h"
#include "ir/ops/ranges/crop_ranges.h"
#include "ir/ops/relational/reindex.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld {

using detail::unwrap;
using detail::wrap;
namespace ops = ir::ops;

Indexer::Indexer(const AnyLazy& keys, const Context& context)
    : AnyLazy(context.persist(wrap(ops::make_index(unwrap(keys), "reindex", "key")))) {}

std::int64_t Indexer::size() const { return detail::held_data(*this).value().size(); }

AnyLazy detail::reindex(const AnyLazy& keys, const AnyLazy& ids, Missing missing) {
  const ir::Expr positions = ops::reindex(unwrap(keys), unwrap(ids), missing == Missing::error);
  return wrap(missing == Missing::drop
                  ? ops::filter(positions, [](const ir::Expr& position) { return position >= 0; })
                  : positions);
}

AnyLazy detail::crop_ranges(const AnyLazy& documents, const AnyLazy& lo, const AnyLazy& hi) {
  return wrap(ops::crop_ranges(unwrap(documents), unwrap(lo), unwrap(hi)));
}

}  // namespace spotweld
