#pragma once

// Owners for libzip's objects.

#include <memory>
#include <string>
#include <string_view>

#include <zip.h>

namespace spotweld::io {

inline constexpr std::string_view kZipMagic = "PK\x03\x04";
inline constexpr std::string_view kEmptyZipMagic = "PK\x05\x06";

struct ZipRelease {
  void operator()(zip_t* archive) const { zip_discard(archive); }
  void operator()(zip_file_t* file) const { zip_fclose(file); }
  void operator()(zip_source_t* source) const { zip_source_free(source); }
};

template <class Object>
using ZipHandle = std::unique_ptr<Object, ZipRelease>;

class ZipError {
 public:
  ZipError() { zip_error_init(&error_); }
  ZipError(const ZipError&) = delete;
  ZipError& operator=(const ZipError&) = delete;
  ~ZipError() { zip_error_fini(&error_); }

  zip_error_t* get() { return &error_; }
  std::string message() { return zip_error_strerror(&error_); }

 private:
  zip_error_t error_;
};

/// Opens the archive in `source` and takes that over. Null if `source` is null or opening fails.
inline ZipHandle<zip_t> open_zip(zip_source_t* source, int flags, ZipError& error) {
  if (!source) return nullptr;
  ZipHandle<zip_t> archive(zip_open_from_source(source, flags, error.get()));
  if (!archive) zip_source_free(source);
  return archive;
}

}  // namespace spotweld::io
