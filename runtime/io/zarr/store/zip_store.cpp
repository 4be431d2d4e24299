#include "runtime/io/zarr/store/zip_store.h"

#include <algorithm>
#include <atomic>
#include <climits>
#include <deque>
#include <iterator>
#include <mutex>
#include <utility>

#include <fmt/core.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include "runtime/io/http/url.h"
#include "runtime/io/zarr/store/fault.h"
#include "runtime/io/zarr/store/zip_directory.h"
#include "runtime/system/fork.h"

namespace spotweld::io::zarr {
namespace {

constexpr int kStoredMethod = 0;
constexpr int kDeflateMethod = 8;

struct Listing {
  explicit Listing(const StoredFile& archive) : entries(read_zip_directory(archive)) {}

  ZipDirectory entries;
  mutable std::atomic<bool> are_names_checked = false;
};

struct Archive {
  std::shared_ptr<const StoredFile> file;
  std::shared_ptr<const Listing> directory;
};

// Each use of an array opens its store anew, and a directory may list a million files. The lazy reads of a
// local archive share one opening of it, since they may be more than a process may have open files.
Archive open_archive(const std::string& name, const std::shared_ptr<const StoredFile>& file,
                     bool is_local) try {
  constexpr std::size_t kMostKept = 16;
  struct Kept {
    std::string name;
    Stamp stamp;
    std::shared_ptr<const Listing> directory;
    std::weak_ptr<const StoredFile> file;
  };
  static auto* const kMutex = new runtime::Mutex();
  static auto* const kKept = new std::deque<Kept>();
  {
    const std::scoped_lock lock(*kMutex);
    for (Kept& kept : *kKept) {
      if (kept.name != name || kept.stamp != file->stamp()) continue;
      if (auto shared = kept.file.lock(); shared && is_local) return {std::move(shared), kept.directory};
      kept.file = file;
      return {file, kept.directory};
    }
  }
  const auto directory = std::make_shared<const Listing>(*file);
  const std::scoped_lock lock(*kMutex);
  std::erase_if(*kKept, [&](const Kept& kept) { return kept.name == name; });
  if (kKept->size() == kMostKept) kKept->pop_back();
  kKept->push_front({name, file->stamp(), directory, file});
  return {file, directory};
} catch (const Fault& fault) {
  fail(name, fault.what(), fault.code);
}

// The names of the folders that are directly in `folder`.
std::vector<std::string> zipped_folders(const ZipDirectory& directory, const std::string& folder) {
  std::vector<std::string> names;
  for (auto entry = directory.lower_bound(folder);
       entry != directory.end() && entry->first.starts_with(folder);) {
    const std::size_t slash = entry->first.find('/', folder.size());
    if (slash == std::string::npos) {
      ++entry;
      continue;
    }
    names.push_back(entry->first.substr(folder.size(), slash - folder.size()));
    entry = directory.lower_bound(folder + names.back() + static_cast<char>('/' + 1));
  }
  return names;
}

bool has_zipped_node(const ZipDirectory& directory, const std::string& folder) {
  return std::ranges::any_of(kNodeKeys, [&](const char* key) { return directory.contains(folder + key); });
}

std::vector<std::string> zipped_members(const ZipDirectory& directory, const std::string& folder) {
  std::vector<std::string> names = zipped_folders(directory, folder);
  std::erase_if(names,
                [&](const std::string& name) { return !has_zipped_node(directory, folder + name + '/'); });
  std::ranges::sort(names);
  return names;
}

std::string folder_in(const ZipDirectory& directory, const std::string& inner) {
  if (has_zipped_node(directory, "") || has_zipped_node(directory, inner)) return inner;
  const std::vector<std::string> tops = zipped_members(directory, "");
  return tops.size() == 1 ? tops.front() + '/' + inner : inner;
}

std::string inflated(std::string_view packed, std::int64_t size) {
  constexpr std::int64_t kMostExpansion = 1032;  // Of the format.
  if (packed.size() > UINT_MAX || size > UINT_MAX)
    throw Fault("a deflated entry of 4 GiB or more is not supported", ErrorCode::unsupported);
  std::string plain(std::min(size, kMostExpansion * std::ssize(packed)), '\0');
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(packed.data()));
  state->avail_in = packed.size();
  state->next_out = reinterpret_cast<std::uint8_t*>(plain.data());
  state->avail_out = plain.size();
  if (isal_inflate_stateless(state.get()) != ISAL_DECOMP_OK || state->total_out != size)
    throw Fault("it is damaged: the zip file's entry cannot be inflated");
  return plain;
}

/// Some of a file, as a file.
class FilePart final : public StoredFile {
 public:
  FilePart(std::shared_ptr<const StoredFile> whole, std::int64_t first, std::int64_t size)
      : whole_(std::move(whole)), first_(first), size_(size) {}

  [[nodiscard]] Stamp stamp() const override { return {.size = size_}; }
  void read(std::int64_t offset, std::span<std::byte> to) const override {
    whole_->read(first_ + offset, to);
  }

