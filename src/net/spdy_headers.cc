#include "net/spdy_headers.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#define ZLIB_CONST
#include <zlib.h>

#include <new>

#include "net/big_endian.h"

namespace kstage {
namespace {

constexpr size_t kLargestBlock = size_t{64} << 10;

std::string WithLength(std::string_view text) { return ToBigEndian(text.size(), 4).append(text); }

// The protocol fixes it, byte for byte.
const std::string& Dictionary() {
  constexpr std::string_view kWords =
      "options,head,post,put,delete,trace,accept,accept-charset,accept-encoding,accept-language,"
      "accept-ranges,age,allow,authorization,cache-control,connection,content-base,"
      "content-encoding,content-language,content-length,content-location,content-md5,"
      "content-range,content-type,date,etag,expect,expires,from,host,if-match,if-modified-since,"
      "if-none-match,if-range,if-unmodified-since,last-modified,location,max-forwards,pragma,"
      "proxy-authenticate,proxy-authorization,range,referer,retry-after,server,te,trailer,"
      "transfer-encoding,upgrade,user-agent,vary,via,warning,www-authenticate,method,get,status,"
      "200 OK,version,HTTP/1.1,url,public,set-cookie,keep-alive,origin";
  constexpr std::string_view kRest =
      "100101201202205206300302303304305306307402405406407408409410411412413414415416417502504505"
      "203 Non-Authoritative Information204 No Content301 Moved Permanently400 Bad Request"
      "401 Unauthorized403 Forbidden404 Not Found500 Internal Server Error501 Not Implemented"
      "503 Service UnavailableJan Feb Mar Apr May Jun Jul Aug Sept Oct Nov Dec 00:00:00 "
      "Mon, Tue, Wed, Thu, Fri, Sat, Sun, GMTchunked,text/html,image/png,image/jpg,image/gif,"
      "application/xml,application/xhtml+xml,text/plain,text/javascript,publicprivatemax-age="
      "gzip,deflate,sdchcharset=utf-8charset=iso-8859-1,utf-,*,enq=0.";
  static const std::string kDictionary = [&] {
    std::string text;
    for (const std::string_view word : absl::StrSplit(kWords, ',')) text += WithLength(word);
    return text.append(kRest);
  }();
  return kDictionary;
}

const Bytef* Bytes(std::string_view text) { return reinterpret_cast<const Bytef*>(text.data()); }

void Connect(z_stream& stream, std::string_view input, std::string& output) {
  stream.next_in = Bytes(input);
  stream.avail_in = input.size();
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = output.size();
}

Result<std::string_view> Take(std::string_view& text, size_t size) {
  if (text.size() < size) return Fail("a SPDY header block is cut short");
  return std::exchange(text, text.substr(size)).substr(0, size);
}

Result<std::string_view> TakeString(std::string_view& text) {
  KSTAGE_ASSIGN(const std::string_view length, Take(text, 4));
  return Take(text, FromBigEndian(length));
}

Result<HttpHeaders> Parse(std::string_view text) {
  KSTAGE_ASSIGN(const std::string_view count, Take(text, 4));
  HttpHeaders headers;
  while (headers.size() < FromBigEndian(count)) {
    KSTAGE_ASSIGN(const std::string_view name, TakeString(text));
    KSTAGE_ASSIGN(const std::string_view value, TakeString(text));
    headers.emplace_back(absl::AsciiStrToLower(name), value);
  }
  return headers;
}

}  // namespace

struct SpdyHeaders::State {
  z_stream in{};
  z_stream out{};
};

SpdyHeaders::SpdyHeaders() : state_(std::make_unique<State>()) {
  constexpr int kSmallWindowBits = 11;
  if (inflateInit(&state_->in) != Z_OK ||
      deflateInit2(&state_->out, Z_BEST_SPEED, Z_DEFLATED, kSmallWindowBits, 1,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  deflateSetDictionary(&state_->out, Bytes(Dictionary()), Dictionary().size());
}

SpdyHeaders::~SpdyHeaders() {
  inflateEnd(&state_->in);
  deflateEnd(&state_->out);
}

std::string SpdyHeaders::Encode(const HttpHeaders& headers) {
  constexpr size_t kRoomForFlush = 16;
  std::string text = ToBigEndian(headers.size(), 4);
  for (const auto& [name, value] : headers) text += WithLength(name) + WithLength(value);
  std::string block(deflateBound(&state_->out, text.size()) + kRoomForFlush, '\0');
  Connect(state_->out, text, block);
  deflate(&state_->out, Z_SYNC_FLUSH);
  block.resize(block.size() - state_->out.avail_out);
  return block;
}

Result<HttpHeaders> SpdyHeaders::Decode(std::string_view block) {
  z_stream& in = state_->in;
  std::string text(kLargestBlock, '\0');
  Connect(in, block, text);
  int status = inflate(&in, Z_SYNC_FLUSH);
  if (status == Z_NEED_DICT &&
      inflateSetDictionary(&in, Bytes(Dictionary()), Dictionary().size()) == Z_OK) {
    status = inflate(&in, Z_SYNC_FLUSH);
  }
  if (status != Z_OK) return Fail("a SPDY header block cannot be decompressed");
  if (in.avail_out == 0) return Fail("a SPDY header block is too large");
  return Parse(std::string_view(text).substr(0, text.size() - in.avail_out));
}

}  // namespace kstage
