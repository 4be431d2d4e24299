#include "runtime/io/corpus/corpus_reader.h"

#include <algorithm>
#include <cstring>
#include <future>
#include <iterator>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "runtime/io/corpus/corpus_shards.h"
#include "runtime/io/corpus/json_record.h"
#include "runtime/io/files/spill_buffer.h"
#include "runtime/system/file_error.h"
#include "runtime/system/unicode.h"

namespace spotweld::io {
namespace {

constexpr std::size_t kBytesPerTask = std::size_t{1} << 18;

/// A shard is refused if this many records at its start, or all that it has, lack the same thing.
constexpr std::int64_t kRecordsOnTrial = 1000;

/// A line of JSON that lacks its text or its id.
struct OddRecord {
  std::size_t record = 0;
  bool has_text = false;
  std::string fault;
};

/// What one task makes of its records.
struct ParsedRun {
  TextRun texts;
  TextRun ids;
  std::vector<OddRecord> odd;
  std::vector<DocumentPlace> misencoded;
};

void add(TextRun& run, std::string_view text) {
  run.bytes += text;
  run.offsets.push_back(std::ssize(run.bytes));
}

std::size_t start_of(const RawBatch& batch, std::size_t record) {
  return record == 0 ? 0 : batch.records[record - 1].end;
}

std::vector<ParsedRun> parse(const RawBatch& batch, const CorpusFiles& listing,
                             const CorpusReading& reading) {
  std::vector<std::size_t> firsts = {0};
  for (std::size_t next = 1; next <= batch.records.size(); ++next) {
    if (next == batch.records.size() ||
        start_of(batch, next) - start_of(batch, firsts.back()) >= kBytesPerTask)
      firsts.push_back(next);
  }
  const std::size_t tasks = firsts.size() - 1;
  std::vector<ParsedRun> runs(tasks);
  reading.run(tasks, [&](std::size_t task) {
    ParsedRun& run = runs[task];
    JsonRecordParser parser(reading.fields);
    run.texts.bytes.reserve(start_of(batch, firsts[task + 1]) - start_of(batch, firsts[task]));
    for (std::size_t i = firsts[task]; i < firsts[task + 1]; ++i) {
      const RawRecord& raw = batch.records[i];
      const std::string_view bytes =
          std::string_view(batch.bytes).substr(0, raw.end).substr(start_of(batch, i));
      auto record = raw.line == 0 ? JsonRecordParser::Record{bytes} : parser.parse(bytes);
      if (record.is_malformed) fail_at_line(input_name(listing.files[raw.file].path), raw.line, record.fault);
      if (!record.fault.empty()) run.odd.push_back({i, record.has_text, std::move(record.fault)});
      if (const auto at = raw.line == 0 ? find_invalid_utf8(bytes) : std::nullopt)
        run.misencoded.push_back(
            {listing.files[raw.file].path, 1 + std::ranges::count(bytes.substr(0, *at), '\n')});
      add(run.texts, record.text);
      if (record.id) run.ids.bytes += ':';
      add(run.ids, record.id.value_or(""));
    }
  });
  return runs;
}

/// Counts the records that have no text, and refuses a shard in which a field is not merely missed by a few.
class OddRecordTally {
 public:
  explicit OddRecordTally(const CorpusFiles& listing) : listing_(listing) {}

  void add(const RawBatch& batch, const std::vector<ParsedRun>& runs) {
    std::size_t next = 0;
    for (const ParsedRun& run : runs) {
      for (const OddRecord& odd : run.odd) {
        for (; next < odd.record; ++next) add(batch.records[next], nullptr);
        add(batch.records[next++], &odd);
      }
    }
    for (; next < batch.records.size(); ++next) add(batch.records[next], nullptr);
  }

  [[nodiscard]] std::vector<SkippedPath> finish() && {
    end_trial();
    return std::move(without_text_);
  }

 private:
  void add(const RawRecord& raw, const OddRecord* odd) {
    if (raw.file != file_) {
      end_trial();
      file_ = raw.file;
      records_ = 0;
      if (odd != nullptr) first_fault_ = {raw.line, odd->fault};
    }
    if (odd == nullptr) first_fault_.reset();
    if (++records_ == kRecordsOnTrial) end_trial();
    if (odd == nullptr || odd->has_text) return;
    const std::filesystem::path& path = listing_.files[raw.file].path;
    if (without_text_.empty() || without_text_.back().path != path)
      without_text_.push_back({path, SkipReason::no_text, raw.line});
    ++without_text_.back().lines;
  }

  void end_trial() const {
    if (first_fault_)
      fail_at_line(
          input_name(listing_.files[file_].path), first_fault_->first,
          first_fault_->second + "\n  hint: name another field, or leave this file out if it is no shard");
  }

  const CorpusFiles& listing_;
  std::size_t file_ = SIZE_MAX;
  std::int64_t records_ = 0;
  /// The line and the fault of the file's first record, while all its records have one.
  std::optional<std::pair<std::int64_t, std::string>> first_fault_;
  std::vector<SkippedPath> without_text_;
};

/// The parts of a `CorpusIndex` that grow with the documents.
struct DocumentStore {
  explicit DocumentStore(const CorpusReading& reading)
      : entries(reading.most_held, *reading.memory),
        ids(reading.most_held, *reading.memory),
        texts(reading.most_texts, *reading.memory) {}

