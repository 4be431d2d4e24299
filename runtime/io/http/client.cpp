#include "runtime/io/http/client.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <random>
#include <string_view>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "runtime/io/http/remote_options.h"
#include "runtime/system/file_error.h"
#include "runtime/system/task_watch.h"

namespace spotweld::io::http {
namespace {

constexpr long kOk = 200;
constexpr long kPartial = 206;
constexpr long kNotFound = 404;
constexpr long kBeyondEnd = 416;

// The text of the next `<tag>` in `xml`, which then starts after it.
std::optional<std::string_view> take_element(std::string_view& xml, std::string_view tag) {
  const std::size_t start = xml.find(fmt::format("<{}>", tag));
  const std::size_t end = xml.find(fmt::format("</{}>", tag), start);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view text = xml.substr(0, end).substr(start + tag.size() + 2);
  xml.remove_prefix(end);
  return text;
}

std::string_view element_in(std::string_view xml, std::string_view tag) {
  return take_element(xml, tag).value_or("");
}

// Takes `before` and a number off the front of `text`.
std::optional<std::int64_t> take_number(std::string_view& text, std::string_view before) {
  if (!text.starts_with(before)) return std::nullopt;
  std::int64_t number = 0;
  const auto [end, fault] = std::from_chars(text.data() + before.size(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return fault == std::errc() && number >= 0 ? std::optional(number) : std::nullopt;
}

// The scheme, the host and the port.
std::string origin_of(std::string_view url) {
  return lower_case(url.substr(0, url.find_first_of("/?#", url.find("://") + 3)));
}

// Once a redirect has led to another origin, no credential goes with the request, even if it leads back.
Reply follow_redirects(Request request, const std::optional<ByteRange>& range) {
  constexpr int kMostRedirects = 10;
  for (int count = 0; count <= kMostRedirects; ++count) {
    if (range) {
      request.headers.push_back(
          range->first ? fmt::format("Range: bytes={}-{}", *range->first, *range->first + range->size - 1)
                       : fmt::format("Range: bytes=-{}", range->size));
    }
    Reply reply = transfer(request);
    if (reply.redirect.empty()) return reply;
    if (range) request.headers.pop_back();
    const std::string from = origin_of(request.url);
    const std::string to = origin_of(reply.redirect);
    if (!to.starts_with("https://") && !(to.starts_with("http://") && from.starts_with("http://")))
      return {.failure = "the server redirects to a URL that is not https"};
    if (to != from) request = {.ca_bundle = request.ca_bundle, .timeout = request.timeout};
    request.url = std::move(reply.redirect);
  }
  return {.failure = fmt::format("the server redirects more than {} times", kMostRedirects)};
}

// Where the bytes of a reply with the status 206 start and the size of the file, if they are what was asked
// for.
std::optional<std::pair<std::int64_t, std::int64_t>> placement_of(const Reply& reply,
                                                                  const std::optional<ByteRange>& range) {
  const std::string header = reply.header("content-range");
  std::string_view text = header;
  const auto first = take_number(text, "bytes ");
  const auto last = take_number(text, "-");
  const auto size = take_number(text, "/");
  if (!range || !first || !last || !size || *last < *first || *last >= *size) return std::nullopt;
  if (*last - *first + 1 != std::ssize(reply.body)) return std::nullopt;
  if (*first != range->first.value_or(std::max<std::int64_t>(*size - range->size, 0))) return std::nullopt;
  return std::pair(*first, *size);
}

bool is_worth_retrying(const Reply& reply) {
  for (const long passing : {408, 429, 500, 502, 503, 504}) {
    if (reply.status == passing) return true;
  }
  return reply.may_pass;
}

// The pause doubles, and is partly random so that requests that failed together do not return together.
void back_off(int failures, const Reply& reply) {
  constexpr double kFirstSeconds = 0.1;
  constexpr double kMostSeconds = 20;
  std::random_device random;
  const std::string header = reply.header("retry-after");
  std::string_view asked = header;
  const double usual = std::ldexp(kFirstSeconds, std::min(failures - 1, 10)) *
                       std::uniform_real_distribution(0.5, 1.0)(random);
  const double seconds = std::min(std::max<double>(usual, take_number(asked, "").value_or(0)), kMostSeconds);
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (std::chrono::steady_clock::now() < end) {
    ir::poll(runtime::task_watch());
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace

Client::Client(const Url& root) : options_(options_for(root)) {}

Request Client::request_for(const Url& url, const std::string& query) const {
  Request request{.ca_bundle = options_.ca_bundle, .timeout = options_.timeout};
  for (const auto& [name, value] : options_.headers)
    request.headers.push_back(fmt::format("{}: {}", name, value));
  if (!url.is_s3()) {
    request.url =
        fmt::format("{}://{}{}", url.scheme, url.host, percent_encoded(url.path, "/%!$&'()*+,;=:@"));
    if (!options_.query.empty()) request.url += (options_.query.starts_with('?') ? "" : "?") + options_.query;
    return request;
  }

  // Amazon's certificates do not cover a bucket with a dot in its name as a host.
  const std::string amazon =
      fmt::format("s3.{}{}amazonaws.com", options_.region, options_.region.empty() ? "" : ".");
  const std::string path = percent_encoded(url.path, "/");
  if (!options_.endpoint.empty()) {
    request.url = fmt::format("{}/{}{}", Url::parse(options_.endpoint).text(), url.host, path);
  } else if (url.host.find('.') != std::string::npos) {
    request.url = fmt::format("https://{}/{}{}", amazon, url.host, path);
  } else {
    request.url = fmt::format("https://{}.{}{}", url.host, amazon, path.empty() ? "/" : path);
  }
  request.url += query;
  if (options_.anonymous || options_.access_key_id.empty()) return request;

  request.signing_region = options_.region.empty() ? "us-east-1" : options_.region;
  request.access_key_id = options_.access_key_id;
  request.secret_access_key = options_.secret_access_key;
  // That of an empty body. S3 requires it, and libcurl adds it only from version 8 on.
  request.headers.emplace_back(
      "x-amz-content-sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  if (!options_.session_token.empty())
    request.headers.push_back("x-amz-security-token: " + options_.session_token);
  return request;
}

// A server's own words may repeat a credential, so only S3's known codes and a region's name are passed on.
std::string Client::describe(const Url& url, const Reply& reply) const {
  if (!reply.failure.empty()) return reply.failure;
  std::string text = fmt::format("the server answers with HTTP status {}", reply.status);
  for (const std::string_view code :
       {"AccessDenied", "AuthorizationHeaderMalformed", "ExpiredToken", "InvalidAccessKeyId",
        "InvalidObjectState", "InvalidToken", "NoSuchBucket", "PermanentRedirect", "RequestTimeTooSkewed",
        "SignatureDoesNotMatch", "SlowDown"}) {
    if (url.is_s3() && element_in(reply.body, "Code") == code) text += fmt::format(", {}", code);
  }
  const std::string region = reply.header("x-amz-bucket-region");
  const bool is_region =
      !region.empty() && region.size() < 20 &&
      region.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
  if (url.is_s3() && is_region && region != options_.region && (reply.status == 301 || reply.status == 400))
    return fmt::format("{}\n  hint: the bucket's region is {}; set AWS_REGION", text, region);
  if (reply.status != 401 && reply.status != 403) return text;
  return text + (url.is_s3() ? "\n  hint: keys come from set_remote_options or AWS_ACCESS_KEY_ID; S3 also "
                               "answers so for an absent file, to those who may not list the bucket"
                             : "\n  hint: give headers or a query to set_remote_options");
}

Reply Client::send(const Url& url, const Request& request, const std::optional<ByteRange>& range) const {
  for (int tries = 1;; ++tries) {
    Reply reply = naming_memory_failure(url.text(), [&] { return follow_redirects(request, range); });
    if (reply.status == kPartial && !placement_of(reply, range))
      reply = {.failure = "the reply does not have the range of bytes that was asked for", .may_pass = true};
    const bool is_absent = reply.status == kNotFound && element_in(reply.body, "Code") != "NoSuchBucket";
    if (reply.status == kOk || reply.status == kPartial || is_absent || (range && reply.status == kBeyondEnd))
      return reply;
    if (!is_worth_retrying(reply) || tries > options_.retries) {
      fail(url.text(),
           fmt::format("cannot read{}: {}", tries > 1 ? fmt::format(" in {} tries", tries) : "",
                       describe(url, reply)),
           ErrorCode::io);
    }
    back_off(tries, reply);
  }
}

std::optional<Download> Client::get(const Url& url, const std::optional<ByteRange>& range) const {
  Reply reply = send(url, request_for(url, ""), range);
  if (reply.status == kNotFound) return std::nullopt;
  // Some servers say so of any range that is longer than the file.
  if (reply.status == kBeyondEnd) return get(url);
  const auto [first, size] = reply.status == kPartial ? *placement_of(reply, range)
                                                      : std::pair(std::int64_t{0}, std::ssize(reply.body));
  const std::string tag = reply.header("etag");
  return Download{std::move(reply.body), first, size, tag.empty() ? reply.header("last-modified") : tag};
}

// The parameters are in the order of their names, which older versions of libcurl need to sign them rightly.
std::vector<std::string> Client::folders_in(const Url& folder) const {
  const std::string prefix = folder.path.empty() ? "" : folder.path.substr(1) + '/';
  std::vector<std::string> names;
  for (std::string token;;) {
    const std::string query = fmt::format(
        "?{}delimiter=%2F&encoding-type=url&list-type=2&prefix={}",
        token.empty() ? "" : "continuation-token=" + percent_encoded(token) + '&', percent_encoded(prefix));
    const Reply reply = send(folder, request_for({folder.scheme, folder.host, ""}, query), {});
    const std::string_view is_truncated = element_in(reply.body, "IsTruncated");
    const std::string_view next = element_in(reply.body, "NextContinuationToken");
    if (reply.status != kOk || reply.body.find("</ListBucketResult>") == std::string::npos ||
        (is_truncated == "true" && (next.empty() || next == token)))
      fail(folder.text(), "cannot list: the reply is not an S3 listing", ErrorCode::io);
    const bool is_encoded = element_in(reply.body, "EncodingType") == "url";
    for (std::string_view xml = reply.body; const auto entry = take_element(xml, "CommonPrefixes");) {
      std::string key(element_in(*entry, "Prefix"));
      if (is_encoded) std::ranges::replace(key, '+', ' ');
      if (is_encoded) key = percent_decoded(key);
      if (key.size() > prefix.size() + 1)
        names.push_back(key.substr(prefix.size(), key.size() - prefix.size() - 1));
    }
    if (is_truncated != "true") return names;
    token = next;
  }
}

}  // namespace spotweld::io::http
