#include "runtime/io/http/url.h"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "runtime/system/file_error.h"

namespace spotweld::io::http {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

bool is_letter(char one) { return (one >= 'a' && one <= 'z') || (one >= 'A' && one <= 'Z'); }

bool is_made_of(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](char one) {
    return is_letter(one) || (one >= '0' && one <= '9') || punctuation.find(one) != kNone;
  });
}

// What follows the scheme and its slashes.
std::string_view after_scheme(std::string_view url) {
  url.remove_prefix(url.find(":/") + 2);
  return url.starts_with('/') ? url.substr(1) : url;
}

}  // namespace

// One slash is enough, since Python's Path drops the second. fsspec chains schemes, as in "zip::s3://".
bool is_url(std::string_view text) {
  const std::string_view scheme = text.substr(0, text.find(":/"));
  return scheme.size() < text.size() && !scheme.empty() && is_letter(scheme[0]) && is_made_of(scheme, "+-.:");
}

// A password may have a slash in it, as Amazon's keys do.
std::string without_secrets(std::string_view url) {
  std::string_view rest = after_scheme(url);
  const std::string_view scheme = url.substr(0, url.size() - rest.size());
  const std::size_t at = rest.rfind('@');
  const std::size_t query = rest.find_first_of("?#");
  if (at != kNone && query < at) return fmt::format("{}...", scheme);
  rest = rest.substr(0, query);
  return fmt::format("{}{}", scheme, at == kNone ? rest : rest.substr(at + 1));
}

Url Url::parse(std::string_view text) {
  if (!is_url(text)) fail("a URL", "it must start with http://, https:// or s3://");
  const auto refuse = [&](const std::string& cause, ErrorCode code) {
    fail(without_secrets(text), cause, code);
  };
  const std::string_view rest = after_scheme(text);
  const std::string_view host = rest.substr(0, rest.find('/'));
  Url url{lower_case(text.substr(0, text.find(":/"))), std::string(host),
          std::string(rest.substr(host.size()))};
  if (url.scheme != "http" && url.scheme != "https" && !url.is_s3())
    refuse("it is a URL, but only http://, https:// and s3:// can be read", ErrorCode::unsupported);

  const std::size_t colon = host.rfind(':');
  const bool has_odd_port = colon != kNone && !host.ends_with(']') &&
                            (url.is_s3() || host.find_first_not_of("0123456789", colon + 1) != kNone);
  if (host.find('@') != kNone || (has_odd_port && rest.find('@') != kNone) ||
      (!url.is_s3() && rest.find_first_of("?#") != kNone)) {
    refuse(
        "the URL has a user's name, a password or a query, which messages and pickles would show\n"
        "  hint: give keys, headers or the query to set_remote_options",
        ErrorCode::invalid_value);
  }
  if (host.empty() || has_odd_port || !is_made_of(host, url.is_s3() ? "-._" : "-._:[]"))
    refuse(url.is_s3() ? "the URL names no bucket" : "the URL names no host", ErrorCode::invalid_value);
  if (!url.is_s3()) url.host = lower_case(host);
  url.path.erase(url.path.find_last_not_of('/') + 1);
  return url;
}

Url Url::child(std::string_view name) const {
  if (name.empty()) return *this;
  return {scheme, host, path + '/' + (is_s3() ? std::string(name) : percent_encoded(name, "/"))};
}

std::string Url::literal(std::string_view part) const {
  return is_s3() ? std::string(part) : percent_decoded(part);
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char one : text) {
    if (is_made_of({&one, 1}, "-._~") || kept.find(one) != kNone) {
      encoded += one;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(one));
    }
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const char* const digits = text.data() + at + 1;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return decoded;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& one : lower) one = is_letter(one) ? static_cast<char>(one | 0x20) : one;
  return lower;
}

}  // namespace spotweld::io::http
