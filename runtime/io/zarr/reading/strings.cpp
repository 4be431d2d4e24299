#include "runtime/io/zarr/reading/strings.h"

#include <string_view>

#include <fmt/core.h>

#include "runtime/io/zarr/reading/items.h"
#include "runtime/io/zarr/reading/piece_files.h"
#include "runtime/io/zarr/reading/tasks.h"
#include "runtime/system/unicode.h"

namespace spotweld::io::zarr {
namespace {

std::string_view take(std::string_view& bytes, std::size_t size) {
  if (size > bytes.size()) throw Fault("the chunk ends in the middle of its strings");
  const std::string_view front = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return front;
}

std::uint32_t take_count(std::string_view& bytes) {
  std::uint32_t count = 0;
  const std::string_view little_endian = take(bytes, sizeof count);
  for (std::size_t i = sizeof count; i-- > 0;)
    count = count << 8 | static_cast<unsigned char>(little_endian[i]);
  return count;
}

// Items of no fixed width are counted, and each follows its size.
std::vector<std::string_view> split_items(const Metadata& metadata, Bytes chunk) {
  std::string_view bytes(reinterpret_cast<const char*>(chunk.data()), chunk.size());
  const std::int64_t count = volume_of(metadata.chunks);
  const bool has_width = metadata.fields.front().form != Field::Form::utf8;
  if (has_width) {
    check_size(bytes.size(), metadata.chunk_size());
  } else if (const std::int64_t found = take_count(bytes); found != count) {
    throw Fault(fmt::format("the chunk holds {} strings, but its shape calls for {}", found, count));
  }
  std::vector<std::string_view> items;
  while (std::ssize(items) < count)
    items.push_back(take(bytes, has_width ? metadata.item_size() : take_count(bytes)));
  return items;
}

std::string text_of(const Field& field, std::string_view item) {
  if (field.form != Field::Form::utf8) {
    const std::size_t unit = field.form == Field::Form::utf32 ? sizeof(char32_t) : 1;
    item = item.substr(field.offset, field.width);
    item = item.substr(0, (item.find_last_not_of('\0') + unit) / unit * unit);  // The rest is padding.
  }
  const bool is_utf32 = field.form == Field::Form::utf32;
  std::string text(is_utf32 ? "" : item);
  if (const auto code = is_utf32 ? append_utf32(text, item, field.is_swapped) : std::nullopt)
    throw Fault(fmt::format("a string holds {:#x}, which is no character", +*code));
  if (find_invalid_utf8(text)) throw Fault(fmt::format("the string {} is not UTF-8", excerpt(text)));
  return text;
}

void read_piece(const Grid& grid, const Box& box, const Field& field, const std::string& fill,
                const ChunkFile& file, std::int64_t slot, Workspace& workspace,
                std::vector<std::string>& texts) {
  const Metadata& metadata = file.array().metadata;
  std::vector<std::string_view> items;
  if (const auto extent = file.find(slot)) {
    const Bytes stored = file.load(*extent, workspace.stored);
    items = split_items(metadata, workspace.coder.decode(metadata.stages, stored, chunk_limit(metadata)));
  }
  const Placement placement = place_in_chunk(metadata, grid.region(), box);
  for (std::int64_t number = 0; number < box.volume(); ++number) {
    const Extents point = box.point_at(number);
    std::int64_t offset = placement.offset;
    for (std::size_t axis = 0; axis < point.size(); ++axis)
      offset += (point[axis] - box.begin[axis]) * placement.strides[axis];
    texts[grid.whole().number_of(point)] =
        items.empty() ? fill : text_of(field, items[offset / metadata.item_size()]);
  }
}

}  // namespace

std::vector<std::string> read_strings(const Array& array, const Field& field, const Region& region,
                                      const ir::RunTasks& run) {
  const Grid grid(region, array.metadata.chunks);
  std::vector<std::string> texts;
  naming_faults(*array.store, "", [&] {
    if (static_cast<std::size_t>(grid.whole().volume()) > texts.max_size()) throw std::bad_alloc();
    texts.resize(grid.whole().volume());
  });
  if (texts.empty()) return texts;
  const std::string fill =
      naming_faults(*array.store, "", [&] { return text_of(field, array.metadata.fill_item()); });
  PieceFiles files(array, grid);
  Workspaces workspaces;
  const Box pieces = grid.pieces_in(grid.whole());
  files.expect(pieces);
  for_each_number(run, pieces.volume(), [&](std::int64_t number) {
    const Extents piece = pieces.point_at(number);
    const StoredChunk chunk = files.at(piece);
    chunk.file->naming_faults([&] {
      workspaces.lend([&](Workspace& workspace) {
        read_piece(grid, grid.box_of(piece), field, fill, *chunk.file, chunk.slot, workspace, texts);
      });
    });
  });
  return texts;
}

}  // namespace spotweld::io::zarr
