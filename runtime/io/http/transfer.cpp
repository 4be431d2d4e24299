#include "runtime/io/http/transfer.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <new>
#include <string_view>
#include <utility>

#include <curl/curl.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <spotweld/error.h>

#include "runtime/io/http/url.h"
#include "runtime/system/fork.h"
#include "runtime/system/task_watch.h"

namespace spotweld::io::http {
namespace {

void* open_curl() {
  for (const char* name : {"libcurl.so.4", "libcurl-gnutls.so.4"}) {
    if (void* library = ::dlopen(name, RTLD_NOW | RTLD_LOCAL)) return library;
  }
  throw Error(ErrorCode::unsupported, "reading a URL",
              "libcurl.so.4 cannot be loaded\n  hint: on Debian, apt-get install libcurl4");
}

void* curl_symbol(void* library, const char* name) {
  if (void* symbol = ::dlsym(library, name)) return symbol;
  throw Error(ErrorCode::unsupported, "reading a URL", fmt::format("libcurl is too old to have {}", name));
}

// NOLINTBEGIN(bugprone-macro-parentheses): it declares the name.
#define SPOTWELD_CURL(name)                                                                   \
  decltype(&curl_##name) name = reinterpret_cast<decltype(&curl_##name)>(curl_symbol(library, \
                                                                                     "curl"   \
                                                                                     "_" #name))
// NOLINTEND(bugprone-macro-parentheses)

struct Curl {
  void* library = open_curl();
  SPOTWELD_CURL(global_init);
  SPOTWELD_CURL(easy_init);
  SPOTWELD_CURL(easy_setopt);
  SPOTWELD_CURL(easy_getinfo);
  SPOTWELD_CURL(easy_strerror);
  SPOTWELD_CURL(easy_cleanup);
  SPOTWELD_CURL(multi_init);
  SPOTWELD_CURL(multi_add_handle);
  SPOTWELD_CURL(multi_remove_handle);
  SPOTWELD_CURL(multi_perform);
  SPOTWELD_CURL(multi_poll);
  SPOTWELD_CURL(multi_info_read);
  SPOTWELD_CURL(multi_cleanup);
  SPOTWELD_CURL(slist_append);
  SPOTWELD_CURL(slist_free_all);
  CURLcode started = global_init(CURL_GLOBAL_DEFAULT);
};

#undef SPOTWELD_CURL

const Curl& curl() {
  static const Curl kCurl;
  return kCurl;
}

struct CloseConnections {
  void operator()(CURLM* connections) const { curl().multi_cleanup(connections); }
};
/// It keeps its connections open from one request to the next.
using Connections = std::unique_ptr<CURLM, CloseConnections>;

class ConnectionPool {
 public:
  static ConnectionPool& shared() {
    static auto* const kPool = new ConnectionPool();
    return *kPool;
  }

  Connections take() {
    if (CURLM* idle = take_idle()) return Connections(idle);
    Connections made(curl().multi_init());
    if (!made) throw std::bad_alloc();
    return made;
  }

  void give_back(Connections connections) {
    constexpr std::size_t kMostIdle = 64;
    const std::scoped_lock lock(mutex_);
    if (idle_.size() < kMostIdle) idle_.push_back(connections.release());
  }

 private:
  // A child shares its parent's sockets, so it may neither use them nor shut them down.
  CURLM* take_idle() {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(forks_, runtime::fork_count()) != runtime::fork_count()) idle_.clear();
    if (idle_.empty()) return nullptr;
    CURLM* const last = idle_.back();
    idle_.pop_back();
    return last;
  }

  runtime::Mutex mutex_;
  std::vector<CURLM*> idle_;
  std::uint32_t forks_ = runtime::fork_count();
};

bool may_pass(CURLcode code) {
  for (const CURLcode passing :
       {CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT, CURLE_PARTIAL_FILE, CURLE_GOT_NOTHING,
        CURLE_SEND_ERROR, CURLE_RECV_ERROR, CURLE_SSL_CONNECT_ERROR, CURLE_HTTP2, CURLE_HTTP2_STREAM}) {
    if (code == passing) return true;
  }
  return false;
}

// libcurl puts the request's own keys into the URL that it makes of a relative redirect.
std::string without_login(std::string url) {
  const std::size_t host = url.find("://");
  if (host == std::string::npos) return url;
  const std::size_t at = url.rfind('@', url.find_first_of("/?#", host + 3));
  return at == std::string::npos || at < host ? url : url.erase(host + 3, at - host - 2);
}

class Transfer {
 public:
  Transfer(CURLM* connections, const Request& request) : connections_(connections), request_(request) {}
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    curl().multi_remove_handle(connections_, handle_);
    curl().easy_cleanup(handle_);
    curl().slist_free_all(headers_);
  }

