#include "runtime/io/http/remote_options.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <string_view>

#include <fmt/core.h>

#include "runtime/system/file_error.h"
#include "runtime/system/fork.h"
#include "runtime/system/settings.h"

namespace spotweld::io::http {
namespace {

struct OptionsByPrefix {
  runtime::Mutex mutex;
  std::map<std::string, RemoteOptions> options;
};

OptionsByPrefix& options_by_prefix() {
  static auto* const kOptions = new OptionsByPrefix();
  return *kOptions;
}

RemoteOptions given_options(Url url) {
  const std::scoped_lock lock(options_by_prefix().mutex);
  const std::map<std::string, RemoteOptions>& all = options_by_prefix().options;
  for (;; url = url.parent()) {
    if (const auto found = all.find(url.text()); found != all.end()) return found->second;
    if (url.path.empty()) return {};
  }
}

void check_options(const std::string& name, const RemoteOptions& options) {
  constexpr int kMostRequests = 1024;
  const auto check_line = [&](std::string_view what, std::string_view text) {
    if (std::ranges::any_of(text, [](unsigned char one) { return one < ' '; }))
      fail(name, fmt::format("{} has a line break or another control character in it", what));
  };
  check_line("the access key's id", options.access_key_id);
  check_line("the session token", options.session_token);
  check_line("the query", options.query);
  for (const auto& [header, value] : options.headers) {
    if (header.empty() || percent_encoded(header) != header)
      fail(name, "a header's name must be letters, digits and hyphens");
    check_line("the header " + header, value);
  }
  if (percent_encoded(options.region) != options.region) fail(name, "the region is not a region's name");
  if (options.access_key_id.empty() != options.secret_access_key.empty())
    fail(name, "an access key needs both its id and its secret");
  if (!options.endpoint.empty() && (!is_url(options.endpoint) || Url::parse(options.endpoint).is_s3()))
    fail(name, "the endpoint must start with http:// or https://");
  if (!(options.timeout > 0)) fail(name, fmt::format("timeout is {}, but must be positive", options.timeout));
  if (options.retries < 0) fail(name, fmt::format("retries is {}, but must be 0 or more", options.retries));
  if (options.requests < 1 || options.requests > kMostRequests)
    fail(name, fmt::format("requests is {}, but must be from 1 to {}", options.requests, kMostRequests));
}

}  // namespace

RemoteOptions options_for(const Url& url) {
  RemoteOptions options = runtime::with_environment(given_options(url), url.is_s3());
  check_options(url.text(), options);
  return options;
}

}  // namespace spotweld::io::http

void spotweld::set_remote_options(const std::string& prefix, const std::optional<RemoteOptions>& options) {
  const std::string name = io::http::Url::parse(prefix).text();
  if (options) io::http::check_options(name, *options);
  auto& [mutex, all] = io::http::options_by_prefix();
  const std::scoped_lock lock(mutex);
  all.erase(name);
  if (options) all.emplace(name, *options);
}
