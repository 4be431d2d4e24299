#include "runtime/io/zarr/store/remote_store.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include <xxhash.h>

#include "runtime/io/http/at_once.h"
#include "runtime/io/http/client.h"
#include "runtime/io/zarr/store/fault.h"
#include "runtime/io/zarr/store/json.h"
#include "runtime/io/zarr/store/node.h"
#include "runtime/io/zarr/store/zip_directory.h"
#include "runtime/io/zarr/store/zip_store.h"
#include "runtime/system/fork.h"

namespace spotweld::io::zarr {
namespace {

/// Null for an absent file.
using SharedDownload = std::shared_ptr<const http::Download>;

SharedDownload download(const http::Client& client, const http::Url& url,
                        const std::optional<http::ByteRange>& range = {}) {
  std::optional<http::Download> found = client.get(url, range);
  return found ? std::make_shared<const http::Download>(std::move(*found)) : nullptr;
}

class RecentDownloads {
 public:
  static RecentDownloads& shared() {
    static auto* const kRecent = new RecentDownloads();
    return *kRecent;
  }

  SharedDownload get(const http::Client& client, const http::Url& url,
                     const std::optional<http::ByteRange>& range = {}) {
    constexpr std::chrono::seconds kLifetime(5);
    {
      const std::scoped_lock lock(mutex_);
      const Clock::time_point now = Clock::now();
      std::erase_if(recent_, [&](const auto& entry) { return entry.second.first < now; });
      if (const auto found = recent_.find(url.text() + '/'); found != recent_.end())
        return found->second.second;
    }
    SharedDownload made = download(client, url, range);
    const std::scoped_lock lock(mutex_);
    recent_[url.text() + '/'] = {Clock::now() + kLifetime, made};
    return made;
  }

  void forget(const http::Url& url) {
    const std::string prefix = url.text() + '/';
    const std::scoped_lock lock(mutex_);
    std::erase_if(recent_, [&](const auto& entry) {
      return entry.first.starts_with(prefix) || prefix.starts_with(entry.first);
    });
  }

 private:
  using Clock = std::chrono::steady_clock;

  runtime::Mutex mutex_;
  /// By the URL and a slash, with the time at which each expires.
  std::map<std::string, std::pair<Clock::time_point, SharedDownload>> recent_;
};

/// A file of which some bytes or all have been fetched. The rest must come from the same version.
class RemoteFile final : public StoredFile {
 public:
  RemoteFile(std::shared_ptr<const http::Client> client, http::Url url, SharedDownload held)
      : client_(std::move(client)), url_(std::move(url)), held_(std::move(held)) {}

  [[nodiscard]] Stamp stamp() const override {
    return {XXH3_64bits(held_->version.data(), held_->version.size()), held_->file_size};
  }
  [[nodiscard]] std::size_t memory() const override { return held_->bytes.size(); }

  void read(std::int64_t offset, std::span<std::byte> to) const override {
    const auto take_from = [&](const http::Download& part) {
      const std::int64_t count = std::min(std::ssize(to), part.first + std::ssize(part.bytes) - offset);
      if (offset < part.first || count <= 0) return false;
      std::ranges::copy(std::as_bytes(std::span(part.bytes)).subspan(offset - part.first, count), to.begin());
      offset += count;
      to = to.subspan(count);
      return true;
    };
    take_from(*held_);
    while (!to.empty()) {
      const auto part = client_->get(url_, http::ByteRange{offset, std::ssize(to)});
      if (!part || part->file_size != held_->file_size || part->version != held_->version ||
          !take_from(*part))
        fail(url_.text(), "it was changed or removed while it was being read", ErrorCode::io);
    }
  }

 private:
  std::shared_ptr<const http::Client> client_;
  http::Url url_;
  SharedDownload held_;
};

class RemoteStore final : public Store {
 public:
  RemoteStore(std::shared_ptr<const http::Client> client, http::Url url)
      : client_(std::move(client)), url_(std::move(url)) {}

  [[nodiscard]] std::string name(std::string_view key) const override { return url_.child(key).text(); }
  [[nodiscard]] int requests_at_once() const override { return client_->requests_at_once(); }

  [[nodiscard]] std::unique_ptr<StoredFile> open(std::string_view key) const override {
    const http::Url url = url_.child(key);
    return file_of(
        url, is_metadata_key(key) ? RecentDownloads::shared().get(*client_, url) : download(*client_, url));
  }

  [[nodiscard]] std::unique_ptr<StoredFile> open_shard(std::string_view key,
                                                       IndexPlace index) const override {
    http::ByteRange range{.size = index.size};
    if (index.is_first) range.first = 0;
    return file_of(url_.child(key), download(*client_, url_.child(key), range));
  }

