#include "runtime/io/corpus/signature_file.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <fmt/format.h>

#include "runtime/io/numpy/npy_reader.h"
#include "runtime/io/numpy/npz_format.h"
#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

constexpr NpzFormat kSignaturesFormat{"spotweld-signatures", 1, "signatures"};

struct OriginMember {
  std::string name;
  std::vector<std::string_view> words;  ///< If there are any, the member is one of them, and not a number.
  std::int64_t most = 0;
};

std::array<OriginMember, std::tuple_size_v<OriginNumbers>> origin_members() {
  return {{{"scheme", {"affine32", "legacy", "weighted", "token-1"}},
           {"seed", {}, UINT32_MAX},
           {"shingle_version", {}, INT32_MAX},
           {"shingle_unit", {"word", "character"}},
           {"shingle_size", {}, INT64_MAX}}};
}

std::int64_t read_origin(const NpzReader& archive, const OriginMember& member) {
  if (!archive.contains(member.name)) return -1;
  if (member.words.empty()) {
    const std::int64_t number = read_integer(archive, member.name);
    if (number >= 0 && number <= member.most) return number;
    fail(archive.name(), fmt::format("'{}' is {}, outside 0..{}", member.name, number, member.most));
  }
  const NpzMember found = archive.read(member.name);
  const auto* const word = std::get_if<std::string>(&found);
  const auto at = word ? std::ranges::find(member.words, *word) : member.words.end();
  if (at != member.words.end()) return at - member.words.begin();
  fail(archive.name(), fmt::format("'{}' is none of {}", member.name, fmt::join(member.words, ", ")));
}

}  // namespace

SignatureFile read_signature_file(const std::filesystem::path& path) {
  return naming_memory_failure(path.string(), [&] {
    InputFile input(path);
    SignatureFile file{};
    file.origin.fill(-1);
    if (!starts_as_zip(input)) {
      file.words = parse_npy(input);
      return file;
    }
    const NpzReader archive(input);
    kSignaturesFormat.check(archive);
    std::ranges::transform(origin_members(), file.origin.begin(),
                           [&](const OriginMember& member) { return read_origin(archive, member); });
    const auto of_shingles = std::ranges::count(file.origin.begin() + 2, file.origin.end(), -1);
    if (of_shingles % 3 != 0)
      fail(archive.name(),
           "it must have all of 'shingle_version', 'shingle_unit' and 'shingle_size', or none");
    file.words = read_numbers(archive, "signatures");
    return file;
  });
}

void write_signature_file(const std::filesystem::path& path, const SignatureFile& file) {
  std::map<std::string, NpzMember> members = kSignaturesFormat.members();
  members.emplace("signatures", file.words);
  std::size_t next = 0;
  for (const OriginMember& member : origin_members()) {
    const std::int64_t number = file.origin.at(next++);
    if (number < 0) continue;
    members.emplace(member.name,
                    member.words.empty() ? integer_member(number) : std::string(member.words.at(number)));
  }
  write_npz(path, members);
}

}  // namespace spotweld::io
