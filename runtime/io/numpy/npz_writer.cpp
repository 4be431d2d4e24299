// Writes an .npz file: libzip lays out the archive, and an `OutputFile` receives it.

#include <exception>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include <spotweld/formats.h>

#include "runtime/io/files/input_file.h"
#include "runtime/io/numpy/npy_writer.h"
#include "runtime/io/numpy/zip_handles.h"
#include "runtime/system/file_error.h"
#include "runtime/system/output_file.h"
#include "runtime/system/unicode.h"

namespace spotweld::io {
namespace {

// Shows an `OutputFile` to libzip as an empty archive. libzip's own files would replace links and devices.
class ArchiveSink {
 public:
  explicit ArchiveSink(OutputFile& output) : output_(output) {}

  // An exception must not pass through C, so it waits here until libzip has returned.
  static zip_int64_t callback(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    auto& sink = *static_cast<ArchiveSink*>(self);
    try {
      return sink.obey(data, size, command);
    } catch (...) {
      sink.failure_ = std::current_exception();
      zip_error_set(sink.error_.get(), ZIP_ER_WRITE, 0);
      return -1;
    }
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  zip_int64_t obey(void* data, zip_uint64_t size, zip_source_cmd_t command) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_ERROR:
        return zip_error_to_data(error_.get(), data, size);
      case ZIP_SOURCE_STAT:
        static_cast<zip_stat_t*>(data)->size = 0;
        static_cast<zip_stat_t*>(data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_WRITE:
        output_.write({static_cast<const char*>(data), size});
        return static_cast<zip_int64_t>(size);
      case ZIP_SOURCE_SEEK_WRITE: {
        const auto& seek = *static_cast<const zip_source_args_seek_t*>(data);
        output_.seek(seek.offset, seek.whence);
        return 0;
      }
      case ZIP_SOURCE_TELL_WRITE:
        return output_.tell();
      default:  // There is nothing to read, and `OutputFile` commits and rolls back by itself.
        return 0;
    }
  }

  OutputFile& output_;
  ZipError error_;
  std::exception_ptr failure_;
};

using NamedNpy = std::pair<std::string, EncodedNpy>;

zip_buffer_fragment_t fragment_of(std::span<const char> bytes) {
  // libzip only reads these bytes, but its type is shared with buffers that it writes.
  return {reinterpret_cast<zip_uint8_t*>(const_cast<char*>(bytes.data())), bytes.size()};
}

bool add_entry(zip_t* archive, const std::string& name, const EncodedNpy& npy) {
  const zip_buffer_fragment_t fragments[] = {fragment_of(npy.owned), fragment_of(npy.borrowed)};
  ZipHandle<zip_source_t> source(
      zip_source_buffer_fragment(archive, fragments, npy.borrowed.empty() ? 1 : 2, 0));
  const zip_int64_t index = source ? zip_file_add(archive, name.c_str(), source.get(), ZIP_FL_ENC_UTF_8) : -1;
  if (index < 0) return false;
  std::ignore = source.release();  // The archive owns it now.
  // A fixed date makes equal arrays give equal files.
  constexpr zip_uint16_t kFirstOfJanuary1980 = 1 << 5 | 1;
  return zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, index, 0, kFirstOfJanuary1980, 0) == 0;
}

void write_archive(const std::string& file, const std::vector<NamedNpy>& entries, OutputFile& output) {
  ArchiveSink sink(output);
  ZipError error;
  ZipHandle<zip_t> archive = open_zip(zip_source_function_create(ArchiveSink::callback, &sink, error.get()),
                                      ZIP_CREATE | ZIP_TRUNCATE, error);
  if (!archive) fail(file, "cannot write: " + error.message(), ErrorCode::io);
  const auto check = [&](bool succeeded) {
    if (succeeded) return;
    sink.rethrow_failure();
    fail(file, fmt::format("cannot write: {}", zip_strerror(archive.get())), ErrorCode::io);
  };
  for (const auto& [name, npy] : entries) check(add_entry(archive.get(), name, npy));
  check(zip_close(archive.get()) == 0);
  std::ignore = archive.release();  // Closing freed it.
  sink.rethrow_failure();
}

std::vector<NamedNpy> encode_members(const std::string& file,
                                     const std::map<std::string, NpzMember>& members) {
  std::vector<NamedNpy> entries;
  for (const auto& [name, member] : members) {
    const std::string place = fmt::format("{}, member {}", file, excerpt(name));
    if (find_invalid_utf8(name) || name.find('\0') != std::string::npos)
      fail(place, "the name is not UTF-8 text");
    entries.emplace_back(name + ".npy",
                         std::visit([&](const auto& value) { return encode_npy(place, value); }, member));
  }
  return entries;
}

void write_members(const std::filesystem::path& path, const std::map<std::string, NpzMember>& members) {
  const std::vector<NamedNpy> entries = encode_members(path, members);
  OutputFile output(path, OutputFile::Access::seekable);
  if (entries.empty()) {
    // libzip writes nothing for an empty archive, which is an end record whose fields are all zero.
    output.write(std::string(kEmptyZipMagic).append(18, '\0'));
  } else {
    write_archive(path, entries, output);
  }
  output.commit();
}

}  // namespace
}  // namespace spotweld::io

void spotweld::write_npz(const std::filesystem::path& path, const std::map<std::string, NpzMember>& members) {
  io::naming_memory_failure(path.string(), [&] { io::write_members(path, members); });
}
