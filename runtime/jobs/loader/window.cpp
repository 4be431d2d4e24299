#include "runtime/jobs/loader/window.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <span>
#include <utility>

namespace spotweld::jobs::loader {

Window load_window(WindowOrder order, const std::vector<MatrixRows>& matrices, const Atlas& atlas) {
  Window window{std::move(order)};
  const std::vector<std::int64_t>& cells = window.order.cells;
  window.rows.resize(cells.size());

  std::map<std::size_t, std::vector<WantedRow>> wanted;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::size_t number = std::ranges::upper_bound(atlas.starts, cells[i]) - atlas.starts.begin() - 1;
    const auto [begin, end] = matrices[number].entries_of(cells[i] - atlas.starts[number]);
    if (const std::optional<Row> row = matrices[number].in_place(begin, end)) {
      window.rows[i] = *row;
    } else {
      wanted[number].push_back({begin, end, cells[i], &window.rows[i]});
    }
  }

  struct Run {
    const MatrixRows* matrix;
    std::span<const WantedRow> rows;
  };
  std::vector<Run> runs;
  std::size_t ahead = 0;
  for (auto& [number, rows] : wanted) {
    std::ranges::sort(rows, {}, &WantedRow::begin);
    for (std::span<const WantedRow> left = rows; !left.empty(); left = left.subspan(runs.back().rows.size()))
      runs.push_back({&matrices[number], left.first(matrices[number].run_length(left))});
    ahead = std::max<std::size_t>(ahead, matrices[number].runs_ahead());
  }

  // Tasks take the runs in order, so that a server is asked for what comes next.
  const auto expect = [&](std::size_t run) {
    if (ahead > 0 && run < runs.size()) runs[run].matrix->expect(runs[run].rows);
  };
  for (std::size_t run = 0; run < ahead; ++run) expect(run);
  window.owners.resize(runs.size());
  std::atomic<std::size_t> next = 0;
  atlas.engine->tasks()(runs.size(), [&](std::size_t /*task*/) {
    const std::size_t run = next++;
    expect(run + ahead);
    window.owners[run] = runs[run].matrix->read(runs[run].rows, atlas.engine->memory());
  });
  return window;
}

}  // namespace spotweld::jobs::loader
