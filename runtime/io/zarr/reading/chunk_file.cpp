#include "runtime/io/zarr/reading/chunk_file.h"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "runtime/io/zarr/reading/items.h"

namespace spotweld::io::zarr {
namespace {

// Both numbers of an absent chunk's entry.
constexpr std::uint64_t kAbsent = std::numeric_limits<std::uint64_t>::max();
constexpr std::size_t kMostText = std::size_t{1} << 31;

std::size_t slot_count(const Metadata& metadata) { return volume_of(metadata.chunks_per_file()); }

std::size_t stored_index_size(const Metadata& metadata) {
  return slot_count(metadata) * sizeof(ChunkFile::Extent) +
         metadata.sharding->index_stages.size() * sizeof(std::uint32_t);
}

void convert_index(const Sharding& sharding, std::span<ChunkFile::Extent> index) {
  Field word = Field::number(ScalarKind::u64);
  word.is_swapped = sharding.index_is_swapped;
  convert_numbers(word, std::as_writable_bytes(index));
}

}  // namespace

std::size_t chunk_limit(const Metadata& metadata) {
  return metadata.fields.front().form == Field::Form::utf8 ? kMostText : metadata.chunk_size();
}

ChunkAddress address_of(const Metadata& metadata, const Extents& place) {
  ChunkAddress address{place};
  if (!metadata.sharding) return address;
  for (const std::size_t axis : metadata.sharding->order) {
    const std::int64_t count = metadata.files[axis] / metadata.chunks[axis];
    address.file[axis] = place[axis] / count;
    address.slot = address.slot * count + place[axis] % count;
  }
  return address;
}

ChunkFile::ChunkFile(const Array& array, const Extents& place, Contents contents)
    : array_(array), key_(array.metadata.key_of(place)) {
  if (contents == Contents::ignored) return;
  const std::optional<Sharding>& sharding = array.metadata.sharding;
  file_ = sharding && sharding->stages.empty()
              ? array.store->open_shard(key_, {sharding->index_is_first,
                                               static_cast<std::int64_t>(stored_index_size(array.metadata))})
              : array.store->open(key_);
  if (!file_) return;
  size_ = file_->size();
  if (sharding) {
    naming_faults([&] { read_index(); });
  } else {
    index_ = {{0, size_}};
  }
}

ChunkFile::ChunkFile(const ChunkFile& shard, std::int64_t slot) : array_(shard.array_), key_(shard.key_) {
  const std::optional<Extent> extent = shard.find(slot);
  if (!extent) return;
  size_ = extent->size;
  expanded_.resize(size_);
  shard.read(extent->offset, expanded_);
  index_ = {{0, size_}};
}

void ChunkFile::read_index() {
  const Metadata& metadata = array_.metadata;
  const Sharding& sharding = *metadata.sharding;
  Workspace workspace;
  if (!sharding.stages.empty()) {
    constexpr double kMostExpanded = 0x1p40;
    const double limit = static_cast<double>(slot_count(metadata)) * most_encoded(chunk_limit(metadata));
    const std::span<std::byte> stored = workspace.stored.first(size_);
    read(0, stored);
    const Bytes shard = workspace.coder.decode(sharding.stages, stored, std::min(limit, kMostExpanded));
    expanded_.assign(shard.begin(), shard.end());
    size_ = shard.size();
    file_.reset();
  }
  const std::size_t index_size = stored_index_size(metadata);
  if (size_ < index_size)
    throw Fault(fmt::format("the shard has {} bytes, but its index alone takes {}", size_, index_size));
  const std::span<std::byte> stored = workspace.stored.first(index_size);
  read(sharding.index_is_first ? 0 : size_ - index_size, stored);
  index_.resize(slot_count(metadata));
  const std::span<std::byte> index = std::as_writable_bytes(std::span(index_));
  workspace.coder.decode_part(sharding.index_stages, stored, index.size(), 0, index);
  convert_index(sharding, index_);
}

std::optional<ChunkFile::Extent> ChunkFile::find(std::int64_t slot) const {
  if (index_.empty()) return std::nullopt;
  const Extent extent = index_[slot];
  if (extent.offset == kAbsent && extent.size == kAbsent) return std::nullopt;
  if (extent.offset > size_ || extent.size > size_ - extent.offset) {
    throw Fault(fmt::format("the index gives chunk {} {} bytes from byte {} on, but the shard has {}", slot,
                            extent.size, extent.offset, size_));
  }
  check_limit(extent.size, most_encoded(chunk_limit(array_.metadata)));
  return extent;
}

void ChunkFile::read(std::uint64_t offset, std::span<std::byte> to) const {
  if (file_) return file_->read(offset, to);
  std::ranges::copy(std::span(expanded_).subspan(offset, to.size()), to.begin());
}

Bytes ChunkFile::load(Extent extent, Buffer& to) const {
  read(extent.offset, to.first(extent.size));
  return to.first(extent.size);
}

bool ChunkFile::decode(std::int64_t slot, Workspace& workspace, std::span<std::byte> to) const {
  const std::optional<Extent> extent = find(slot);
  if (extent)
    workspace.coder.decode_part(array_.metadata.stages, load(*extent, workspace.stored), to.size(), 0, to);
  return extent.has_value();
}

ChunkFileEdit::ChunkFileEdit(const ChunkFile& old) : old_(old), is_set_(slot_count(old.array().metadata)) {
  const Metadata& metadata = old.array().metadata;
  if (!metadata.sharding) return;
  index_.assign(is_set_.size(), {kAbsent, kAbsent});
  if (metadata.sharding->index_is_first) shard_.resize(stored_index_size(metadata));
}

std::span<std::byte> ChunkFileEdit::place(std::int64_t slot, std::size_t size) {
  index_[slot] = {shard_.size(), size};
  shard_.resize(shard_.size() + size);
  return std::span(shard_).last(size);
}

void ChunkFileEdit::set(std::int64_t slot, Bytes stored) {
  is_set_[slot] = true;
  if (index_.empty()) {
    lone_chunk_ = stored;
  } else if (!stored.empty()) {
    std::ranges::copy(stored, place(slot, stored.size()).begin());
  }
}

Bytes ChunkFileEdit::finish_shard(Coder& coder) {
  const Sharding& sharding = *old_.array().metadata.sharding;
  for (std::int64_t slot = 0; slot < std::ssize(index_); ++slot) {
    if (is_set_[slot]) continue;
    if (const auto kept = old_.find(slot)) old_.read(kept->offset, place(slot, kept->size));
  }
  if (std::ranges::count(index_, kAbsent, &ChunkFile::Extent::size) == std::ssize(index_)) return {};
  convert_index(sharding, index_);
  const Bytes index = coder.encode(sharding.index_stages, std::as_bytes(std::span(index_)));
  if (sharding.index_is_first) {
    std::ranges::copy(index, shard_.begin());
  } else {
    shard_.insert(shard_.end(), index.begin(), index.end());
  }
  return coder.encode(sharding.stages, shard_);
}

std::optional<Bytes> ChunkFileEdit::finish(Coder& coder) {
  if (std::find(is_set_.begin(), is_set_.end(), true) == is_set_.end()) return std::nullopt;
  return index_.empty() ? lone_chunk_ : finish_shard(coder);
}

}  // namespace spotweld::io::zarr