  // HTTP has no way to list a folder. The copies that name the members may be those of a group further out.
  [[nodiscard]] std::vector<std::string> members() const override {
    for (RemoteStore group = *this; const std::optional<Node> node = group.node_as_far_as_known(*this);) {
      const std::string inner = url_.literal((url_.path + '/').substr(group.url_.path.size() + 1));
      if (auto names = group.consolidated_members(*node, inner)) return std::move(*names);
      if (group.url_.path.empty()) break;
      group.url_ = group.url_.parent();
    }
    if (!url_.is_s3()) {
      fail(name(""),
           "its members cannot be listed, since the store has no consolidated metadata that names them\n"
           "  hint: call zarr.consolidate_metadata on the store, or open a member by its name",
           ErrorCode::unsupported);
    }
    std::vector<std::string> names = client_->folders_in(url_);
    std::erase_if(
        names, [&](const std::string& name) { return !find_node(RemoteStore(client_, url_.child(name))); });
    std::ranges::sort(names);
    return names;
  }

  // The copies may be out of date, so they only say which originals to fetch.
  void fetch_metadata() const {
    constexpr std::size_t kMostMembers = 500;
    const std::optional<Node> root = find_node(*this);
    const std::optional<std::vector<std::string>> paths = root ? consolidated_paths(*root) : std::nullopt;
    if (!paths) return;
    http::try_at_once(std::min(paths->size(), kMostMembers), requests_at_once(), [&](std::size_t number) {
      const RemoteStore store(client_, url_.child((*paths)[number]));
      if (const std::optional<Node> node = find_node(store)) load_attributes(store, *node);
    });
  }

 private:
  [[nodiscard]] std::unique_ptr<StoredFile> file_of(const http::Url& url, SharedDownload held) const {
    return held ? std::make_unique<RemoteFile>(client_, url, std::move(held)) : nullptr;
  }

  // What lies around a store may be closed to its reader.
  [[nodiscard]] std::optional<Node> node_as_far_as_known(const RemoteStore& wanted) const try {
    return find_node(*this);
  } catch (const Error& error) {
    const bool is_stopped =
        error.code() == ErrorCode::cancelled || error.code() == ErrorCode::deadline_exceeded;
    if (is_stopped || url_.path == wanted.url_.path) throw;
    return std::nullopt;
  }

  // The paths of all that lies in this group at any depth, sorted, if it has consolidated metadata.
  [[nodiscard]] std::optional<std::vector<std::string>> consolidated_paths(const Node& node) const {
    const std::string_view key = node.format == 3 ? node.key() : ".zmetadata";
    const std::optional<std::string> text = node.format == 3 ? node.text : load_text(*this, key);
    if (!text) return std::nullopt;
    const Json document = naming_faults(*this, key, [&] { return parse_object(*text); });
    const Json& copies =
        member(node.format == 3 ? member(document, "consolidated_metadata") : document, "metadata");
    if (!copies.is_object()) return std::nullopt;
    std::vector<std::string> paths;
    for (const auto& [copy, unused] : copies.items()) {
      if (node.format == 2 && !copy.ends_with("/.zarray") && !copy.ends_with("/.zgroup")) continue;
      std::string path = node.format == 2 ? copy.substr(0, copy.rfind('/')) : copy;
      // No name leads out of the group.
      if (('/' + path + '/').find("/../") == std::string::npos) paths.push_back(std::move(path));
    }
    std::ranges::sort(paths);
    return paths;
  }

  // `inner` is a group in this one, and is empty or ends in a slash.
  [[nodiscard]] std::optional<std::vector<std::string>> consolidated_members(const Node& node,
                                                                             const std::string& inner) const {
    std::vector<std::string> names;
    const std::optional<std::vector<std::string>> paths = consolidated_paths(node);
    if (!paths || (!inner.empty() && !std::ranges::binary_search(*paths, inner.substr(0, inner.size() - 1))))
      return std::nullopt;
    for (const std::string& path : *paths) {
      if (path.starts_with(inner) && path.size() > inner.size() &&
          path.find('/', inner.size()) == std::string::npos)
        names.push_back(path.substr(inner.size()));
    }
    return names;
  }

  std::shared_ptr<const http::Client> client_;
  http::Url url_;
};

}  // namespace

std::shared_ptr<const Store> open_remote_store(const http::Url& url) {
  return std::make_shared<const RemoteStore>(std::make_shared<const http::Client>(url), url);
}

std::shared_ptr<const Store> open_remote_zip(const http::Url& archive, const std::string& inner) {
  const auto client = std::make_shared<const http::Client>(archive);
  SharedDownload tail =
      RecentDownloads::shared().get(*client, archive, http::ByteRange{.size = kZipTailSize});
  if (!tail) fail(archive.text(), "cannot read: the server answers with HTTP status 404", ErrorCode::io);
  return open_zip_store(archive.text(), std::make_shared<const RemoteFile>(client, archive, std::move(tail)),
                        inner, client->requests_at_once());
}

void fetch_remote_metadata(const http::Url& group) {
  RemoteStore(std::make_shared<const http::Client>(group), group).fetch_metadata();
}

void forget_remote(const http::Url& url) { RecentDownloads::shared().forget(url); }

}  // namespace spotweld::io::zarr
