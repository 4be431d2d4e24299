#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "runtime/jobs/anndata/containers/hierarchy.h"

namespace spotweld::jobs::anndata {

/// Takes the numbers of an array in pieces of any length, and writes them a chunk for each thread at a time.
class ChunkBuffer {
 public:
  /// `row_shape` has no 0. It borrows `writer`.
  ChunkBuffer(HierarchyWriter& writer, std::string path, Type type, const Extents& row_shape, Json attributes,
              const runtime::Engine& engine);

  /// How many numbers are best added at once.
  [[nodiscard]] std::int64_t batch_length() const { return batch_size_ / width_; }
  [[nodiscard]] std::int64_t length() const { return size_ / width_; }

  void add(io::Bytes numbers);
  /// It must be the last call, after whole rows.
  void finish();

 private:
  void write(io::Bytes rows);

  HierarchyWriter& writer_;
  std::string path_;
  Type type_;
  Json attributes_;
  Extents chunk_shape_;
  std::int64_t width_;
  std::int64_t row_size_;
  std::int64_t batch_size_;
  std::int64_t size_ = 0;
  std::vector<std::byte> pending_;
  std::unique_ptr<ArrayWriter> array_;  ///< Made at the first write, when a short array's length is known.
};

}  // namespace spotweld::jobs::anndata
