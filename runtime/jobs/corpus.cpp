#include "runtime/jobs/corpus.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/graph/inputs.h"

namespace spotweld::jobs {

io::CorpusReading plan_reading(const JsonFields& fields, std::size_t bytes_for_each,
                               const runtime::Engine& engine) {
  constexpr std::size_t kLargestBatch = std::size_t{16} << 20;
  constexpr std::size_t kMostTexts = std::size_t{1} << 30;
  const std::size_t share = engine.memory().limit() / 16;
  const std::size_t batch = std::clamp<std::size_t>(share, 1, kLargestBatch);
  return {.fields = fields,
          .batch_bytes = batch,
          .batch_documents = std::max<std::size_t>(batch / bytes_for_each, 1),
          .most_held = share,
          .most_texts = std::min(2 * share, kMostTexts),
          .reads_ahead = engine.options().threads != 1,
          .run = engine.tasks(),
          .memory = &engine.memory()};
}

ir::Vector view_texts(const io::SharedTexts& runs) {
  std::vector<ir::Chunk> chunks = {ir::Chunk::empty(texts_type().element())};
  for (const auto& [bytes, offsets] : *runs) {
    chunks.push_back({ir::Form::vectors,
                      std::ssize(offsets) - 1,
                      runtime::view_of(offsets, runs).column,
                      {runtime::view_of(ScalarKind::u8, bytes.data(), std::ssize(bytes), runs)}});
  }
  return ir::Vector(std::move(chunks));
}

}  // namespace spotweld::jobs
