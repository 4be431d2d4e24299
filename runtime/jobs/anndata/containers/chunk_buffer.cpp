#include "runtime/jobs/anndata/containers/chunk_buffer.h"

#include <algorithm>
#include <utility>

#include "runtime/jobs/zarr_writing.h"

namespace spotweld::jobs::anndata {

ChunkBuffer::ChunkBuffer(HierarchyWriter& writer, std::string path, Type type, const Extents& row_shape,
                         Json attributes, const runtime::Engine& engine)
    : writer_(writer),
      path_(std::move(path)),
      type_(std::move(type)),
      attributes_(std::move(attributes)),
      chunk_shape_(row_shape),
      width_(size_of(ir::stored_kind(type_))),
      row_size_(zarr::volume_of(row_shape) * width_) {
  constexpr std::int64_t kChunkLength = 1 << 18;
  chunk_shape_.insert(chunk_shape_.begin(), std::max<std::int64_t>(kChunkLength * width_ / row_size_, 1));
  const std::int64_t chunk_size = chunk_shape_[0] * row_size_;
  const zarr::Workers workers = workers_of(engine);
  // A sparse matrix has two buffers.
  const std::int64_t most = std::max<std::int64_t>(workers.most_bytes / 2 / chunk_size, 1);
  batch_size_ = std::min<std::int64_t>(2 * workers.count, most) * chunk_size;
}

void ChunkBuffer::add(io::Bytes numbers) {
  size_ += std::ssize(numbers);
  while (!numbers.empty()) {
    const io::Bytes piece = numbers.first(std::min(batch_size_ - pending_.size(), numbers.size()));
    numbers = numbers.subspan(piece.size());
    if (std::ssize(piece) == batch_size_) {
      write(piece);
      continue;
    }
    pending_.insert(pending_.end(), piece.begin(), piece.end());
    if (std::ssize(pending_) < batch_size_) return;
    write(pending_);
    pending_.clear();
  }
}

void ChunkBuffer::finish() {
  chunk_shape_[0] = std::clamp<std::int64_t>(size_ / row_size_, 1, chunk_shape_[0]);
  write(pending_);
  array_.reset();
}

void ChunkBuffer::write(io::Bytes rows) {
  if (array_ == nullptr) array_ = writer_.add_numbers(path_, type_, chunk_shape_, attributes_);
  if (!rows.empty()) array_->append(rows);
}

}  // namespace spotweld::jobs::anndata
