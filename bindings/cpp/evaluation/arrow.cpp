#include <deque>
#include <utility>

#include <spotweld/arrow.h>

#include "bindings/cpp/access.h"
#include "runtime/io/arrow/imported.h"
#include "runtime/io/arrow/outgoing.h"
#include "runtime/io/arrow/stream.h"

namespace spotweld {
namespace {

arrow::ExportRequest export_request(const Value& value, const ArrowSchema* wanted) {
  return {detail::unwrap(value.to_host()), value.type(), wanted, detail::evaluate_by_default};
}

}  // namespace

Type arrow_type(const ArrowSchema& schema) { return natural_type(arrow::read_schema(schema)); }

AnyLazy from_arrow(const ArrowSchema& schema, ArrowArray* array, const std::optional<Type>& element) {
  arrow::Owned<ArrowArray> taken = arrow::take_over(array, "array");
  std::deque<arrow::Owned<ArrowArray>> arrays;
  arrays.emplace_back(static_cast<ArrowArray*>(&taken));
  return detail::wrap(arrow::import_arrays(arrow::read_schema(schema), std::move(arrays), element));
}

AnyLazy from_arrow(ArrowArrayStream* stream, const std::optional<Type>& element) {
  return detail::wrap(arrow::import_stream(stream, element));
}

AnyLazy from_arrow_deferred(ArrowArrayStream* stream, const std::optional<Type>& element) {
  return detail::wrap(arrow::defer_stream(stream, element));
}

void to_arrow(const Value& value, ArrowSchema* schema, ArrowArray* array, const ArrowSchema* wanted) {
  arrow::export_array(export_request(value, wanted), schema, array);
}

void to_arrow(const Value& value, ArrowArrayStream* stream, const ArrowSchema* wanted) {
  arrow::export_stream(export_request(value, wanted), stream);
}

}  // namespace spotweld
