#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "runtime/io/hdf5/file.h"
#include "runtime/io/hdf5/filters.h"

namespace spotweld::io::hdf5 {

/// The stored bytes of a dataset of numbers. The library only says where they lie. Any thread may use it.
class Chunks {
 public:
  explicit Chunks(Object dataset);

  [[nodiscard]] const Object& dataset() const { return dataset_; }
  [[nodiscard]] const Field& field() const { return field_; }
  [[nodiscard]] const Extents& shape() const { return shape_; }
  /// A contiguous dataset is one chunk.
  [[nodiscard]] const Extents& chunk_shape() const { return chunk_shape_; }
  [[nodiscard]] std::int64_t chunk_size() const { return zarr::volume_of(chunk_shape_) * field_.width; }
  /// Whether a part of a chunk costs as much as the whole.
  [[nodiscard]] bool is_filtered() const { return !filters_.empty(); }
  /// False if its numbers are in its header, or have yet to be written. `Object::read` gives those.
  [[nodiscard]] bool is_stored() const { return is_chunked_ || contiguous_; }

  /// Fills `to` with the decoded bytes from `begin` on, of the chunk at `place` in the grid of chunks.
  void read(const Extents& place, std::int64_t begin, std::span<std::byte> to) const;

 private:
  struct Stored {
    ByteRange range;
    Filters filters;  ///< A writer leaves out a filter that would not shrink a chunk.
  };

  void read_layout();
  /// Nothing if the chunk has never been written.
  [[nodiscard]] std::optional<Stored> find(const Extents& place) const;
  void decode(const Stored& stored, std::int64_t begin, std::span<std::byte> to) const;

  Object dataset_;
  Field field_;
  Extents shape_;
  Extents chunk_shape_;
  bool is_chunked_ = false;
  std::optional<ByteRange> contiguous_;
  Filters filters_;
  std::vector<std::byte> fill_;
  mutable zarr::Workspaces workspaces_;
};

}  // namespace spotweld::io::hdf5
