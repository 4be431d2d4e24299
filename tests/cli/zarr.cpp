// Lets test_zarr.py use chunked arrays. It answers each line of JSON with one: the result, or {"error": ...}.
// Numbers pass in .npy files.

#include <cstdint>
#include <exception>
#include <iostream>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include <spotweld/spotweld.h>

namespace sw = spotweld;
using Json = nlohmann::json;
using Extents = std::vector<std::int64_t>;

namespace {

const std::map<std::string, sw::ZarrCompressor> kCompressors = {{"none", sw::ZarrCompressor::none},
                                                                {"zstd", sw::ZarrCompressor::zstd},
                                                                {"gzip", sw::ZarrCompressor::gzip},
                                                                {"zlib", sw::ZarrCompressor::zlib},
                                                                {"blosc", sw::ZarrCompressor::blosc}};

sw::Selection selection_of(const Json& request) {
  const auto bound = [](const Json& end) {
    return end.is_null() ? std::nullopt : std::optional(end.get<std::int64_t>());
  };
  sw::Selection selection;
  for (const Json& axis : request.value("selection", Json::array())) {
    if (axis.is_array()) {
      selection.emplace_back(sw::Slice{bound(axis[0]), bound(axis[1]), bound(axis[2]).value_or(1)});
    } else {
      selection.emplace_back(axis.get<std::int64_t>());
    }
  }
  return selection;
}

sw::AnyLazy load(const Json& file) { return sw::load_npy(file.get<std::string>()); }

// Strings are given back, and numbers saved.
Json deliver(const sw::AnyLazy& array, const std::string& file) {
  const sw::Value values = sw::evaluate(array);
  if (values.type().element().is_string()) {
    const auto texts = values.as<sw::Vec<std::string>>();
    return std::vector<std::string>(texts.begin(), texts.end());
  }
  sw::save_npy(file, sw::AnyLazy(values));
  return file;
}

void create(const std::string& path, const Json& request) {
  const sw::Value fill = sw::evaluate(load(request.at("fill")))[0];
  sw::create_zarr(path, {.shape = request.at("shape").get<Extents>(),
                         .chunks = request.at("chunks").get<Extents>(),
                         .kind = fill.type(),
                         .fill_value = fill,
                         .format = request.at("format").get<int>(),
                         .compressor = kCompressors.at(request.at("compressor")),
                         .shards = request.at("shards").get<Extents>(),
                         .order = request.at("order") == "F" ? sw::ZarrOrder::fortran : sw::ZarrOrder::c,
                         .attributes = request.at("attributes").dump()});
}

Json answer_for_array(const std::string& action, sw::ZarrArray array, const Json& request) {
  if (request.contains("field")) array = array.field(request["field"]);
  const sw::Selection selection = selection_of(request);
  if (action == "write") array.write(selection, load(request.at("values")));
  if (action == "append") array.append(load(request.at("values")), request.at("axis"));
  if (action == "resize") array.resize(request.at("shape").get<Extents>());
  if (action != "read") return nullptr;
  return {{"values", deliver(array.read(selection), "read.npy")},
          {"shape", array.shape(selection)},
          {"attributes", array.attributes()}};
}

Json answer_for_group(const std::string& action, const sw::ZarrGroup& group, const Json& request) {
  if (action == "describe") return {{"members", group.members()}, {"attributes", group.attributes()}};
  if (action == "add_members") {
    group.create_group("inner", {.attributes = R"({"made": true})", .overwrite = true});
    group.create_array("inner/ones", {.shape = {3}, .chunks = {2}}).write({}, 1);
    return nullptr;
  }
  sw::write_csr(request.at("to").get<std::string>(), sw::open_csr(group.group("X")),
                {.chunk_length = request.at("chunk_length"), .overwrite = true});
  return {{"obs", deliver(sw::obs_names(group), "")}, {"var", deliver(sw::var_names(group), "")}};
}

Json answer(const Json& request) {
  const std::string action = request.at("action");
  if (request.contains("group")) {
    return answer_for_group(
        action, sw::open_zarr_group(request["group"].get<std::string>(), sw::ZarrMode::read_write), request);
  }
  const std::string path = request.at("array");
  if (action == "create") create(path, request);
  return answer_for_array(action, sw::open_zarr(path, sw::ZarrMode::read_write), request);
}

}  // namespace

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    try {
      std::cout << answer(Json::parse(line)) << '\n';
    } catch (const std::exception& error) {
      std::cout << Json{{"error", error.what()}} << '\n';
    }
  }
}
