#include "runtime/io/corpus/minhash_variables.h"

#include <cstddef>
#include <map>
#include <string>

#include "runtime/io/numpy/npz_format.h"
#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

constexpr NpzFormat kVariablesFormat{"spotweld-minhash-variables", 1, "minhash variables"};

}  // namespace

VariableArrays read_minhash_variables(const std::filesystem::path& path) {
  return naming_memory_failure(path.string(), [&] {
    InputFile input(path);
    const NpzReader archive(input);
    kVariablesFormat.check(archive);
    VariableArrays arrays;
    for (std::size_t i = 0; i < arrays.size(); ++i) arrays[i] = read_numbers(archive, kVariableNames[i]);
    return arrays;
  });
}

void write_minhash_variables(const std::filesystem::path& path, const VariableArrays& arrays) {
  std::map<std::string, NpzMember> members = kVariablesFormat.members();
  for (std::size_t i = 0; i < arrays.size(); ++i) members.emplace(kVariableNames[i], arrays[i]);
  write_npz(path, members);
}

}  // namespace spotweld::io
