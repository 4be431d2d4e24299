#include "runtime/formats/corpus_reader.h"

#include <algorithm>
#include <cstring>
#include <future>
#include <iterator>
#include <ranges>
#include <span>
#include <string_view>
#include <utility>

#include "runtime/formats/failure.h"
#include "runtime/formats/json_record.h"
#include "runtime/formats/spill_buffer.h"
#include "runtime/formats/unicode.h"

namespace spotweld::formats {
namespace {

constexpr std::size_t kBytesPerTask = std::size_t{1} << 18;

struct ParsedBatch {
  std::vector<TextRun> texts;
  std::vector<TextRun> ids;
  std::vector<std::vector<DocumentPlace>> misencoded;
};

void add(TextRun& run, std::string_view text) {
  run.bytes += text;
  run.offsets.push_back(std::ssize(run.bytes));
}

std::size_t start_of(const RawBatch& batch, std::size_t record) {
  return record == 0 ? 0 : batch.records[record - 1].end;
}

ParsedBatch parse(const RawBatch& batch, const CorpusFiles& listing, const CorpusReading& reading) {
  std::vector<std::size_t> firsts = {0};
  for (std::size_t next = 1; next <= batch.records.size(); ++next) {
    if (next == batch.records.size() ||
        start_of(batch, next) - start_of(batch, firsts.back()) >= kBytesPerTask)
      firsts.push_back(next);
  }
  const std::size_t tasks = firsts.size() - 1;
  ParsedBatch parsed{std::vector<TextRun>(tasks), std::vector<TextRun>(tasks),
                     std::vector<std::vector<DocumentPlace>>(tasks)};
  reading.run(tasks, [&](std::size_t task) {
    JsonRecordParser parser(reading.fields);
    parsed.texts[task].bytes.reserve(start_of(batch, firsts[task + 1]) - start_of(batch, firsts[task]));
    for (std::size_t i = firsts[task]; i < firsts[task + 1]; ++i) {
      const RawRecord& raw = batch.records[i];
      const std::string_view bytes =
          std::string_view(batch.bytes).substr(0, raw.end).substr(start_of(batch, i));
      const auto record = raw.line == 0 ? JsonRecordParser::Record{bytes} : parser.parse(bytes);
      if (!record.fault.empty())
        fail_at_line(input_name(listing.files[raw.file].path), raw.line, record.fault);
      if (const auto at = raw.line == 0 ? find_invalid_utf8(bytes) : std::nullopt)
        parsed.misencoded[task].push_back(
            {listing.files[raw.file].path, 1 + std::ranges::count(bytes.substr(0, *at), '\n')});
      add(parsed.texts[task], record.text);
      add(parsed.ids[task], record.id);
    }
  });
  return parsed;
}

void remember(const RawBatch& batch, const std::vector<TextRun>& runs, SpillBuffer& entries,
              SpillBuffer& ids) {
  std::vector<CorpusIndex::Entry> added;
  for (const TextRun& run : runs) {
    for (const std::int64_t end : std::span(run.offsets).subspan(1))
      added.push_back({batch.records[added.size()].line, static_cast<std::int64_t>(ids.size()) + end});
    ids.append(std::as_bytes(std::span(run.bytes)));
  }
  entries.append(std::as_bytes(std::span(added)));
}

BatchFacts facts_of(const RawBatch& batch, const CorpusFiles& listing) {
  const auto size_of = [&](std::size_t record) {
    return batch.records[record].end - start_of(batch, record);
  };
  std::size_t largest = 0;
  for (std::size_t record = 1; record < batch.records.size(); ++record) {
    if (size_of(record) > size_of(largest)) largest = record;
  }
  const RawRecord& raw = batch.records[largest];
  BatchFacts facts{batch.bytes_read, {listing.files[raw.file].path}, size_of(largest)};
  if (raw.line != 0) facts.largest.line = raw.line;
  return facts;
}

void note_binary_files(CorpusIndex& index) {
  const std::vector<CorpusFile>& files = index.listing.files;
  std::size_t count = 0;
  for (std::size_t file = 0; file < files.size(); ++file) {
    if (index.facts[file].digest) continue;
    index.listing.skipped.push_back({files[file].path, SkipReason::not_text});
    ++count;
  }
  if (count == 0 || count < files.size()) return;
  fail(input_name(files.front().path),
       std::string(count == 1 ? "this is not text" : "neither this nor any other input is text") +
           "\n  hint: give text files or JSON Lines, plain, gzip or zstd",
       ErrorCode::unsupported);
}

}  // namespace

CorpusIndex::Entry CorpusIndex::entry(std::int64_t document) const {
  Entry found;
  std::memcpy(&found, entries.bytes.data() + document * sizeof(Entry), sizeof(Entry));
  return found;
}

DocumentPlace CorpusIndex::place(std::int64_t document) const {
  const auto after = std::ranges::upper_bound(facts, document, {}, &FileFacts::first_document);
  DocumentPlace found{listing.files[after - facts.begin() - 1].path};
  const auto [line, id_end] = entry(document);
  if (line == 0) return found;
  found.line = line;
  if (has_ids) found.id = ids.bytes.substr(0, id_end).substr(document == 0 ? 0 : entry(document - 1).id_end);
  return found;
}

CorpusIndex read_documents(CorpusFiles listing, const CorpusReading& reading,
                           const std::function<void(std::vector<TextRun>, const BatchFacts&)>& consume) {
  CorpusScanner scanner(listing, reading.fields.text);
  SpillBuffer entries(reading.most_held);
  SpillBuffer ids(reading.most_held);
  std::vector<DocumentPlace> misencoded;
  const auto scan = [&] { return scanner.next(reading.batch_bytes, reading.batch_documents); };
  for (RawBatch batch = scan(); !batch.records.empty();) {
    // Where no thread can be had, the two policies together defer.
    std::future<RawBatch> next = std::async(
        reading.reads_ahead ? std::launch::async | std::launch::deferred : std::launch::deferred, scan);
    ParsedBatch parsed = parse(batch, listing, reading);
    remember(batch, parsed.ids, entries, ids);
    std::ranges::copy(parsed.misencoded | std::views::join, std::back_inserter(misencoded));
    std::string().swap(batch.bytes);
    consume(std::move(parsed.texts), facts_of(batch, listing));
    batch = next.get();
  }
  CorpusIndex index{std::move(listing),      std::move(scanner).facts(),    std::move(entries).finish(),
                    std::move(ids).finish(), reading.fields.id.has_value(), std::move(misencoded)};
  note_binary_files(index);
  return index;
}

}  // namespace spotweld::formats
