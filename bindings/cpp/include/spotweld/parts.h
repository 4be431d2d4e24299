#pragma once

#include <functional>

#include <spotweld/context.h>

namespace spotweld {
namespace detail {
SPOTWELD_API void for_each_part(const AnyLazy& array, std::int64_t part_length,
                                const std::function<void(const Value&)>& consume, const Context& context);
}

/// Evaluates an array, and hands it to `consume` in order, in parts of `part_length` elements and then one of
/// the rest. If its last step maps or filters, only about a part is in memory at once. A part may be a view
/// of an input. An error may come after some parts have been handed over.
template <LazyValue L, class Consume>
void for_each_part(const L& array, std::int64_t part_length, Consume consume,
                   const Context& context = default_context()) {
  detail::for_each_part(
      array, part_length, [&](const Value& part) { consume(detail::decode<L>(part)); }, context);
}

}  // namespace spotweld
