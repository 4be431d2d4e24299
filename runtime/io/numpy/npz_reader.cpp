#include "runtime/io/numpy/npz_reader.h"

#include <fmt/core.h>

#include "runtime/io/numpy/npy_reader.h"
#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

class ZipEntry final : public ByteSource {
 public:
  ZipEntry(const std::string& name, zip_t* archive, std::uint64_t index)
      : ByteSource(name), file_(zip_fopen_index(archive, index, 0)) {
    if (!file_) fail(name, fmt::format("cannot unpack: {}", zip_strerror(archive)));
  }

  std::size_t read(std::span<char> buffer) override {
    std::size_t filled = 0;
    while (filled < buffer.size()) {
      const zip_int64_t count = zip_fread(file_.get(), buffer.data() + filled, buffer.size() - filled);
      if (count < 0) fail(name(), fmt::format("cannot unpack: {}", zip_file_strerror(file_.get())));
      if (count == 0) break;
      filled += static_cast<std::size_t>(count);
    }
    return filled;
  }

 private:
  ZipHandle<zip_file_t> file_;
};

}  // namespace

bool starts_as_zip(InputFile& input) {
  const std::string_view start = input.peek(kZipMagic.size());
  return start == kZipMagic || start == kEmptyZipMagic;
}

NpzReader::NpzReader(InputFile& input) : name_(input.name()) {
  if (!starts_as_zip(input)) {
    const std::string_view start = input.peek(8);
    fail(name_, start.empty() ? "the file is empty" : "not an .npz file: it starts with " + excerpt(start));
  }
  ZipError error;
  if (!input.is_plain_file()) held_bytes_ = input.read_rest();
  zip_source_t* const source =
      input.is_plain_file()
          ? zip_source_file_create(name_.c_str(), 0, -1, error.get())
          : zip_source_buffer_create(held_bytes_.data(), held_bytes_.size(), 0, error.get());
  archive_ = open_zip(source, ZIP_RDONLY, error);
  if (!archive_) fail(name_, fmt::format("the zip archive is truncated or corrupt ({})", error.message()));

  constexpr std::string_view kSuffix = ".npy";
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive_.get(), 0); ++index) {
    const char* const entry = zip_get_name(archive_.get(), index, 0);
    const std::string_view name = entry ? entry : "";
    if (name.ends_with(kSuffix)) entries_[std::string(name.substr(0, name.size() - kSuffix.size()))] = index;
  }
}

NpzMember NpzReader::read(const std::string& member) const {
  const auto found = entries_.find(member);
  if (found == entries_.end()) fail(name_, fmt::format("the archive has no member {}", excerpt(member)));
  ZipEntry entry(fmt::format("{}, member {}", name_, excerpt(member)), archive_.get(), found->second);
  return parse_npy_member(entry);
}

std::map<std::string, NpzMember> NpzReader::read_all() const {
  std::map<std::string, NpzMember> members;
  for (const auto& [member, index] : entries_) members.emplace(member, read(member));
  return members;
}

}  // namespace spotweld::io

std::map<std::string, spotweld::NpzMember> spotweld::read_npz(const std::filesystem::path& path) {
  return io::naming_memory_failure(path.string(), [&] {
    io::InputFile input(path);
    return io::NpzReader(input).read_all();
  });
}
