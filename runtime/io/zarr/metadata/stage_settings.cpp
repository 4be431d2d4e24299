#include <algorithm>
#include <array>

#include "runtime/io/zarr/metadata/documents.h"
#include "runtime/io/zarr/store/fault.h"

namespace spotweld::io::zarr {
namespace {

// In the order of `Stage::Kind`, and of Blosc's numbers.
constexpr std::array<std::string_view, 5> kStageNames = {"zstd", "gzip", "zlib", "blosc", "crc32c"};
constexpr std::array<std::string_view, 3> kShuffleNames = {"noshuffle", "shuffle", "bitshuffle"};

int parse_shuffle(const Json& settings, int type_size) {
  const Json& shuffle = member(settings, "shuffle");
  if (shuffle.is_null() || shuffle == -1) return type_size == 1 ? 2 : 1;
  for (int number = 0; number < std::ssize(kShuffleNames); ++number) {
    if (shuffle == number || shuffle == Json(kShuffleNames[number])) return number;
  }
  reject("shuffle", shuffle, "one of Blosc's three");
}

}  // namespace

Stage parse_stage(int format, const std::string& name, const Json& settings, std::int64_t item_size) {
  using enum Stage::Kind;
  const auto* found = std::ranges::find(kStageNames, name);
  Stage stage{static_cast<Stage::Kind>(found - kStageNames.begin())};
  if (found == kStageNames.end() || stage.kind == (format == 2 ? crc32c : zlib))
    refuse(format == 2 ? "compressor" : "codec", name);
  stage.level = integer_member(settings, stage.kind == blosc ? "clevel" : "level", 1);
  if (stage.kind != blosc) return stage;
  stage.blosc_compressor = text_member(settings, "cname", stage.blosc_compressor);
  stage.type_size = std::max(1, integer_member(settings, "typesize", item_size));
  stage.block_size = std::max(0, integer_member(settings, "blocksize", 0));
  stage.shuffle = parse_shuffle(settings, stage.type_size);
  return stage;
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
