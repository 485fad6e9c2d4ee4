#include "apiserver/gathering.h"

#include <utility>
#include <vector>

namespace kstage::apiserver {

Gathering::Gathering(Context& context, Query query, const ListOptions& options)
    : context_(context),
      query_(std::move(query)),
      limit_(options.limit),
      version_(options.exact ? options.version : 0),
      page_{.continue_token = options.continue_token} {}

void Gathering::Start(Reply<embedded::StoredPage> done) {
  done_ = std::move(done);
  TakeSlice();
}

void Gathering::TakeSlice() {
  constexpr int kSlice = 5000;
  ApiResult<embedded::StoredPage> slice =
      embedded::ScanPage(context_.store, query_,
                         {.limit = limit_ > 0 ? static_cast<int>(limit_ - page_.items.size()) : 0,
                          .continue_token = page_.continue_token,
                          .version = version_,
                          .most_examined = kSlice});
  if (!slice) return done_(std::move(slice));
  page_.version = slice->version;
  page_.continue_token = std::move(slice->continue_token);
  context_.rules().converter().ConvertAll(
      query_.resource, std::move(slice->items),
      lifetime_.Guard([this](const ApiResult<std::vector<embedded::Stored>>& converted) {
        if (!converted) return done_(embedded::Refusal(converted.error()));
        page_.items.insert(page_.items.end(), converted->begin(), converted->end());
        if (page_.continue_token.empty() || (limit_ > 0 && std::ssize(page_.items) == limit_))
          return done_(std::move(page_));
        context_.executor.Post(lifetime_.Guard([this] { TakeSlice(); }));
      }));
}

ApiResult<void> CheckReached(const embedded::Store& store, uint64_t version) {
  if (version <= store.version()) return {};
  embedded::Refusal refusal =
      embedded::Refuse(504, "Timeout",
                       fmt::format("Timeout: Too large resource version: {}, current: {}", version,
                                   store.version()));
  refusal.error().retry_after = 1s;
  return embedded::Because(std::move(refusal), "ResourceVersionTooLarge",
                           "Too large resource version");
}

}  // namespace kstage::apiserver
