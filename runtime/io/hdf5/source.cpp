#include "runtime/io/hdf5/source.h"

#include <algorithm>
#include <utility>

#include "runtime/io/zarr/reading/items.h"
#include "runtime/io/zarr/reading/source.h"
#include "runtime/io/zarr/reading/tasks.h"

namespace spotweld::io::hdf5 {
namespace {

// Of chunks that hold whole rows, and so lie end to end in C order.
class RowSource final : public ir::Source {
 public:
  explicit RowSource(std::shared_ptr<const Chunks> chunks) : chunks_(std::move(chunks)) {}

  [[nodiscard]] ScalarKind kind() const override { return chunks_->field().kind; }
  [[nodiscard]] std::int64_t length() const override { return length_; }
  [[nodiscard]] std::int64_t block_end(std::int64_t position) const override {
    return std::min((position / block_length_ + 1) * block_length_, length_);
  }

  void read(std::int64_t first, std::int64_t count, std::byte* to, const ir::RunTasks& run) const override {
    if (count == 0) return;
    const std::int64_t first_block = first / block_length_;
    zarr::for_each_number(
        run, (first + count - 1) / block_length_ + 1 - first_block, [&](std::int64_t number) {
          const std::int64_t begin = std::max(first, (first_block + number) * block_length_);
          const std::int64_t end = std::min(first + count, block_end(begin));
          read_block(begin, end, to + (begin - first) * chunks_->field().width);
        });
  }

 private:
  // A block is long enough to be worth a call of a kernel, and short enough to stay in the cache.
  [[nodiscard]] std::int64_t chosen_block_length() const {
    constexpr std::int64_t kUsualLength = 1 << 16;
    if (!chunks_->is_filtered()) return kUsualLength;
    return chunk_length_ * std::max<std::int64_t>(1, kUsualLength / chunk_length_);
  }

  void read_block(std::int64_t begin, std::int64_t end, std::byte* to) const {
    const std::int64_t width = chunks_->field().width;
    Extents place(chunks_->shape().size());
    for (std::int64_t next = begin; next < end;) {
      if (!place.empty()) place[0] = next / chunk_length_;
      const std::int64_t count = std::min(end - next, chunk_length_ - next % chunk_length_);
      chunks_->read(place, next % chunk_length_ * width,
                    std::span(to + (next - begin) * width, count * width));
      next += count;
    }
    zarr::convert_numbers(chunks_->field(), std::span(to, (end - begin) * width));
  }

  std::shared_ptr<const Chunks> chunks_;
  std::int64_t length_ = zarr::volume_of(chunks_->shape());
  std::int64_t chunk_length_ = zarr::volume_of(chunks_->chunk_shape());
  std::int64_t block_length_ = chosen_block_length();
};

class DecodedChunk final : public zarr::StoredFile {
 public:
  DecodedChunk(const Chunks& chunks, Extents place) : chunks_(chunks), place_(std::move(place)) {}

  [[nodiscard]] zarr::Stamp stamp() const override { return {.size = chunks_.chunk_size()}; }
  void read(std::int64_t offset, std::span<std::byte> to) const override { chunks_.read(place_, offset, to); }

 private:
  const Chunks& chunks_;
  Extents place_;
};

// Tiles are what zarr's reader knows how to walk, so they are given to it as a store of plain chunks.
class TileStore final : public zarr::Store {
 public:
  TileStore(std::shared_ptr<const Chunks> chunks, zarr::Metadata metadata)
      : chunks_(std::move(chunks)), metadata_(std::move(metadata)) {}

  [[nodiscard]] std::string name(std::string_view /*key*/) const override {
    return chunks_->dataset().name();
  }
  [[nodiscard]] std::unique_ptr<zarr::StoredFile> open(std::string_view key) const override {
    return std::make_unique<DecodedChunk>(*chunks_, metadata_.place_of(key).value());
  }

 private:
  std::shared_ptr<const Chunks> chunks_;
  zarr::Metadata metadata_;
};

}  // namespace

std::shared_ptr<const ir::Source> source_of(std::shared_ptr<const Chunks> chunks) {
  const Extents shape = chunks->shape();
  const Extents tile = chunks->chunk_shape();
  if (shape.empty() || std::equal(shape.begin() + 1, shape.end(), tile.begin() + 1))
    return std::make_shared<const RowSource>(std::move(chunks));
  const zarr::Metadata metadata{.shape = shape,
                                .chunks = tile,
                                .files = tile,
                                .order = zarr::c_order(shape.size()),
                                .fields = {chunks->field()}};
  const zarr::Array array{std::make_shared<const TileStore>(std::move(chunks), metadata), {}, metadata};
  const zarr::Region whole{Extents(shape.size(), 0), Extents(shape.size(), 1), shape};
  return zarr::source_of(std::make_shared<zarr::Reader>(array, metadata.fields.front(), whole));
}

}  // namespace spotweld::io::hdf5
