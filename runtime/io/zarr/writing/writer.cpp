#include "runtime/io/zarr/writing/writer.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "ir/interpreter/watch.h"
#include "runtime/io/zarr/reading/items.h"
#include "runtime/io/zarr/reading/tasks.h"
#include "runtime/memory/out_of_memory.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::zarr {

Writer::Writer(const Array& array, const Region& region, Staging& staging, Workers workers)
    : array_(array),
      staging_(staging),
      workers_(std::move(workers)),
      chunks_(region, array.metadata.chunks),
      files_(region, array.metadata.files) {
  constexpr std::int64_t kChunksPerThread = 4;
  constexpr std::int64_t kSmallestBatch = std::int64_t{2} << 20;
  std::int64_t piece_length = 1;
  for (std::size_t axis = 0; axis < region.counts.size(); ++axis) piece_length *= chunks_.longest_piece(axis);
  const std::int64_t enough =
      std::max(kChunksPerThread * workers_.count * piece_length, kSmallestBatch / array.metadata.item_size());
  const std::int64_t slab = slabs_.longest();
  const std::int64_t fitting = workers_.most_bytes / array.metadata.item_size() / slab;
  batch_length_ = std::max<std::int64_t>(std::min((enough + slab - 1) / slab, fitting), 1) * slab;
}

std::int64_t Writer::next_batch_length() const {
  const std::int64_t left = chunks_.whole().volume() - written_;
  return left <= batch_length_ ? left : slabs_.around(written_ + batch_length_).first - written_;
}

void Writer::push(Bytes values) {
  const std::int64_t width = array_.metadata.item_size();
  while (!values.empty()) {
    const std::int64_t size = next_batch_length() * width;
    if (pending_count_ == 0 && std::ssize(values) >= size) {
      write_batch(values.data(), width);
      values = values.subspan(size);
      continue;
    }
    const Bytes taken = values.first(std::min(std::ssize(values), size - pending_count_ * width));
    hold(taken, size);
    values = values.subspan(taken.size());
    pending_count_ += std::ssize(taken) / width;
    if (pending_count_ * width < size) return;
    pending_count_ = 0;
    if (spilled_ == nullptr) {
      write_batch(pending_.first(size).data(), width);
      continue;
    }
    for (const Box& box : chunks_.whole().split(written_, size / width)) write_spilled(box);
    written_ += size / width;
    spilled_.reset();
  }
}

void Writer::hold(Bytes values, std::int64_t batch_bytes) {
  const std::int64_t place = pending_count_ * array_.metadata.item_size();
  if (place == 0 && workers_.spills(batch_bytes)) {
    spilled_ = workers_.memory->spill_space().reserve(batch_bytes);
    if (spilled_ == nullptr && batch_bytes > workers_.memory->limit()) {
      fail(array_.name(),
           fmt::format("the chunks that share their first index are written together, and take {}. That is "
                       "above the memory limit of {}, and they cannot be spilled",
                       runtime::in_units(batch_bytes), runtime::in_units(workers_.memory->limit())),
           ErrorCode::out_of_memory);
    }
  }
  if (spilled_ != nullptr) return runtime::write_extent(spilled_, spilled_.get() + place, values);
  std::ranges::copy(values,
                    &naming_faults(*array_.store, "", [&] { return pending_.first(batch_bytes); })[place]);
}

void Writer::repeat(const std::byte* value) {
  while (wanted() > 0) write_batch(value, 0);
}

void Writer::write_batch(const std::byte* data, std::int64_t stride) {
  const std::int64_t count = next_batch_length();
  for (const Box& box : chunks_.whole().split(written_, count))
    write_files(box, {chunks_.whole(), written_, data, stride});
  written_ += count;
}

