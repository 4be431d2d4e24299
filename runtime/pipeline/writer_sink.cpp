#include "runtime/pipeline/writer_sink.h"

#include <array>

namespace spotweld::runtime {

void WriterSink::consume(Rows /*rows*/, ir::Value output) {
  const ir::Vector all = rest_ ? chain(std::array{*rest_, output.vector()}) : output.vector();
  rest_.reset();
  std::int64_t first = 0;
  for (; all.length() - first >= writer_.length; first += writer_.length)
    write(all.slice(first, writer_.length));
  if (first < all.length()) rest_ = all.slice(first, all.length() - first);
}

ir::Value WriterSink::finish() {
  if (rest_) write(*rest_);
  return ir::Value::Fields();
}

void WriterSink::write(const ir::Vector& part) const {
  const ir::Chunk& first = part.chunks()[0];
  const bool is_ready = part.chunks().size() == 1 && first.form == ir::Form::scalars &&
                        first.column.is_packed() && first.column.space == nullptr && !is_spilled(first) &&
                        first.column.address() % first.column.stride == 0;
  writer_.write(is_ready ? part : backend_.deliver(part, type_, Delivery::host).vector());
}

}  // namespace spotweld::runtime
