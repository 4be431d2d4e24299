// How often each word of a text occurs, whatever its case, with the commonest first.
//
//   word_count [LINES]

#include <algorithm>
#include <array>
#include <cstdint>
#include <iostream>
#include <map>
#include <ranges>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include <spotweld/spotweld.h>

#include "example.h"

namespace sw = spotweld;

namespace {

using Count = std::tuple<std::string, std::int64_t>;

sw::Array<Count> word_counts(const sw::Array<std::string>& lines) {
  const auto words = sw::flatten(sw::str::words(sw::str::lower_ascii(lines)));
  const auto ones = sw::map(words, [](auto /*word*/) { return std::int64_t{1}; });
  return sw::sort_by(sw::reduce_by_key(words, ones),
                     [](auto word, auto count) { return sw::tuple(-count, word); });
}

std::vector<Count> plain_word_counts(const std::vector<std::string>& lines) {
  std::map<std::string, std::int64_t> counts;
  for (const std::string& line : lines) {
    std::istringstream words(line);
    for (std::string word; words >> word;) {
      for (char& letter : word) {
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
      }
      ++counts[word];
    }
  }
  std::vector<Count> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, {}, [](const Count& count) { return -std::get<1>(count); });
  return sorted;
}

std::vector<std::string> babble(std::int64_t line_count) {
  constexpr std::array kSyllables = {"ka", "Ka", "lo", "mi", "MI", "né", "ru", "sø", "ta", "ve", "zu", "ñu"};
  constexpr std::array kGaps = {" ", " ", "  ", "\t"};
  example::Random random;
  std::vector<std::string> lines(line_count);
  for (std::string& line : lines) {
    for (std::int64_t words = random.integer(0, 20); words > 0; --words) {
      for (std::int64_t length = random.integer(1, 5); length > 0; --length) line += random.pick(kSyllables);
      line += random.pick(kGaps);
    }
  }
  return lines;
}

void count_words(std::int64_t line_count) {
  const std::vector<std::string> lines = babble(line_count);
  const sw::Vec<Count> counts = sw::evaluate(word_counts(sw::view(lines)));
  std::cout << counts.size() << " distinct words\n";
  for (const auto [word, count] : counts | std::views::take(5)) std::cout << count << ' ' << word << '\n';
  example::expect(std::ranges::equal(counts, plain_word_counts(lines)), "the counts");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 100'000, count_words); }