// It is halved between files until it fits, along its first axes, so that its rows stay long.
void Writer::write_spilled(const Box& box) {
  const std::int64_t width = array_.metadata.item_size();
  const Box files = files_.pieces_in(box);
  for (std::size_t axis = 0; axis < box.end.size() && box.volume() * width > workers_.most_bytes; ++axis) {
    if (files.end[axis] - files.begin[axis] == 1) continue;
    Box front = box;
    Box back = box;
    front.end[axis] = back.begin[axis] = files_.piece_begin(axis, (files.begin[axis] + files.end[axis]) / 2);
    write_spilled(front);
    return write_spilled(back);
  }
  ir::poll();
  const std::span<std::byte> values =
      naming_faults(*array_.store, "", [&] { return pending_.first(box.volume() * width); });
  for_each_run(box, chunks_.whole(), 0, box.volume(),
               [&](std::int64_t own, std::int64_t point, std::int64_t count) {
                 runtime::read_extent(spilled_, spilled_.get() + (point - written_) * width,
                                      values.subspan(own * width, count * width));
               });
  write_files(box, {box, 0, values.data(), width});
}

// Shards may be fewer than the threads, so their chunks that need nothing old are encoded beforehand.
void Writer::write_files(const Box& box, Values values) {
  const Metadata& metadata = array_.metadata;
  const Box pieces = chunks_.pieces_in(box);
  std::vector<std::optional<std::vector<std::byte>>> encoded(metadata.sharding ? pieces.volume() : 0);
  for_each_number(workers_.run, std::ssize(encoded), [&](std::int64_t number) {
    const Extents piece = pieces.point_at(number);
    if (!chunks_.is_total(piece, metadata.shape)) return;
    const ChunkFile file(array_, address_of(metadata, chunks_.tile_of(piece)).file,
                         ChunkFile::Contents::ignored);
    workspaces_.lend([&](Workspace& workspace) {
      const Bytes stored = file.naming_faults([&] { return encode(piece, values, file, workspace); });
      encoded[number].emplace(stored.begin(), stored.end());
    });
  });

  const auto edit_file = [&](const Extents& place, const Box& own_pieces, const ChunkFile& old,
                             Workspace& workspace) {
    ChunkFileEdit edit(old);
    for (std::int64_t number = 0; number < own_pieces.volume(); ++number) {
      const Extents piece = own_pieces.point_at(number);
      const auto* ready = encoded.empty() ? nullptr : &encoded[pieces.number_of(piece)];
      edit.set(
          address_of(metadata, chunks_.tile_of(piece)).slot,
          ready != nullptr && ready->has_value() ? Bytes(**ready) : encode(piece, values, old, workspace));
    }
    staging_.stage(place, edit.finish(workspace.coder).value());
  };
  const Box files = files_.pieces_in(box);
  for_each_number(workers_.run, files.volume(), [&](std::int64_t number) {
    const Extents piece = files.point_at(number);
    const Extents place = files_.tile_of(piece);
    const bool is_total = files_.is_total(piece, metadata.shape);
    const ChunkFile old(array_, place, is_total ? ChunkFile::Contents::ignored : ChunkFile::Contents::stored);
    old.naming_faults([&] {
      workspaces_.lend([&](Workspace& workspace) {
        edit_file(place, chunks_.pieces_in(files_.box_of(piece)), old, workspace);
      });
    });
  });
}

Bytes Writer::encode(const Extents& piece, Values values, const ChunkFile& old, Workspace& workspace) const {
  const Metadata& metadata = array_.metadata;
  const Field& field = metadata.fields.front();
  const Box box = chunks_.box_of(piece);
  const std::span<std::byte> items = workspace.items.first(metadata.chunk_size());
  if (box.volume() * field.width < std::ssize(items)) {
    if (!old.decode(address_of(metadata, chunks_.tile_of(piece)).slot, workspace, items))
      fill_items(metadata, items);
    convert_numbers(field, items);
  }
  const Placement to = place_in_chunk(metadata, chunks_.region(), box);
  copy_box(box.shape(), field.width,
           {values.data + (values.frame.number_of(box.begin) - values.first) * values.stride,
            strides_of(values.frame.shape(), values.stride)},
           {&items[to.offset], to.strides});
  convert_numbers(field, items);
  return is_all_fill(metadata, items) ? Bytes() : workspace.coder.encode(metadata.stages, items);
}

}  // namespace spotweld::io::zarr
