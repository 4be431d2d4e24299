#include "runtime/io/hdf5/file.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <span>
#include <string_view>
#include <utility>

#include "runtime/io/hdf5/filters.h"

namespace spotweld::io::hdf5 {
namespace {

using nlohmann::json;

constexpr std::string_view kReadObject = "read it, so the file is damaged, or needs a newer HDF5";
constexpr std::string_view kReadAttributes = "read its attributes, so the file is damaged";

template <class Info>
herr_t add_name(hid_t /*owner*/, const char* name, const Info* /*info*/, void* names) try {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
} catch (const std::bad_alloc&) {
  return -1;
}

json numbers_as_json(ScalarKind kind, const std::vector<std::byte>& bytes) {
  return dispatch(kind, [&]<class T>(T) {
    const std::span numbers(reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T));
    return json(std::vector<T>(numbers.begin(), numbers.end()));
  });
}

json attribute_of(const Storage& storage, hid_t owner, const std::string& name) try {
  const Handle attribute(H5Aopen(owner, name.c_str(), H5P_DEFAULT), kReadAttributes);
  const Handle type(H5Aget_type(attribute), kReadAttributes);
  const Handle space(H5Aget_space(attribute), kReadAttributes);
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return nullptr;
  const Extents shape = shape_of(space);
  const Items items = read_items(storage, type, zarr::volume_of(shape),
                                 [&](hid_t as, void* buffer) { return H5Aread(attribute, as, buffer); });
  const json list = items.index() == 0 ? json(std::get<0>(items))
                                       : numbers_as_json(field_of(type).kind, std::get<1>(items));
  return shape.empty() ? list[0] : list;
} catch (const Fault& fault) {
  if (fault.code != ErrorCode::unsupported) throw;
  return json::object();
}

herr_t refuse_link(const char*, const char*, const char*, const char*, unsigned*, hid_t, void* is_external) {
  *static_cast<bool*>(is_external) = true;
  return -1;
}

// Data in another file could change unseen.
void check_storage(hid_t dataset) {
  const Handle properties(H5Dget_create_plist(dataset), kReadObject);
  if (H5Pget_layout(properties) == H5D_VIRTUAL || H5Pget_external_count(properties) > 0)
    throw Fault("a virtual or external dataset is not supported", ErrorCode::unsupported);
  filters_of(properties);
}

}  // namespace

// A user block of a power of two may come first.
bool is_hdf5(const std::filesystem::path& path) {
  constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::ifstream file(path, std::ios::binary);
  std::array<char, kSignature.size()> found{};
  for (std::int64_t offset = 0; file.seekg(offset).read(found.data(), found.size());
       offset = std::max<std::int64_t>(512, 2 * offset)) {
    if (std::string_view(found.data(), found.size()) == kSignature) return true;
  }
  return false;
}

Object::File::File(const std::filesystem::path& path)
    : bytes(path), storage(bytes.descriptor(), bytes.size()) {}

Object::Object(std::shared_ptr<File> file, Handle id, std::string name)
    : open_(std::make_shared<const Open>(Open{std::move(file), std::move(id)})), name_(std::move(name)) {}

Object Object::open(const std::filesystem::path& path) try {
  auto file = std::make_shared<File>(path);
  const LibraryLock lock;
  Handle root(H5Oopen(file->storage.file(), "/", H5P_DEFAULT), kReadObject);
  return {std::move(file), std::move(root), path};
} catch (const Fault& fault) {
  fail(path, fault.what(), fault.code);
}

bool Object::is_group() const {
  const LibraryLock lock;
  return H5Iget_type(id()) == H5I_GROUP;
}

json Object::attributes() const {
  return calling([&] {
    std::vector<std::string> names;
    checked(H5Aiterate2(id(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add_name<H5A_info_t>, &names),
            kReadAttributes);
    json all = json::object();
    for (const std::string& name : names) all[name] = attribute_of(storage(), id(), name);
    return all;
  });
}

std::vector<std::string> Object::members() const {
  return calling([&] {
    std::vector<std::string> names;
    checked(H5Literate(id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add_name<H5L_info_t>, &names), kReadObject);
    return names;
  });
}

std::optional<Object> Object::find(const std::string& member) const {
  Object found = *this;
  found.name_ += '/' + member;
  return found.calling([&]() -> std::optional<Object> {
    if (member.empty() || checked(H5Lexists(id(), member.c_str(), H5P_DEFAULT), kReadObject) == 0)
      return std::nullopt;
    bool is_external = false;
    const Handle access(H5Pcreate(H5P_LINK_ACCESS), kReadObject);
    checked(H5Pset_elink_cb(access, refuse_link, &is_external), kReadObject);
    const hid_t opened = H5Oopen(id(), member.c_str(), access);
    if (is_external) throw Fault("a link to another file is not supported", ErrorCode::unsupported);
    return Object(open_->file, Handle(opened, kReadObject), found.name_);
  });
}

Extents Object::shape() const {
  return calling([&] { return shape_of(Handle(H5Dget_space(id()), kReadObject)); });
}

std::vector<std::string> Object::field_names() const {
  return calling([&] {
    std::vector<std::string> names;
    const Handle type = type_of(std::nullopt);
    if (H5Tget_class(type) != H5T_COMPOUND) return names;
    for (int i = 0; i < H5Tget_nmembers(type); ++i) {
      const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, i), H5free_memory);
      if (name == nullptr) refuse_call(kReadObject);
      names.emplace_back(name.get());
    }
    return names;
  });
}

Handle Object::type_of(const std::optional<std::string>& field_name) const {
  Handle whole(H5Dget_type(id()), kReadObject);
  if (!field_name) return whole;
  return {H5Tget_member_type(whole, checked(H5Tget_member_index(whole, field_name->c_str()), kReadObject)),
          kReadObject};
}

Field Object::field(const std::optional<std::string>& field_name) const {
  return calling([&] {
    check_storage(id());
    if (H5Sget_simple_extent_type(Handle(H5Dget_space(id()), kReadObject)) == H5S_NULL)
      throw Fault("it has a type, but neither a shape nor a value", ErrorCode::unsupported);
    return field_of(type_of(field_name));
  });
}

Items Object::read(const std::optional<std::string>& field_name) const {
  const std::int64_t count = zarr::volume_of(shape());
  return calling([&] {
    return read_items(storage(), type_of(field_name), count, [&](hid_t item, void* buffer) {
      if (!field_name) return H5Dread(id(), item, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer);
      const Handle record(H5Tcreate(H5T_COMPOUND, H5Tget_size(item)), kReadObject);
      checked(H5Tinsert(record, field_name->c_str(), 0, item), kReadObject);
      // Closing `record` would clear the cause of a failure.
      return checked(H5Dread(id(), record, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer), kReadObject);
    });
  });
}

}  // namespace spotweld::io::hdf5
