#include "cluster/client/batch.h"

#include "base/progress.h"

namespace kstage {
namespace {

Result<> SendForEach(Session& session, std::span<const Value> objects, Request request) {
  std::vector<Request> requests;
  for (const Value& object : objects) {
    const ObjectView view(object);
    KSTAGE_ASSIGN(request.resource, session.ResolveIfServed(KindRef::Of(object)));
    if (!request.resource)
      return Fail("the cluster does not serve the kind of {}", view.Describe());
    request.ns = view.ns();
    request.name = view.name();
    if (request.verb != Request::Verb::kDelete) request.body = object;
    requests.push_back(request);
  }
  return SendAll(session, std::move(requests), "written");
}

}  // namespace

void Failures::Add(std::string_view object, std::string_view cause) {
  constexpr size_t kMostShown = 10;
  if (++count_ <= kMostShown) causes_ += fmt::format("\n  {}: {}", object, cause);
  if (count_ == kMostShown + 1) causes_ += "\n  …";
}

Result<> Failures::Verdict(size_t total, std::string_view verb) const {
  if (count_ == 0) return {};
  return Fail("{} of {} objects could not be {}:{}", count_, total, verb, causes_);
}

Result<> SendAll(Session& session, std::vector<Request> requests, std::string_view verb) {
  Failures failures;
  Progress progress(std::string(verb), requests.size());
  for (Request& request : requests) {
    const bool deletes = request.verb == Request::Verb::kDelete;
    std::string name = deletes ? request.name : std::string(ObjectView(request.body).name());
    session.Queue(std::move(request),
                  [&, deletes, name = std::move(name)](const ApiResult<Value>& answer) {
                    if (!answer && !(deletes && answer.error().code == 404))
                      failures.Add(name, answer.error().message);
                    progress.Advance();
                  });
  }
  KSTAGE_TRY(session.Drain());
  return failures.Verdict(requests.size(), verb);
}

Result<> ApplyAll(Session& session, std::span<const Value> objects) {
  return SendForEach(
      session, objects,
      {.verb = Request::Verb::kPatch, .patch_type = PatchType::kApply, .force = true});
}

Result<> DeleteAll(Session& session, std::span<const Value> objects) {
  return SendForEach(session, objects, {.verb = Request::Verb::kDelete});
}

}  // namespace kstage
