#include <algorithm>
#include <cctype>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <spotweld/dedup.h>

#include "bindings/cli/json/json_string.h"
#include "bindings/cli/options/commands.h"
#include "bindings/cli/terminal/console.h"
#include "bindings/cli/terminal/interruption.h"
#include "bindings/cli/terminal/phase_timer.h"
#include "bindings/cli/terminal/progress_bar.h"

namespace spotweld::cli {
namespace {

/// Prints a long result in blocks.
class Printer {
 public:
  void add(std::string_view text) {
    constexpr std::size_t kBlockSize = 1 << 16;
    held_ += text;
    if (held_.size() >= kBlockSize) flush();
  }

  void flush() {
    print(held_);
    held_.clear();
  }

 private:
  std::string held_;
};

std::string as_json(std::string_view text) {
  std::string json;
  append_json_string(json, text);
  return json;
}

/// As it is, unless that could break a line or upset a terminal.
std::string legible(const std::string& text) {
  const std::string json = as_json(text);
  return json.size() == text.size() + 2 ? text : json;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string_view name_of(SkipReason reason) {
  constexpr std::string_view kNames[] = {"repeated", "dangling_link", "special_file",
                                         "not_text", "beside_shards", "no_text"};
  return kNames[static_cast<std::size_t>(reason)];
}

void notify_of_skipped(const std::vector<SkippedPath>& skipped) {
  const auto notify_of = [&](SkipReason reason, std::string_view noun, std::string_view remark) {
    const auto count = std::ranges::count(skipped, reason, &SkippedPath::reason);
    if (count == 0) return;
    notify(fmt::format("skipped {}{}: {}{}", counted(count, noun), remark,
                       legible(std::ranges::find(skipped, reason, &SkippedPath::reason)->path),
                       count > 1 ? ", ... (--json lists them)" : ""));
  };
  notify_of(SkipReason::repeated, "path", " to what was read already");
  notify_of(SkipReason::dangling_link, "dangling link", "");
  notify_of(SkipReason::special_file, "special file", "");
  notify_of(SkipReason::not_text, "binary file", "");
  notify_of(SkipReason::beside_shards, "other file", " beside the shards");
}

void notify_of_textless(const std::vector<SkippedPath>& skipped) {
  std::int64_t lines = 0;
  for (const SkippedPath& one : skipped) lines += one.lines;
  if (lines == 0) return;
  const SkippedPath& first = *std::ranges::find(skipped, SkipReason::no_text, &SkippedPath::reason);
  notify(fmt::format("kept {} with no text: {}:{}{}", counted(lines, "record"), legible(first.path),
                     first.first_line, lines > 1 ? ", ... (--json counts them for each shard)" : ""));
}

void notify_of_misencoded(const std::vector<DocumentPlace>& places) {
  if (places.empty()) return;
  notify(
      fmt::format("read {} whose text is not UTF-8 as bytes: {}:{}{}\n  hint: letters beyond ASCII match "
                  "only in one encoding; iconv converts them",
                  counted(std::ssize(places), "file"), legible(places[0].path), *places[0].line,
                  places.size() > 1 ? ", ..." : ""));
}

/// Whether a user may have meant a document a line by `path`: JSON or a table, packed or not, or a stream.
bool suggests_lines(const std::filesystem::path& path) {
  std::string name = path.filename();
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (const std::string_view packing : {".gz", ".zst", ".zstd"}) {
    if (name.ends_with(packing)) name.resize(name.size() - packing.size());
  }
  if (name.ends_with(".json") || name.ends_with(".csv") || name.ends_with(".tsv")) return true;
  std::error_code ignored;
  return path == "-" || path == "/dev/stdin" || std::filesystem::is_fifo(path, ignored);
}

void notify_of_unsplit(const Corpus& corpus) {
  std::int64_t count = 0;
  std::string first;
  for (std::int64_t document = 0; document < corpus.size();) {
    const DocumentPlace place = corpus.place(document++);
    if (place.line) {
      const auto rest = std::views::iota(document, corpus.size());
      const auto is_in_file = [&](std::int64_t other) { return corpus.place(other).path == place.path; };
      document += std::ranges::partition_point(rest, is_in_file) - rest.begin();
    } else if (suggests_lines(place.path) && count++ == 0) {
      first = place.path == "-" ? "standard input" : legible(place.path);
    }
  }
  if (count == 0) return;
  notify(fmt::format("read {} as one document{}, not as JSON Lines: {}{}", counted(count, "input"),
                     count > 1 ? " each" : "", first, count > 1 ? ", ..." : ""));
}

void print_text(const DedupResult& result, Printer& printer) {
  const auto describe = [&](std::int64_t document) {
    const auto [path, line, id] = result.corpus.place(document);
    return legible(path) + (line ? fmt::format(":{}", *line) : "") + (id ? "  " + legible(*id) : "");
  };
  std::int64_t groups = 0;
  std::int64_t current = -1;
  for (const auto& [first, document, similarity] : result.duplicates.members) {
    if (first != current) printer.add(fmt::format("{}keep  {}\n", groups++ > 0 ? "\n" : "", describe(first)));
    current = first;
    printer.add(fmt::format("{:.2f}  {}\n", similarity, describe(document)));
  }
  const auto duplicates = std::ssize(result.duplicates.members);
  printer.add(fmt::format("{}{}: {} to keep, and {} in {}\n", groups > 0 ? "\n" : "",
                          counted(result.corpus.size(), "document"), result.corpus.size() - duplicates,
                          counted(duplicates, "near-duplicate"), counted(groups, "group")));
}

void print_json(const DedupResult& result, Printer& printer) {
  const auto describe = [&](std::int64_t document, double similarity) {
    const auto [path, line, id] = result.corpus.place(document);
    return fmt::format(R"({{"document": {}, "path": {}{}{}, "similarity": {}}})", document,
                       as_json(path.native()), line ? fmt::format(R"(, "line": {})", *line) : "",
                       id ? R"(, "id": )" + as_json(*id) : "", similarity);
  };
  printer.add(fmt::format(R"({{"documents": {}, "duplicates": {}, "groups": [)", result.corpus.size(),
                          result.duplicates.members.size()));
  std::int64_t current = -1;
  for (const auto& [first, document, similarity] : result.duplicates.members) {
    if (first != current) printer.add((current < 0 ? "\n[" : "],\n[") + describe(first, 1));
    current = first;
    printer.add(",\n " + describe(document, similarity));
  }
  printer.add(current < 0 ? R"(], "links": [)" : "]\n], \"links\": [");
  const char* separator = "\n";
  for (const auto& [lower, higher, similarity] : result.duplicates.links)
    printer.add(fmt::format("{}[{}, {}, {}]", std::exchange(separator, ",\n"), lower, higher, similarity));
  printer.add(R"(], "skipped": [)");
  separator = "\n";
  for (const auto& [path, reason, first_line, lines] : result.corpus.skipped()) {
    printer.add(
        fmt::format(R"({}{{"path": {}, "reason": "{}"{}}})", std::exchange(separator, ",\n"),
                    as_json(path.native()), name_of(reason),
                    lines > 0 ? fmt::format(R"(, "first_line": {}, "lines": {})", first_line, lines) : ""));
  }
  printer.add("]}\n");
}

DedupResult find_with_progress(const DedupCommand& command, const Context& context, PhaseTimer& timer) {
  std::optional<Interruption> interruption;
  if (command.output) interruption.emplace();
  ProgressBar bar;
  const auto show = [&](const DedupProgress& progress) {
    constexpr Phase kPhases[] = {Phase::read, Phase::run, Phase::run, Phase::write};
    constexpr std::string_view kLabels[] = {"hashing", "hashing", "grouping", "writing"};
    const auto step = static_cast<std::size_t>(progress.step);
    Interruption::check();
    timer.enter(kPhases[step]);
    bar.show(kLabels[step], progress.bytes, progress.total_bytes);
  };
  const ShingleUnit unit = command.of_characters ? ShingleUnit::character : ShingleUnit::word;
  return dedup({command.paths.begin(), command.paths.end()},
               {.fields = {command.field, command.id_field},
                .shingles = {unit, command.shingle_size},
                .samples = command.samples,
                .seed = command.seed,
                .threshold = command.threshold,
                .output = command.output,
                .progress = show},
               context);
}

}  // namespace

void execute(const DedupCommand& command, const Context& context, PhaseTimer& timer) {
  const DedupResult result = find_with_progress(command, context, timer);

  timer.enter(Phase::write);
  Printer printer;
  command.prints_json ? print_json(result, printer) : print_text(result, printer);
  printer.flush();
  notify_of_unsplit(result.corpus);
  notify_of_misencoded(result.corpus.misencoded());
  if (command.prints_json) return;
  notify_of_skipped(result.corpus.skipped());
  notify_of_textless(result.corpus.skipped());
}

}  // namespace spotweld::cli
