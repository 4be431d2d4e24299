#include "runtime/io/numpy/npz_format.h"

#include <memory>
#include <variant>

#include <fmt/core.h>

#include "runtime/system/file_error.h"

namespace spotweld::io {

void NpzFormat::check(const NpzReader& archive) const {
  const NpzMember member = archive.contains("format") ? archive.read("format") : NpzMember();
  const auto* const format = std::get_if<std::string>(&member);
  if (!format || *format != name)
    fail(archive.name(), fmt::format("not a file of {}: its 'format' is not '{}'", contents, name));
  const std::int64_t number = read_integer(archive, "version");
  if (number == version) return;
  fail(archive.name(), fmt::format("the file has version {}, but this Spotweld reads {}", number, version),
       ErrorCode::unsupported);
}

std::map<std::string, NpzMember> NpzFormat::members() const {
  return {{"format", std::string(name)}, {"version", integer_member(version)}};
}

DenseArray read_numbers(const NpzReader& archive, std::string_view member) {
  const NpzMember found = archive.read(std::string(member));
  const auto* const array = std::get_if<DenseArray>(&found);
  if (!array) fail(archive.name(), fmt::format("'{}' holds text, not numbers", member));
  return *array;
}

std::int64_t read_integer(const NpzReader& archive, std::string_view member) {
  const DenseArray array = read_numbers(archive, member);
  if (!array.shape.empty() || !is_integer(array.kind))
    fail(archive.name(), fmt::format("'{}' is not a single integer", member));
  return dispatch(array.kind, [&]<class T>(T) {
    return static_cast<std::int64_t>(*static_cast<const T*>(array.data.get()));
  });
}

NpzMember integer_member(std::int64_t number) {
  return DenseArray{ScalarKind::i64, {}, std::make_shared<const std::int64_t>(number)};
}

}  // namespace spotweld::io
