// Finds the near-duplicates among texts, in one graph. Every third text is the one before it, with a word
// more. For texts in files, `sw::dedup(paths)` does the same.
//
//   dedup [TEXTS]

#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include <spotweld/spotweld.h>

#include "example.h"

namespace sw = spotweld;

namespace {

bool is_copy(std::int64_t text) { return text % 3 == 2; }

void find_copies(std::int64_t count) {
  example::Random random;
  std::vector<std::string> texts(count);
  for (std::int64_t text = 0; text < count; ++text) {
    for (int word = 0; word < 100; ++word) texts[text] += std::to_string(random.integer(0, 9999)) + ' ';
    if (is_copy(text)) texts[text] = texts[text - 1] + "(reprinted)";
  }

  const auto keepers = sw::evaluate(sw::near_duplicates(sw::view(texts), /*threshold=*/0.8));

  for (std::int64_t text = 0; text < count; ++text)
    example::expect(keepers[text] == (is_copy(text) ? text - 1 : text), "a text's keeper");
  std::cout << count / 3 << " of " << count << " texts are near-duplicates\n";
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 100'000, find_copies); }