  Reply run() {
    configure();
    if (curl().multi_add_handle(connections_, handle_) != CURLM_OK) throw std::bad_alloc();
    const CURLcode code = wait();
    if (is_out_of_memory_) throw std::bad_alloc();
    if (code != CURLE_OK) return {.failure = describe(code), .may_pass = may_pass(code)};
    // libcurl takes a connection that closes among the headers for a reply with no body.
    if (!has_all_headers_) return {.failure = describe(CURLE_PARTIAL_FILE), .may_pass = true};
    const char* redirect = nullptr;
    curl().easy_getinfo(handle_, CURLINFO_RESPONSE_CODE, &reply_.status);
    curl().easy_getinfo(handle_, CURLINFO_REDIRECT_URL, &redirect);
    if (redirect != nullptr) reply_.redirect = without_login(redirect);
    return std::move(reply_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  template <class Value>
  void set(CURLoption option, Value value) {
    if (const CURLcode code = curl().easy_setopt(handle_, option, value); code != CURLE_OK) {
      throw Error(ErrorCode::unsupported, "reading a URL",
                  fmt::format("libcurl, which must be 7.75 or later, says: {}", curl().easy_strerror(code)));
    }
  }

  void configure() {
    if (handle_ == nullptr) throw std::bad_alloc();
    for (const std::string& header : request_.headers) {
      curl_slist* const longer = curl().slist_append(headers_, header.c_str());
      if (longer == nullptr) throw std::bad_alloc();
      headers_ = longer;
    }
    set(CURLOPT_URL, request_.url.c_str());
    set(CURLOPT_HTTPHEADER, headers_);
    set(CURLOPT_USERAGENT, "spotweld/" SPOTWELD_VERSION);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_BUFFERSIZE, 256L << 10);
    set(CURLOPT_HEADERFUNCTION, &receive<&Transfer::add_header>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &receive<&Transfer::add_body>);
    set(CURLOPT_WRITEDATA, this);
    if (!request_.ca_bundle.empty()) set(CURLOPT_CAINFO, request_.ca_bundle.c_str());
    if (request_.signing_region.empty()) return;
    set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", request_.signing_region).c_str());
    set(CURLOPT_USERNAME, request_.access_key_id.c_str());
    set(CURLOPT_PASSWORD, request_.secret_access_key.c_str());
  }

  CURLcode wait() {
    constexpr int kMillisecondsBetweenPolls = 20;
    while (true) {
      ir::poll(runtime::task_watch());
      int count = 0;
      if (curl().multi_perform(connections_, &count) != CURLM_OK) return CURLE_FAILED_INIT;
      if (const CURLMsg* done = curl().multi_info_read(connections_, &count)) return done->data.result;
      if (std::chrono::duration<double>(Clock::now() - last_heard_).count() > request_.timeout)
        return CURLE_OPERATION_TIMEDOUT;
      curl().multi_poll(connections_, nullptr, 0, kMillisecondsBetweenPolls, nullptr);
    }
  }

  [[nodiscard]] std::string describe(CURLcode code) const {
    if (code == CURLE_PARTIAL_FILE) return "the reply was cut short";
    if (code == CURLE_OPERATION_TIMEDOUT)
      return fmt::format("the server sent nothing for {} seconds", request_.timeout);
    return curl().easy_strerror(code);
  }

  // An exception must not pass through C.
  template <void (Transfer::*kAdd)(std::string_view)>
  static std::size_t receive(char* data, std::size_t /*one*/, std::size_t size, void* transfer) {
    auto& self = *static_cast<Transfer*>(transfer);
    try {
      self.last_heard_ = Clock::now();
      (self.*kAdd)({data, size});
      return size;
    } catch (const std::exception&) {
      self.is_out_of_memory_ = true;
      return 0;
    }
  }

  void add_header(std::string_view line) {
    line = line.substr(0, line.find_last_not_of(" \t\r\n") + 1);
    if (line.starts_with("HTTP/")) {
      reply_.headers.clear();
      has_all_headers_ = false;
    }
    has_all_headers_ |= line.empty();
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) return;
    reply_.headers[lower_case(line.substr(0, colon))] =
        line.substr(std::min(line.find_first_not_of(" \t", colon + 1), line.size()));
  }

  void add_body(std::string_view part) {
    if (reply_.body.empty()) {
      constexpr std::size_t kMostOnTrust = std::size_t{256} << 20;
      const std::string claimed = reply_.header("content-length");
      std::size_t size = 0;
      std::from_chars(claimed.data(), claimed.data() + claimed.size(), size);
      reply_.body.reserve(std::min(size, kMostOnTrust));
    }
    reply_.body += part;
  }

  CURLM* connections_;
  const Request& request_;
  CURL* handle_ = curl().easy_init();
  curl_slist* headers_ = nullptr;
  Reply reply_;
  Clock::time_point last_heard_ = Clock::now();
  bool has_all_headers_ = false;
  bool is_out_of_memory_ = false;
};

}  // namespace

Reply transfer(const Request& request) {
  Connections connections = ConnectionPool::shared().take();
  Reply reply = Transfer(connections.get(), request).run();
  ConnectionPool::shared().give_back(std::move(connections));
  return reply;
}

}  // namespace spotweld::io::http
