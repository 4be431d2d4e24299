#include "runtime/io/hdf5/heap_strings.h"

#include <algorithm>
#include <memory>
#include <span>
#include <string_view>
#include <unordered_map>

namespace spotweld::io::hdf5 {
namespace {

constexpr const char* kPlaceTag = "spotweld: a place in the global heap";
constexpr std::string_view kReadStrings = "read its strings, so the file is damaged";

// From a string to its place, which is what the file stores for it, and so needs nothing done.
herr_t convert_to_place(hid_t from, hid_t to, H5T_cdata_t* state, std::size_t, std::size_t, std::size_t,
                        void*, void*, hid_t) {
  if (state->command != H5T_CONV_INIT) return 0;
  const std::unique_ptr<char, herr_t (*)(void*)> tag(H5Tget_tag(to), H5free_memory);
  return tag != nullptr && tag.get() == std::string_view(kPlaceTag) && H5Tget_size(from) == H5Tget_size(to)
             ? 0
             : -1;
}

Handle place_type(std::size_t size) {
  Handle type(H5Tcreate(H5T_OPAQUE, size), kReadStrings);
  checked(H5Tset_tag(type, kPlaceTag), kReadStrings);
  [[maybe_unused]] static const herr_t registered =
      checked(H5Tregister(H5T_PERS_SOFT, "spotweld", Handle(H5Tvlen_create(H5T_NATIVE_CHAR), kReadStrings),
                          type, convert_to_place),
              kReadStrings);
  return type;
}

[[noreturn]] void refuse_heap() { throw Fault("the heap that holds its strings is damaged"); }

std::string_view take_bytes(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) refuse_heap();
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

// It is little-endian.
std::uint64_t take_number(std::string_view& bytes, std::size_t width) {
  const std::string_view digits = take_bytes(bytes, width);
  std::uint64_t number = 0;
  for (std::size_t i = width; i-- > 0;) number = number << 8U | static_cast<unsigned char>(digits[i]);
  return number;
}

constexpr std::uint64_t padded(std::uint64_t size) { return (size + 7) / 8 * 8; }

class GlobalHeap {
 public:
  explicit GlobalHeap(const Storage& storage) : storage_(storage) {
    const Handle properties(H5Fget_create_plist(storage.file()), kReadStrings);
    checked(H5Pget_sizes(properties, &address_width_, &length_width_), kReadStrings);
    checked(H5Pget_userblock(properties, &base_), kReadStrings);
  }

  /// A length, the address of a collection, and an object's number in that.
  [[nodiscard]] std::size_t place_size() const { return 4 + address_width_ + 4; }

  std::string_view take_string(std::string_view& places) {
    const std::uint64_t length = take_number(places, 4);
    const std::uint64_t address = take_number(places, address_width_);
    const std::uint64_t number = take_number(places, 4);
    if (address == 0 && length == 0) return {};
    const auto [entry, is_new] = collections_.try_emplace(address);
    if (is_new) load(address + base_, entry->second);
    const std::vector<std::string_view>& objects = entry->second.objects;
    if (number >= objects.size() || objects[number].data() == nullptr || objects[number].size() != length)
      refuse_heap();
    return objects[number].substr(0, objects[number].find('\0'));
  }

 private:
  struct Collection {
    std::string bytes;
    std::vector<std::string_view> objects;  ///< By their numbers.
  };

  [[nodiscard]] std::string read(std::uint64_t offset, std::uint64_t size) const {
    const auto end = static_cast<std::uint64_t>(storage_.size());
    if (offset > end || size > end - offset) refuse_heap();
    std::string bytes(size, '\0');
    storage_.read(offset, std::as_writable_bytes(std::span(bytes)));
    return bytes;
  }

  // The collection's header and each object's have 8 bytes, and then a size.
  void load(std::uint64_t offset, Collection& collection) {
    const std::uint64_t header_size = padded(8 + length_width_);
    const auto size_in = [&](std::string_view header) {
      header.remove_prefix(8);
      return take_number(header, length_width_);
    };
    const std::string start = read(offset, header_size);
    if (!start.starts_with("GCOL\x01")) refuse_heap();
    collection.bytes = read(offset, size_in(start));
    loaded_ += std::ssize(collection.bytes);
    // Sound collections do not overlap.
    if (loaded_ > storage_.size()) refuse_heap();
    std::string_view rest = collection.bytes;
    take_bytes(rest, header_size);
    while (rest.size() >= header_size) {
      std::string_view header = take_bytes(rest, header_size);
      const std::uint64_t size = size_in(header);
      const std::uint64_t number = take_number(header, 2);
      if (number == 0) return;  // The rest is free.
      collection.objects.resize(std::max<std::size_t>(collection.objects.size(), number + 1));
      collection.objects[number] = take_bytes(rest, size);
      rest.remove_prefix(std::min<std::size_t>(padded(size) - size, rest.size()));
    }
  }

  const Storage& storage_;
  std::size_t address_width_ = 0;
  std::size_t length_width_ = 0;
  hsize_t base_ = 0;
  std::int64_t loaded_ = 0;
  std::unordered_map<std::uint64_t, Collection> collections_;
};

}  // namespace

std::vector<std::string> read_heap_strings(const Storage& storage, std::int64_t count, const ReadAs& read) {
  GlobalHeap heap(storage);
  std::string places(count * heap.place_size(), '\0');
  checked(read(place_type(heap.place_size()), places.data()), kReadStrings);
  std::vector<std::string> texts;
  texts.reserve(count);
  for (std::string_view rest = places; !rest.empty();) texts.emplace_back(heap.take_string(rest));
  return texts;
}

}  // namespace spotweld::io::hdf5
