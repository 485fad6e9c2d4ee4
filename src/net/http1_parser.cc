#include "net/http1_parser.h"

#include <absl/strings/ascii.h>

#include <boost/beast/http/basic_parser.hpp>
#include <limits>

namespace kstage {

namespace http = boost::beast::http;
using boost::beast::error_code;
using boost::beast::string_view;

// Hides that Beast's parsers for requests and for responses are unrelated types.
class Http1Parser::Grammar {
 public:
  virtual ~Grammar() = default;
  virtual size_t Put(std::string_view bytes, error_code& error) = 0;
  virtual void PutEnd(error_code& error) = 0;

  bool started = false;
  bool has_head = false;
  bool complete = false;
  bool reusable = false;
};

namespace {

template <bool kIsRequest>
class BeastGrammar final : public Http1Parser::Grammar, http::basic_parser<kIsRequest> {
 public:
  BeastGrammar(Http1Parser::Message& message, bool without_body) : message_(message) {
    this->header_limit(64 << 10);
    this->body_limit(std::numeric_limits<uint64_t>::max());
    this->eager(true);
    this->skip(without_body);
  }

  size_t Put(std::string_view bytes, error_code& error) override {
    const size_t used = this->put(boost::asio::const_buffer(bytes.data(), bytes.size()), error);
    started = true;
    has_head = this->is_header_done();
    complete = this->is_done();
    reusable = has_head && this->keep_alive();
    return used;
  }

  void PutEnd(error_code& error) override {
    this->put_eof(error);
    complete = !error;
  }

 private:
  void on_request_impl(http::verb, string_view method, string_view target, int,
                       error_code&) override {
    message_.method = method;
    message_.target = target;
  }
  void on_response_impl(int status, string_view, int, error_code&) override {
    message_.status = status;
  }
  void on_field_impl(http::field, string_view name, string_view value, error_code&) override {
    message_.headers.emplace_back(absl::AsciiStrToLower(std::string_view(name)), value);
  }
  size_t on_body_impl(string_view bytes, error_code&) override {
    message_.body += bytes;
    return bytes.size();
  }
  size_t on_chunk_body_impl(uint64_t, string_view bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }
  void on_trailer_field_impl(http::field, string_view, string_view, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(uint64_t, string_view, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  Http1Parser::Message& message_;
};

}  // namespace

Http1Parser::Http1Parser(Kind kind) {
  if (kind == Kind::kRequest) {
    grammar_ = std::make_unique<BeastGrammar<true>>(message_, false);
  } else {
    grammar_ = std::make_unique<BeastGrammar<false>>(message_, kind == Kind::kResponseWithoutBody);
  }
}

Http1Parser::~Http1Parser() = default;

Result<> Http1Parser::Read(ByteStream& stream) {
  while (!complete() && !stream.input().empty()) {
    error_code error;
    const size_t used = grammar_->Put(stream.input(), error);
    stream.Consume(used);
    if (error && error != http::error::need_more) return Fail("invalid HTTP: {}", error.message());
    if (used == 0) break;
  }
  if (complete() || !stream.end()) return {};
  if (has_head() && stream.end()->has_value()) {
    // A response without a length ends with its connection.
    error_code error;
    grammar_->PutEnd(error);
    if (!error) return {};
  }
  return Fail("{}", stream.end_cause());
}

bool Http1Parser::started() const { return grammar_->started; }
bool Http1Parser::has_head() const { return grammar_->has_head; }
bool Http1Parser::complete() const { return grammar_->complete; }
bool Http1Parser::keep_alive() const { return grammar_->reusable; }

}  // namespace kstage
