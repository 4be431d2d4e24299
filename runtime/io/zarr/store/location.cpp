#include "runtime/io/zarr/store/location.h"

#include <algorithm>
#include <cerrno>
#include <optional>
#include <string>

#include <sys/stat.h>

#include "runtime/io/http/url.h"
#include "runtime/io/zarr/store/node.h"
#include "runtime/io/zarr/store/remote_store.h"
#include "runtime/io/zarr/store/store_path.h"
#include "runtime/io/zarr/store/zip_store.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::zarr {
namespace {

namespace fs = std::filesystem;

// The plain file that `path` is, or leads through.
std::optional<fs::path> file_on(fs::path path) {
  for (struct stat status{}; path.has_relative_path(); path = path.parent_path()) {
    if (::stat(path.c_str(), &status) == 0)
      return S_ISREG(status.st_mode) ? std::optional(path) : std::nullopt;
    if (errno != ENOTDIR) break;
  }
  return std::nullopt;
}

std::unique_ptr<StoredFile> open_local(const fs::path& file) {
  std::unique_ptr<StoredFile> opened =
      FolderStore(fs::absolute(file).parent_path()).open(file.filename().native());
  if (!opened) fail(file, "cannot open: it has been removed", ErrorCode::io);
  return opened;
}

bool starts_with(const StoredFile& file, std::string_view magic) {
  return read_text(file, 0, std::min(std::ssize(magic), file.size())) == magic;
}

std::shared_ptr<const Store> open_in_file(const fs::path& file, const fs::path& path) {
  const std::shared_ptr<const StoredFile> opened = open_local(file);
  if (!starts_with(*opened, "PK")) {
    fail(
        file,
        starts_with(*opened, "\x89HDF")
            ? "this is an HDF5 file, and not a zarr store\n  hint: open_anndata reads .h5ad and 10x .h5 files"
            : "this is a file, but a zarr store is a folder or a zip file",
        ErrorCode::io);
  }
  std::string inner = (path.lexically_relative(file) / "").lexically_normal();
  if (inner == "." || inner == "./") inner.clear();
  return open_zip_store(fs::absolute(file), opened, inner, 0);
}

constexpr std::string_view kZip = ".zip/";

std::size_t zip_in(const http::Url& url) { return http::lower_case(url.path + '/').find(kZip); }

std::shared_ptr<const Store> open_at_url(const http::Url& url) {
  const std::size_t found = zip_in(url);
  if (found == std::string::npos) return open_remote_store(url);
  const http::Url archive{url.scheme, url.host, url.path.substr(0, found + kZip.size() - 1)};
  return open_remote_zip(archive, url.literal((url.path + '/').substr(found + kZip.size())));
}

}  // namespace

bool is_url(const fs::path& path) { return http::is_url(path.native()); }

bool is_folder(const fs::path& path) { return !is_url(path) && !file_on(path); }

bool is_zarr(const fs::path& path) {
  if (is_url(path)) return true;
  const std::optional<fs::path> file = file_on(path);
  if (!file) return has_metadata(path);
  return starts_with(*open_local(*file), "PK") && find_node(*open_store(path));
}

fs::path lasting_path(const fs::path& path) {
  return is_url(path) ? http::Url::parse(path.native()).text() : FolderStore(path).name("");
}

std::shared_ptr<const Store> open_store(const fs::path& path) {
  if (is_url(path)) return open_at_url(http::Url::parse(path.native()));
  if (const std::optional<fs::path> file = file_on(path)) return open_in_file(*file, path);
  return std::make_shared<const FolderStore>(path);
}

void forget_metadata(const fs::path& path) {
  if (is_url(path)) forget_remote(http::Url::parse(path.native()));
}

void refresh_metadata(const fs::path& group) {
  if (!is_url(group)) return;
  const http::Url url = http::Url::parse(group.native());
  forget_remote(url);
  if (zip_in(url) == std::string::npos) fetch_remote_metadata(url);
}

void refuse_read_only(const fs::path& path) {
  refuse_url(path);
  if (!is_folder(path)) fail(path, "it is in a zip file, which can only be read", ErrorCode::unsupported);
}

}  // namespace spotweld::io::zarr
