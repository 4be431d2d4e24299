#include "bindings/cli/terminal/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include "bindings/cli/terminal/console.h"

namespace spotweld::cli {
namespace {

// Spaces wipe the line on any terminal, even one that knows no escapes.
void draw(const std::string& line) { print_aside(fmt::format("\r{:60}\r", line)); }

}  // namespace

ProgressBar::ProgressBar() : is_shown_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (is_shown_) draw("");
}

void ProgressBar::show(std::string_view label, std::int64_t done, std::int64_t total) {
  constexpr std::chrono::milliseconds kPause(100);
  constexpr int kWidth = 24;
  if (!is_shown_ || (label == label_ && done != total && Clock::now() - drawn_ < kPause)) return;
  label_ = label;
  drawn_ = Clock::now();
  std::string line = fmt::format("{:9}", label);
  if (done > 0 && done <= total)
    line +=
        fmt::format("[{:{}}] {:3}%  ", std::string(kWidth * done / total, '#'), kWidth, 100 * done / total);
  if (done > 0) line += fmt::format("{:.1f} MB", static_cast<double>(done) / 1e6);
  draw(line);
}

}  // namespace spotweld::cli
