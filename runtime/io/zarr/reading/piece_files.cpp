#include "runtime/io/zarr/reading/piece_files.h"

#include <algorithm>

namespace spotweld::io::zarr {

PieceFiles::PieceFiles(const Array& array, const Grid& grid)
    : array_(array), grid_(grid), pieces_(grid.pieces_in(grid.whole())), files_(array) {
  constexpr std::int64_t kMostBytesUnderWay = std::int64_t{128} << 20;
  const std::int64_t requests = array.store->requests_at_once();
  if (requests == 0) return;
  const std::int64_t fitting = std::max<std::int64_t>(kMostBytesUnderWay / array.metadata.chunk_size(), 2);
  read_ahead_.emplace(pieces_.volume(), std::min(requests, fitting),
                      [this](std::int64_t number) { return fetch(number); });
}

StoredChunk PieceFiles::at(const Extents& piece) {
  return read_ahead_ ? read_ahead_->take(pieces_.number_of(piece)) : open(piece);
}

void PieceFiles::expect(const Box& pieces) {
  if (!read_ahead_) return;
  for (std::int64_t i = 0; i < std::min(pieces.volume(), read_ahead_->depth()); ++i)
    read_ahead_->expect(pieces_.number_of(pieces.point_at(i)));
}

StoredChunk PieceFiles::open(const Extents& piece) {
  const ChunkAddress address = address_of(array_.metadata, grid_.tile_of(piece));
  return {files_.at(address.file), address.slot};
}

// The file of a lone chunk has come whole by the time that it is open.
StoredChunk PieceFiles::fetch(std::int64_t number) {
  StoredChunk chunk = open(pieces_.point_at(number));
  if (!array_.metadata.sharding) return chunk;
  return {
      chunk.file->naming_faults([&] { return std::make_shared<const ChunkFile>(*chunk.file, chunk.slot); })};
}

}  // namespace spotweld::io::zarr
