#pragma once

// Reading an HDF5 file's groups, datasets and attributes. Any thread may use these.

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include <nlohmann/json.hpp>

#include "runtime/io/files/fault.h"
#include "runtime/io/files/stamped_file.h"
#include "runtime/io/hdf5/storage.h"
#include "runtime/io/hdf5/types.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::hdf5 {

/// Whether `path` is a file that starts as HDF5's do.
bool is_hdf5(const std::filesystem::path& path);

/// A group or a dataset, as it was when its file was opened. Once the file has changed, any use throws.
/// Cheap to copy.
class Object {
 public:
  /// The root group.
  static Object open(const std::filesystem::path& path);

  /// The file's path and then the object's, for errors.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_group() const;
  /// Each is a number, a bool, a string or a list of those. One of any other type is an empty object.
  [[nodiscard]] nlohmann::json attributes() const;

  /// Of a group: their names, sorted.
  [[nodiscard]] std::vector<std::string> members() const;
  /// `member` has no slash. A link to another file is refused.
  [[nodiscard]] std::optional<Object> find(const std::string& member) const;

  /// Of a dataset.
  [[nodiscard]] Extents shape() const;
  /// Empty unless its type is compound.
  [[nodiscard]] std::vector<std::string> field_names() const;
  [[nodiscard]] Field field(const std::optional<std::string>& field_name) const;
  /// Has the library read all of it, or of one field, on this thread.
  [[nodiscard]] Items read(const std::optional<std::string>& field_name) const;

  [[nodiscard]] hid_t id() const { return open_->id; }
  [[nodiscard]] Storage& storage() const { return open_->file->storage; }

  /// Calls `work`, which reads the file, and gives any failure this object's name. A change to the file
  /// explains any other failure, and voids any result.
  template <class Work>
  auto reading(const Work& work) const {
    try {
      if constexpr (std::is_void_v<decltype(work())>) {
        naming_memory_failure(name_, work);
        open_->file->bytes.check_unchanged();
      } else {
        auto result = naming_memory_failure(name_, work);
        open_->file->bytes.check_unchanged();
        return result;
      }
    } catch (const Fault& fault) {
      open_->file->bytes.check_unchanged();
      fail(name_, fault.what(), fault.code);
    }
  }
  /// The same for work that calls the library, which must not meet a file that has changed under its cache.
  template <class Work>
  auto calling(const Work& work) const {
    open_->file->bytes.check_unchanged();
    return reading([&] {
      const LibraryLock lock;
      return work();
    });
  }

 private:
  struct File {
    explicit File(const std::filesystem::path& path);

    StampedFile bytes;
    Storage storage;
  };
  struct Open {
    std::shared_ptr<File> file;
    Handle id;
  };

  Object(std::shared_ptr<File> file, Handle id, std::string name);
  [[nodiscard]] Handle type_of(const std::optional<std::string>& field_name) const;

  std::shared_ptr<const Open> open_;
  std::string name_;
};

}  // namespace spotweld::io::hdf5
