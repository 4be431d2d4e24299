#include <spotweld/substrait.h>

#include "bindings/c/handles.h"

using namespace spotweld;
using c::give;
using c::needed;

namespace {

std::string_view encoded_message(const void* bytes, size_t size) {
  return {needed(static_cast<const char*>(bytes), size, "bytes").data(), size};
}

}  // namespace

spotweld_status spotweld_from_substrait(const void* plan, size_t size, const char* const* table_names,
                                        spotweld_node* const* tables, size_t table_count,
                                        spotweld_node** node) {
  return give(node, [&] {
    std::map<std::string, AnyLazy> named;
    auto name = needed(table_names, table_count, "table_names").begin();
    for (const AnyLazy& table : c::values_of(tables, table_count))
      named.insert_or_assign(needed(*name++, "a table's name"), table);
    return from_substrait(encoded_message(plan, size), named);
  });
}

spotweld_status spotweld_apply_substrait(const void* expressions, size_t size, const spotweld_node* table,
                                         spotweld_node** node) {
  return give(node, [&] { return apply_substrait(encoded_message(expressions, size), c::value_of(table)); });
}

spotweld_status spotweld_compile_substrait(const spotweld_context* context, const void* expressions,
                                           size_t size, spotweld_program** program) {
  return give(program, [&] {
    return spotweld_program{needed(context, "context")->context,
                            compile_substrait(encoded_message(expressions, size), context->context)};
  });
}
