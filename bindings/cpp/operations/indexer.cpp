#include <spotweld/context.h>
#include <spotweld/reindex.h>

#include "bindings/cpp/access.h"
#include "ir/ops/relational/reindex.h"

namespace spotweld {

Indexer::Indexer(const AnyLazy& keys, const Context& context)
    : AnyLazy(context.persist(detail::wrap(ir::ops::make_index(detail::unwrap(keys), "reindex", "key")))) {}

std::int64_t Indexer::size() const { return detail::held_data(*this).value().size(); }

}  // namespace spotweld
