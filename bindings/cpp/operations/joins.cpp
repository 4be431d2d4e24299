#include <array>

#include <spotweld/joins.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/tracing.h"
#include "ir/ops/relational/join.h"

namespace spotweld::detail {

AnyLazy hash_join(JoinKind kind, const AnyLazy& left, const AnyLazy& right, const Traced& left_key,
                  const Traced& right_key) {
  using Kind = ir::ops::JoinKind;
  constexpr std::array kKinds = {Kind::inner, Kind::left, Kind::semi, Kind::anti};
  return wrap(ir::ops::hash_join(kKinds.at(static_cast<std::size_t>(kind)), unwrap(left), unwrap(right),
                                 untyped(left_key), untyped(right_key)));
}

}  // namespace spotweld::detail
