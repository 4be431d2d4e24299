// Lets test_datasketch.py reach what the command does not. It writes signatures, or converts variables.
//
//   spotweld_signatures affine32|legacy|tokens ROWS.npz SAMPLES SEED OUT.npy
//   spotweld_signatures variables IN.npz OUT.npz
//   spotweld_signatures bands THRESHOLD SAMPLES
//   spotweld_signatures candidates SIGNATURES.npy THRESHOLD

#include <cstdint>
#include <exception>
#include <iostream>
#include <string>
#include <variant>
#include <vector>

#include <spotweld/spotweld.h>

namespace sw = spotweld;

namespace {

sw::DenseArray sign(const std::string& form, const std::string& path, std::int64_t samples,
                    std::uint32_t seed) {
  const auto members = sw::read_npz(path);
  const auto member = [&](const std::string& name) {
    return sw::share(std::get<sw::DenseArray>(members.at(name)));
  };
  if (form == "tokens") {
    const auto rows = sw::segments(member("offsets"), sw::zip(member("hashes"), member("weights")));
    return sw::evaluate(sw::TokenMinHash(samples, seed)(rows)).array();
  }
  const sw::MinHash hash(samples, seed,
                         form == "legacy" ? sw::MinHashScheme::legacy : sw::MinHashScheme::affine32);
  return sw::evaluate(hash(sw::segments(member("offsets"), member("hashes")))).array();
}

void print_candidates(const sw::SetSignatures& stored, double threshold) {
  const auto signatures = sw::lazy(stored);
  const auto candidates = sw::lsh_candidates(signatures, sw::lsh_bands(threshold, stored.samples()));
  const auto [pairs, estimates] = sw::evaluate(candidates, sw::jaccard(signatures, candidates));
  for (std::int64_t i = 0; i < std::ssize(pairs); ++i)
    std::cout << std::get<0>(pairs[i]) << ' ' << std::get<1>(pairs[i]) << ' ' << estimates[i] << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "variables") {
    sw::WeightedMinHash::load(words.at(1)).save(words.at(2));
  } else if (words.at(0) == "bands") {
    const sw::Bands bands = sw::lsh_bands(std::stod(words.at(1)), std::stoll(words.at(2)));
    std::cout << bands.count << ' ' << bands.size << '\n';
  } else if (words.at(0) == "candidates") {
    print_candidates(sw::SetSignatures(sw::read_npy(words.at(1))), std::stod(words.at(2)));
  } else {
    sw::write_npy(words.at(4),
                  sign(words.at(0), words.at(1), std::stoll(words.at(2)), std::stoul(words.at(3))));
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
