#include "tests/differential/crashes.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <string>
#include <system_error>

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

namespace spotweld::testing {
namespace {

// The last two end a run that hangs.
constexpr std::array kSignals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGINT, SIGTERM};

std::array<struct sigaction, kSignals.size()> earlier_actions;
std::string last_words;

void send(int file, const std::string& text) {
  for (std::size_t sent = 0; sent < text.size();) {
    const ssize_t count = write(file, text.data() + sent, text.size() - sent);
    if (count <= 0) return;
    sent += count;
  }
}

std::string receive(int file) {
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(file, buffer.data(), buffer.size())) > 0;)
    text.append(buffer.data(), count);
  return text;
}

void restore_actions() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &earlier_actions[i], nullptr);
}

void report_seed(int signal) {
  send(STDERR_FILENO, last_words);
  restore_actions();
  std::raise(signal);
}

int or_throw(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot start a child process");
  return result;
}

}  // namespace

SeedWatch::SeedWatch(std::uint64_t seed) {
  last_words = fmt::format("\na signal ended the run at seed {}\n", seed);
  struct sigaction action{};
  action.sa_handler = report_seed;
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &action, &earlier_actions[i]);
}

SeedWatch::~SeedWatch() { restore_actions(); }

Verdict judge_apart(const std::function<Verdict()>& judge) {
  std::array<int, 2> ends{};
  or_throw(pipe(ends.data()));
  const pid_t child = or_throw(fork());
  if (child == 0) {
    last_words.clear();
    const auto [program_fails, objection] = judge();
    send(ends[1],
         (program_fails ? "1" : "0") + (objection ? objection->rule + '\n' + objection->evidence : ""));
    _exit(0);
  }
  close(ends[1]);
  const std::string report = receive(ends[0]);
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (status != 0) return {false, Objection{"nothing crashes", fmt::format("the wait status is {}", status)}};
  Verdict verdict{report.at(0) == '1', std::nullopt};
  if (const std::size_t end = report.find('\n'); end != std::string::npos)
    verdict.objection = {report.substr(1, end - 1), report.substr(end + 1)};
  return verdict;
}

}  // namespace spotweld::testing
