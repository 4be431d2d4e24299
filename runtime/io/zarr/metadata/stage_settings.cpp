#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "runtime/io/zarr/metadata/documents.h"
#include "runtime/io/zarr/store/fault.h"

namespace spotweld::io::zarr {
namespace {

// In the order of `Stage::Kind`, and of Blosc's numbers.
constexpr std::array<std::string_view, Stage::kKinds> kStageNames = {"zstd",   "gzip", "zlib",    "blosc",
                                                                     "crc32c", "lz4",  "shuffle", "delta"};
constexpr std::array<std::string_view, 3> kShuffleNames = {"noshuffle", "shuffle", "bitshuffle"};

// Decoding needs no setting of a compressor, so one that makes no sense is taken for the usual one.
int compressor_setting(const Json& settings, const char* name, int usual) try {
  return integer_member(settings, name, usual);
} catch (const Fault&) {
  return usual;
}

int parse_shuffle(const Json& settings, int type_size) {
  const Json& shuffle = member(settings, "shuffle");
  for (int number = 0; number < std::ssize(kShuffleNames); ++number) {
    if (shuffle == number || shuffle == Json(kShuffleNames[number])) return number;
  }
  return type_size == 1 ? 2 : 1;
}

void parse_blosc(const Json& settings, std::int64_t item_size, Stage& stage) {
  stage.level = compressor_setting(settings, "clevel", 1);
  stage.blosc_compressor = text_member(settings, "cname", stage.blosc_compressor);
  stage.type_size = std::max(1, compressor_setting(settings, "typesize", item_size));
  stage.block_size = std::max(0, compressor_setting(settings, "blocksize", 0));
  stage.shuffle = parse_shuffle(settings, stage.type_size);
}

// numcodecs also takes NumPy's long names, such as "int32".
Field parse_delta_type(const std::string& name) {
  for (const std::string_view kind : {"int", "uint", "float"}) {
    for (const int bytes : {1, 2, 4, 8}) {
      if (name == fmt::format("{}{}", kind, 8 * bytes))
        return parse_v2_field(fmt::format("{}{}", kind[0], bytes));
    }
  }
  return parse_v2_field(name);
}

void parse_delta(const Json& settings, Metadata& metadata, Stage& stage) {
  const std::string totals = text_member(settings, "dtype");
  const std::string steps = text_member(settings, "astype", totals);
  stage.totals = parse_delta_type(totals);
  stage.steps = parse_delta_type(steps);
  const auto is_number = [](const Field& field) {
    return field.form == Field::Form::number && field.kind != ScalarKind::boolean &&
           !field.type.is(LogicalKind::f16);
  };
  if (!is_number(stage.totals) || !is_number(stage.steps) || stage.steps.width > stage.totals.width ||
      (is_float(stage.steps.kind) && !is_float(stage.totals.kind))) {
    throw Fault(
        fmt::format("the filter 'delta' from {} to {} is not supported", excerpt(totals), excerpt(steps)),
        ErrorCode::unsupported);
  }
  if (is_float(stage.totals.kind) || stage.steps.width < stage.totals.width) metadata.lossy_filter = "delta";
}

}  // namespace

void add_stage(const char* what, const std::string& given, const Json& settings, Metadata& metadata,
               Stages& stages) {
  using enum Stage::Kind;
  const std::string name = given.starts_with("numcodecs.") ? given.substr(given.find('.') + 1) : given;
  // It only clears bits, so nothing is to be undone.
  if (name == "bitround") {
    metadata.lossy_filter = name;
    return;
  }
  const auto* found = std::ranges::find(kStageNames, name);
  if (found == kStageNames.end()) refuse(what, given);
  Stage stage{static_cast<Stage::Kind>(found - kStageNames.begin())};
  stage.level = compressor_setting(settings, stage.kind == lz4 ? "acceleration" : "level", 1);
  if (stage.kind == blosc) parse_blosc(settings, metadata.item_size(), stage);
  if (stage.kind == shuffle) stage.type_size = std::max(1, integer_member(settings, "elementsize", 4));
  if (stage.kind == delta) parse_delta(settings, metadata, stage);
  if (stage.kind == crc32c && text_member(settings, "location", "end") != "end")
    refuse("place of the checksum", text_member(settings, "location"));
  stages.push_back(std::move(stage));
}

std::string name_of(Stage::Kind kind) { return std::string(kStageNames[static_cast<std::size_t>(kind)]); }

Json settings_of(int format, const Stage& stage) {
  if (stage.kind != Stage::Kind::blosc) {
    Json settings = {{"level", stage.level}};
    // Older readers of version 2 refuse the member.
    if (stage.kind == Stage::Kind::zstd && format == 3) settings["checksum"] = true;
    return settings;
  }
  Json settings = {{"cname", stage.blosc_compressor},
                   {"clevel", stage.level},
                   {"shuffle", stage.shuffle},
                   {"blocksize", stage.block_size}};
  if (format == 3)
    settings.update({{"shuffle", kShuffleNames[stage.shuffle]}, {"typesize", stage.type_size}});
  return settings;
}

}  // namespace spotweld::io::zarr
