#include "runtime/io/zarr/reading/reader.h"

#include <utility>

#include <xxhash.h>

#include "runtime/io/zarr/reading/items.h"
#include "runtime/io/zarr/reading/tasks.h"

namespace spotweld::io::zarr {

Reader::Reader(Array array, Field field, Region region)
    : array_(std::move(array)),
      field_(std::move(field)),
      grid_(std::move(region), array_.metadata.chunks),
      pieces_(grid_.pieces_in(grid_.whole())),
      fill_(array_.metadata.fill_item().substr(field_.offset, field_.width)),
      files_(array_, grid_) {}

void Reader::read(const Box& frame, std::int64_t first, std::int64_t count, std::byte* to,
                  const ir::RunTasks& run) {
  const std::vector<Box> boxes = frame.split(first, count);
  const Extents strides = strides_of(frame.shape(), field_.width);
  std::vector<Box> pieces;
  for (const Box& box : boxes) pieces.push_back(grid_.pieces_in(box));
  for (const Box& some : pieces) files_.expect(some);

  for (std::size_t owner = 0; owner < boxes.size(); ++owner) {
    for_each_number(run, pieces[owner].volume(), [&](std::int64_t number) {
      const Extents piece = pieces[owner].point_at(number);
      // The first box that reaches into a chunk serves the others too.
      std::vector<Delivery> deliveries;
      for (std::size_t i = 0; i < boxes.size(); ++i) {
        if (!pieces[i].contains(piece)) continue;
        if (i < owner) return;
        Box box = boxes[i].overlap(grid_.box_of(piece));
        std::byte* const start = to + (frame.number_of(box.begin) - first) * field_.width;
        deliveries.push_back({std::move(box), {start, strides}});
      }
      const StoredChunk chunk = files_.at(piece);
      chunk.file->naming_faults([&] {
        workspaces_.lend(
            [&](Workspace& workspace) { deliver(piece, deliveries, *chunk.file, chunk.slot, workspace); });
      });
    });
  }

  const bool needs_rescaling = field_.time && !field_.time->is_native();
  if (!field_.is_swapped && field_.kind != ScalarKind::boolean && !needs_rescaling) return;
  constexpr std::int64_t kShare = 1 << 20;
  const std::int64_t size = count * field_.width;
  for_each_number(run, (size + kShare - 1) / kShare, [&](std::int64_t share) {
    const std::span numbers(to + share * kShare, std::min(kShare, size - share * kShare));
    convert_numbers(field_, numbers);
    if (!needs_rescaling) return;
    field_.time->rescale(array_.name(),
                         {reinterpret_cast<std::int64_t*>(numbers.data()), numbers.size() / field_.width});
  });
}

Reader::Window Reader::window_of(const Box& box) const {
  const Placement placement = place_in_chunk(array_.metadata, grid_.region(), box);
  Window window{placement.offset, array_.metadata.item_size()};
  for (std::size_t axis = 0; axis < box.end.size(); ++axis)
    window.size += (box.end[axis] - box.begin[axis] - 1) * placement.strides[axis];
  return window;
}

bool Reader::goes_straight(const Delivery& delivery, Window window) const {
  const Extents shape = delivery.box.shape();
  return window.size == delivery.box.volume() * field_.width &&
         is_packed(shape, delivery.to.strides, field_.width) &&
         is_packed(shape, place_in_chunk(array_.metadata, grid_.region(), delivery.box).strides,
                   field_.width);
}

void Reader::deliver(const Extents& piece, const std::vector<Delivery>& deliveries, const ChunkFile& file,
                     std::int64_t slot, Workspace& workspace) {
  const Metadata& metadata = array_.metadata;
  const std::optional<ChunkFile::Extent> extent = file.find(slot);
  if (!extent) {
    check_unchanged(piece, {});
    for (const auto& [box, to] : deliveries)
      copy_box(box.shape(), field_.width, {std::as_bytes(std::span(fill_)).data(), Extents(piece.size())},
               to);
    return;
  }

  // Of a chunk with no stages, only the window is read. For the fingerprint, that must be the same each time.
  const bool is_plain = metadata.stages.empty();
  const bool is_single = deliveries.size() == 1;
  Window window = window_of(is_single && !is_plain ? deliveries[0].box : grid_.box_of(piece));
  const bool is_straight = is_single && goes_straight(deliveries[0], window);
  const std::int64_t size = metadata.chunk_size();
  // Compressors are fastest on a whole chunk.
  if (!is_straight && !is_plain && 4 * window.size > 3 * size) window = {0, size};

  if (is_plain) check_size(extent->size, size);
  const std::span<std::byte> items =
      is_straight ? std::span(deliveries[0].to.data, window.size) : workspace.items.first(window.size);
  if (is_plain) {
    file.read(extent->offset + window.begin, items);
    check_unchanged(piece, items);
  } else {
    const Bytes stored = file.load(*extent, workspace.stored);
    check_unchanged(piece, stored);
    workspace.coder.decode_part(metadata.stages, stored, size, window.begin, items);
  }
  if (is_straight) return;
  for (const auto& [box, to] : deliveries) {
    const Placement from = place_in_chunk(metadata, grid_.region(), box);
    copy_box(box.shape(), field_.width, {&items[from.offset - window.begin + field_.offset], from.strides},
             to);
  }
}

void Reader::check_unchanged(const Extents& piece, Bytes stored) {
  const std::uint64_t fingerprint = XXH3_64bits(stored.data(), stored.size()) | 1;
  const std::int64_t number = pieces_.number_of(piece);
  const std::scoped_lock lock(mutex_);
  std::uint64_t& known = fingerprints_[number / kPageLength][number % kPageLength];
  if (known == 0) known = fingerprint;
  if (known != fingerprint) throw Fault("it changed while it was being read", ErrorCode::io);
}

}  // namespace spotweld::io::zarr
