// A zarr array in a store that counts what is asked of it.

#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <numeric>
#include <stdexcept>

#include <sys/wait.h>
#include <unistd.h>

#include <spotweld/zarr.h>

#include "runtime/io/zarr/reading/source.h"
#include "runtime/io/zarr/writing/changes.h"
#include "tests/support/files.h"
#include "tests/support/programs.h"

namespace spotweld::testing::stores {

namespace zarr = io::zarr;
using Numbers = std::vector<std::int64_t>;
using Subscripts = std::vector<zarr::Subscript>;

class CountingStore final : public zarr::FolderStore {
 public:
  using FolderStore::FolderStore;

  [[nodiscard]] std::unique_ptr<zarr::StoredFile> open(std::string_view key) const override {
    if (!key.starts_with("c/")) return FolderStore::open(key);
    const std::scoped_lock lock(mutex_);
    ++opened[std::string(key)];
    std::unique_ptr<zarr::StoredFile> file = FolderStore::open(key);
    return file ? std::make_unique<CountingFile>(std::move(file), *this) : nullptr;
  }

  void publish(std::string_view temporary, std::string_view key) const override {
    before_replacing(key);
    FolderStore::publish(temporary, key);
    const std::scoped_lock lock(mutex_);
    if (key.starts_with("c/")) ++replaced[std::string(key)];
  }

  void reset_counts() const {
    opened.clear();
    replaced.clear();
    bytes_read = 0;
  }

  // Of chunks only.
  mutable std::map<std::string, int> opened;
  mutable std::map<std::string, int> replaced;
  mutable std::size_t bytes_read = 0;
  std::function<void(std::string_view)> before_replacing = [](std::string_view) {};

 private:
  class CountingFile final : public zarr::StoredFile {
   public:
    CountingFile(std::unique_ptr<zarr::StoredFile> file, const CountingStore& store)
        : file_(std::move(file)), store_(store) {}
    [[nodiscard]] zarr::Stamp stamp() const override { return file_->stamp(); }
    void read(std::int64_t offset, std::span<std::byte> to) const override {
      file_->read(offset, to);
      const std::scoped_lock lock(store_.mutex_);
      store_.bytes_read += to.size();
    }

   private:
    std::unique_ptr<zarr::StoredFile> file_;
    const CountingStore& store_;
  };

  mutable std::mutex mutex_;
};

inline Numbers counting(std::int64_t count, std::int64_t first = 0) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

inline zarr::Feed feed(const Numbers& numbers) {
  return zarr::Feed::of(ScalarKind::i64, std::as_bytes(std::span(numbers)));
}

inline Numbers read_from(const ir::Source& source, std::int64_t first, std::int64_t count) {
  Numbers numbers(count);
  source.read(first, count, std::as_writable_bytes(std::span(numbers)).data(), ir::in_turn);
  return numbers;
}

inline Numbers block_ends(const ir::Source& source) {
  Numbers ends = {source.block_end(0)};
  while (ends.back() < source.length()) ends.push_back(source.block_end(ends.back()));
  return ends;
}

inline pid_t in_child(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("cannot fork");
  if (child != 0) return child;
  try {
    work();
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

inline int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

class ZarrStore : public ::testing::Test {
 protected:
  /// Of int64, with the fill value -1.
  void create(ZarrOptions options) {
    options.kind = ScalarKind::i64;
    options.fill_value = Value(-1);
    options.overwrite = true;
    create_zarr(folder_.path(), options);
  }

  void create_counting(const ZarrOptions& options) {
    create(options);
    write({}, counting(zarr::volume_of(options.shape)));
    store_->reset_counts();
  }

  void write(const Subscripts& where, const Numbers& numbers) {
    zarr::assign(store_, where, feed(numbers), {});
  }
  std::int64_t append(const Numbers& numbers) { return zarr::append(store_, 0, feed(numbers), {}); }

  std::shared_ptr<zarr::Reader> reader(const Subscripts& where = {}) {
    const zarr::Array array = zarr::load_array(store_);
    return std::make_shared<zarr::Reader>(array, array.metadata.fields[0],
                                          zarr::resolve("", where, array.metadata.shape));
  }

  Numbers read(const Subscripts& where = {}) {
    const auto source = zarr::source_of(reader(where));
    return read_from(*source, 0, source->length());
  }

  TemporaryFolder folder_;
  std::shared_ptr<CountingStore> store_ = std::make_shared<CountingStore>(folder_.path());
};

}  // namespace spotweld::testing::stores
