// The files of signatures, and of a generator's variables.

#include <spotweld/error.h>
#include <spotweld/minhash.h>

#include "bindings/cpp/similarity/stored_signatures.h"
#include "runtime/io/corpus/minhash_variables.h"

namespace spotweld {

void detail::SignatureWords::save(const std::filesystem::path& path) const {
  io::write_signature_file(path, {array(), detail::origin_numbers(origin())});
}

AnyLazy load_signatures(const std::filesystem::path& path) {
  const io::SignatureFile file = io::read_signature_file(path);
  try {
    return AnyLazy(detail::view_stored(file));
  } catch (const Error& error) {
    throw Error(error.code(), path.string(), error.what());
  }
}

WeightedMinHash WeightedMinHash::load(const std::filesystem::path& path) {
  const auto [r, ln_c, beta] = io::read_minhash_variables(path);
  try {
    return WeightedMinHash(MinHashVariables{r, ln_c, beta});
  } catch (const Error& error) {
    throw Error(error.code(), path.string(), error.what(), error.position());
  }
}

void WeightedMinHash::save(const std::filesystem::path& path) const {
  const auto [r, ln_c, beta] = variables();
  io::write_minhash_variables(path, {r, ln_c, beta});
}

}  // namespace spotweld
