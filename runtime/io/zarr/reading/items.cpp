#include "runtime/io/zarr/reading/items.h"

#include <algorithm>
#include <cstring>

namespace spotweld::io::zarr {
namespace {

template <class Word, class Swap>
void swap_words(std::span<std::byte> words, const Swap& swap) {
  for (std::size_t at = 0; at < words.size(); at += sizeof(Word)) {
    Word word = 0;
    std::memcpy(&word, &words[at], sizeof word);
    word = swap(word);
    std::memcpy(&words[at], &word, sizeof word);
  }
}

}  // namespace

Placement place_in_chunk(const Metadata& metadata, const Region& region, const Box& box) {
  Placement placement{0, strides_of(metadata.chunks, metadata.order, metadata.item_size())};
  for (std::size_t axis = 0; axis < metadata.chunks.size(); ++axis) {
    placement.offset += region.index(axis, box.begin[axis]) % metadata.chunks[axis] * placement.strides[axis];
    // A step that is longer than the chunk is never taken, and might overflow.
    placement.strides[axis] *= std::min(region.steps[axis], metadata.chunks[axis]);
  }
  return placement;
}

void convert_numbers(const Field& field, std::span<std::byte> numbers) {
  if (field.kind == ScalarKind::boolean) {
    for (std::byte& truth : numbers) truth = std::min(truth, std::byte{1});
  }
  if (!field.is_swapped) return;
  if (field.width == 2) swap_words<std::uint16_t>(numbers, [](auto word) { return __builtin_bswap16(word); });
  if (field.width == 4) swap_words<std::uint32_t>(numbers, [](auto word) { return __builtin_bswap32(word); });
  if (field.width == 8) swap_words<std::uint64_t>(numbers, [](auto word) { return __builtin_bswap64(word); });
}

void fill_items(const Metadata& metadata, std::span<std::byte> items) {
  const std::string fill = metadata.fill_item();
  const std::int64_t width = metadata.item_size();
  copy_box({std::ssize(items) / width}, width, {std::as_bytes(std::span(fill)).data(), {0}},
           {items.data(), {width}});
}

bool is_all_fill(const Metadata& metadata, Bytes items) {
  const std::size_t width = metadata.item_size();
  return metadata.fill && std::memcmp(items.data(), metadata.fill->data(), width) == 0 &&
         std::memcmp(items.data(), items.data() + width, items.size() - width) == 0;
}

}  // namespace spotweld::io::zarr