  void add(const RawBatch& batch, const std::vector<ParsedRun>& runs, const std::vector<TextRun>& their_texts,
           const CorpusFiles& listing, const CorpusReading& reading) {
    std::vector<CorpusIndex::Entry> added;
    for (std::size_t task = 0; task < runs.size(); ++task) {
      const ParsedRun& run = runs[task];
      const auto& [bytes, offsets] = their_texts[task];
      for (std::size_t i = 1; i < offsets.size(); ++i) {
        const RawRecord& raw = batch.records[added.size()];
        const auto text = std::span(bytes).first(offsets[i]).subspan(offsets[i - 1]);
        has_room = has_room && texts.size() + text.size() <= reading.most_texts;
        const std::size_t line_size = raw.end - start_of(batch, added.size());
        CorpusIndex::Entry& entry = added.emplace_back(
            CorpusIndex::Entry{raw.line, static_cast<std::int64_t>(ids.size()) + run.ids.offsets[i]});
        const bool is_worth_holding =
            raw.is_compressed || std::cmp_less_equal(listing.total_size, reading.most_texts);
        entry.is_held =
            reading.holds_texts && (listing.files[raw.file].is_stream || (is_worth_holding && has_room));
        entry.start = entry.is_held ? static_cast<std::int64_t>(texts.size()) : raw.offset.value_or(0);
        entry.size = static_cast<std::int64_t>(entry.is_held ? text.size() : raw.offset ? line_size : 0);
        if (entry.is_held) texts.append(std::as_bytes(text));
      }
      ids.append(std::as_bytes(std::span(run.ids.bytes)));
    }
    entries.append(std::as_bytes(std::span(added)));
  }

  SpillBuffer entries;
  SpillBuffer ids;
  SpillBuffer texts;
  bool has_room = true;
};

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

// A stray archive among documents is only copied. If archives are most of the input, they are the corpus.
void refuse_if_mostly_archives(const CorpusIndex& index) {
  const CorpusFile* first = nullptr;
  std::int64_t excess = 0;
  for (std::size_t number = 0; number < index.facts.size(); ++number) {
    const CorpusFile& file = index.listing.files[number];
    if (index.facts[number].digest) {
      excess -= file.size;
    } else if (is_archive(file)) {
      excess += file.size;
      first = first == nullptr ? &file : first;
    }
  }
  if (first == nullptr || excess <= 0) return;
  fail(first->path,
       "most of the input lies in archives like this one, which cannot be read\n  hint: unpack them first",
       ErrorCode::unsupported);
}

void note_unread_files(CorpusIndex& index) {
  const std::vector<CorpusFile>& files = index.listing.files;
  std::size_t count = 0;
  for (std::size_t file = 0; file < files.size(); ++file) {
    if (index.facts[file].digest) continue;
    index.listing.skipped.push_back(
        {files[file].path, index.facts[file].is_binary ? SkipReason::not_text : SkipReason::beside_shards});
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

std::size_t CorpusIndex::file_of(std::int64_t document) const {
  return std::ranges::upper_bound(facts, document, {}, &FileFacts::first_document) - facts.begin() - 1;
}

DocumentPlace CorpusIndex::place(std::int64_t document) const {
  DocumentPlace found{listing.files[file_of(document)].path};
  const Entry own = entry(document);
  if (own.line == 0) return found;
  found.line = own.line;
  const std::string_view id =
      ids.bytes.substr(0, own.id_end).substr(document == 0 ? 0 : entry(document - 1).id_end);
  if (!id.empty()) found.id = id.substr(1);
  return found;
}

CorpusIndex read_documents(CorpusFiles listing, const CorpusReading& reading,
                           const std::function<void(const SharedTexts&, const BatchFacts&)>& consume) {
  CorpusScanner scanner(listing, reading.fields.text);
  DocumentStore store(reading);
  OddRecordTally tally(listing);
  std::vector<DocumentPlace> misencoded;
  const auto scan = [&](RawBatch spent) {
    return scanner.next(reading.batch_bytes, reading.batch_documents, std::move(spent));
  };
  // Where no thread can be had, the two policies together defer.
  const std::launch policy =
      reading.reads_ahead ? std::launch::async | std::launch::deferred : std::launch::deferred;
  RawBatch spent;
  for (RawBatch batch = scan({}); !batch.records.empty();) {
    std::future<RawBatch> next = std::async(policy, scan, std::move(spent));
    std::vector<ParsedRun> runs = parse(batch, listing, reading);
    if (batch.bytes.size() > 2 * reading.batch_bytes) std::string().swap(batch.bytes);
    tally.add(batch, runs);
    const auto texts = std::make_shared<std::vector<TextRun>>();
    for (ParsedRun& run : runs) {
      std::ranges::move(run.misencoded, std::back_inserter(misencoded));
      texts->push_back(std::move(run.texts));
    }
    // Holding the texts waits for new pages of memory.
    std::future<void> stored = std::async(policy, [&] { store.add(batch, runs, *texts, listing, reading); });
    consume(texts, facts_of(batch, listing));
    stored.get();
    spent = std::exchange(batch, next.get());
  }
  std::ranges::move(std::move(tally).finish(), std::back_inserter(listing.skipped));
  CorpusIndex index{std::move(listing),
                    std::move(scanner).facts(),
                    std::move(store.entries).finish(),
                    std::move(store.ids).finish(),
                    std::move(store.texts).finish(),
                    std::move(misencoded)};
  note_unread_files(index);
  refuse_if_mostly_archives(index);
  return index;
}

}  // namespace spotweld::io