 private:
  std::shared_ptr<const StoredFile> whole_;
  std::int64_t first_;
  std::int64_t size_;
};

class UnzippedFile final : public StoredFile {
 public:
  UnzippedFile(std::string bytes, std::int64_t first, std::int64_t size)
      : bytes_(std::move(bytes)), first_(first), size_(size) {}

  [[nodiscard]] Bytes contents() const { return std::as_bytes(std::span(bytes_)).subspan(first_, size_); }
  [[nodiscard]] Stamp stamp() const override { return {.size = size_}; }
  [[nodiscard]] std::size_t memory() const override { return bytes_.size(); }
  void read(std::int64_t offset, std::span<std::byte> to) const override {
    std::ranges::copy(contents().subspan(offset, to.size()), to.begin());
  }

 private:
  std::string bytes_;
  std::int64_t first_;
  std::int64_t size_;
};

class ZipStore final : public Store {
 public:
  ZipStore(const std::string& name, Archive archive, const std::string& inner, int requests)
      : name_(name + '/' +
              (http::is_url(name) && name.starts_with("http") ? http::percent_encoded(inner, "/") : inner)),
        archive_(std::move(archive.file)),
        directory_(std::move(archive.directory)),
        folder_(folder_in(directory_->entries, inner)),
        requests_(requests) {}

  [[nodiscard]] std::string name(std::string_view key) const override {
    return key.empty() ? name_.substr(0, name_.size() - 1) : name_ + std::string(key);
  }
  [[nodiscard]] std::vector<std::string> members() const override {
    return zipped_members(directory_->entries, folder_);
  }
  [[nodiscard]] int requests_at_once() const override { return requests_; }
  [[nodiscard]] Identity identity() const override {
    const Stamp stamp = archive_->stamp();
    return {stamp.inode, static_cast<std::uint64_t>(stamp.size),
            static_cast<std::uint64_t>(stamp.seconds) << 30 | stamp.nanoseconds};
  }

  [[nodiscard]] std::unique_ptr<StoredFile> open(std::string_view key) const override {
    const ZipEntry* entry = find(key);
    return entry == nullptr ? nullptr : naming_faults(*this, key, [&] { return unzip(*entry); });
  }

  [[nodiscard]] std::unique_ptr<StoredFile> open_shard(std::string_view key,
                                                       IndexPlace /*index*/) const override {
    const ZipEntry* entry = find(key);
    if (entry == nullptr || entry->method != kStoredMethod || entry->is_encrypted) return open(key);
    const std::string header = read_text(*archive_, entry->header, kZipHeaderSize + entry->name_size);
    const std::int64_t start =
        naming_faults(*this, key, [&] { return zip_data_start(*archive_, *entry, header); });
    return std::make_unique<FilePart>(archive_, start, entry->stored_size);
  }

 private:
  [[nodiscard]] const ZipEntry* find(std::string_view key) const {
    archive_->check_unchanged();
    const auto [first, end] = directory_->entries.equal_range(folder_ + std::string(key));
    if (first != end) return &std::prev(end)->second;
    if (is_metadata_key(key) || directory_->are_names_checked) return nullptr;
    naming_faults(*this, key, [&] { check_zip_names(*archive_, directory_->entries, requests_); });
    directory_->are_names_checked = true;
    return nullptr;
  }

  // One read takes the header and the data, unless the header is unusually long.
  [[nodiscard]] std::unique_ptr<StoredFile> unzip(const ZipEntry& entry) const {
    constexpr std::int64_t kUsualExtra = 128;
    if (entry.is_encrypted) throw Fault("an encrypted zip file is not supported", ErrorCode::unsupported);
    if (entry.method != kStoredMethod && entry.method != kDeflateMethod)
      refuse("zip compression method", std::to_string(entry.method));
    const std::int64_t guess = kZipHeaderSize + entry.name_size + kUsualExtra + entry.stored_size;
    std::string bytes = read_text(*archive_, entry.header, std::min(guess, archive_->size() - entry.header));
    const std::int64_t first = zip_data_start(*archive_, entry, bytes) - entry.header;
    if (first + entry.stored_size > std::ssize(bytes))
      bytes = read_text(*archive_, entry.header, first + entry.stored_size);

    auto file = entry.method == kStoredMethod
                    ? std::make_unique<UnzippedFile>(std::move(bytes), first, entry.stored_size)
                    : std::make_unique<UnzippedFile>(
                          inflated(std::string_view(bytes).substr(first, entry.stored_size), entry.size), 0,
                          entry.size);
    const Bytes contents = file->contents();
    if (crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(contents.data()), contents.size()) !=
        entry.checksum)
      throw Fault("it is damaged: the zip file's checksum does not match");
    return file;
  }

  std::string name_;  ///< It ends in a slash.
  std::shared_ptr<const StoredFile> archive_;
  std::shared_ptr<const Listing> directory_;
  std::string folder_;
  int requests_;
};

}  // namespace

std::shared_ptr<const Store> open_zip_store(const std::string& name,
                                            const std::shared_ptr<const StoredFile>& archive,
                                            const std::string& inner, int requests) {
  return std::make_shared<const ZipStore>(name, open_archive(name, archive, requests == 0), inner, requests);
}

}  // namespace spotweld::io::zarr
