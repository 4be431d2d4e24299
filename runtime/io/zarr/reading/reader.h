#pragma once

#include <array>
#include <mutex>
#include <unordered_map>

#include "ir/data/source.h"
#include "runtime/io/zarr/reading/piece_files.h"
#include "runtime/io/zarr/reading/selection.h"

namespace spotweld::io::zarr {

/// Reads the numbers of one field in a region that is not empty. A chunk that is not as it was at its first
/// reading is an error. Any thread may use it.
class Reader {
 public:
  Reader(Array array, Field field, Region region);

  [[nodiscard]] const Array& array() const { return array_; }
  [[nodiscard]] const Field& field() const { return field_; }
  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] PieceFiles& files() { return files_; }
  [[nodiscard]] Workspaces& workspaces() { return workspaces_; }

  /// Writes `count` of the points of `frame`, from number `first` on, to `to`. It decodes each chunk once.
  void read(const Box& frame, std::int64_t first, std::int64_t count, std::byte* to, const ir::RunTasks& run);

 private:
  /// Some of a piece's points, and where they go.
  struct Delivery {
    Box box;
    Strided<std::byte> to;
  };
  /// Some of a decoded chunk's bytes.
  struct Window {
    std::int64_t begin;
    std::int64_t size;
  };

  void deliver(const Extents& piece, const std::vector<Delivery>& deliveries, const ChunkFile& file,
               std::int64_t slot, Workspace& workspace);
  [[nodiscard]] Window window_of(const Box& box) const;
  [[nodiscard]] bool goes_straight(const Delivery& delivery, Window window) const;
  void check_unchanged(const Extents& piece, Bytes stored);

  Array array_;
  Field field_;
  Grid grid_;
  Box pieces_;
  std::string fill_;
  PieceFiles files_;
  Workspaces workspaces_;

  static constexpr std::int64_t kPageLength = 64;
  std::mutex mutex_;
  /// Of each piece's stored bytes, by the piece's number, in pages. It is 0 until they are read.
  std::unordered_map<std::int64_t, std::array<std::uint64_t, kPageLength>> fingerprints_;
};

}  // namespace spotweld::io::zarr
