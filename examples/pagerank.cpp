// PageRank of a random web. All the rounds are one program, and each scatters the ranks along the links.
//
//   pagerank [PAGES]

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <utility>
#include <vector>

#include <spotweld/spotweld.h>

#include "example.h"

namespace sw = spotweld;

namespace {

constexpr double kDamping = 0.85;
constexpr int kRounds = 30;

struct Link {
  BOOST_HANA_DEFINE_STRUCT(Link, (std::int64_t, from), (std::int64_t, to));
};

/// The ranks have a mean of 1. A page with no links shares its rank among all.
sw::Array<double> page_ranks(const sw::Array<Link>& links, std::int64_t pages) {
  const auto sources = links[&Link::from];
  const auto zeros = sw::repeat(0.0, pages);
  const auto degrees = sw::reduce_by_index(zeros, sources, sw::repeat(1.0, sw::size(links)));

  const auto step = [&](auto ranks, auto round) {
    const auto received = sw::reduce_by_index(zeros, links[&Link::to], sw::gather(ranks / degrees, sources));
    const auto shared = sw::mean(sw::if_else(degrees == 0, ranks, 0));
    const auto next = 1 - kDamping + kDamping * (received + shared);
    return sw::tuple(sw::tuple(next, round + 1), round < kRounds);
  };
  return sw::get<0>(sw::iterate(sw::tuple(sw::repeat(1.0, pages), 1), step));
}

std::vector<double> plain_page_ranks(const std::vector<Link>& links, std::int64_t pages) {
  std::vector<double> degrees(pages);
  for (const Link& link : links) ++degrees[link.from];
  std::vector<double> ranks(pages, 1);
  for (int round = 0; round < kRounds; ++round) {
    double unlinked = 0;
    for (std::int64_t page = 0; page < pages; ++page) unlinked += degrees[page] == 0 ? ranks[page] : 0;
    std::vector<double> next(pages, 1 - kDamping + kDamping * unlinked / static_cast<double>(pages));
    for (const Link& link : links) next[link.to] += kDamping * ranks[link.from] / degrees[link.from];
    ranks = std::move(next);
  }
  return ranks;
}

void rank(std::int64_t pages) {
  example::Random random;
  std::vector<Link> links(4 * pages);
  // Pages with low numbers are the popular ones.
  for (Link& link : links)
    link = {random.integer(0, pages - 1), random.integer(0, random.integer(0, pages - 1))};

  const auto lazy_ranks = page_ranks(sw::view(links), pages);
  const auto best = sw::top_k_by(sw::enumerate(lazy_ranks), 3, [](auto /*page*/, auto rank) { return rank; });
  const auto [ranks, leaders] = sw::evaluate(lazy_ranks, best);
  for (const auto [page, rank] : leaders) std::cout << "page " << page << " has rank " << rank << '\n';

  const std::vector<double> expected = plain_page_ranks(links, pages);
  example::expect(ranks.size() == expected.size(), "the number of ranks");
  for (std::size_t page = 0; page < expected.size(); ++page)
    example::expect_close(ranks[page], expected[page], "a rank");
  example::expect_close(std::get<1>(leaders[0]), std::ranges::max(expected), "the highest rank");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 100'000, rank); }
