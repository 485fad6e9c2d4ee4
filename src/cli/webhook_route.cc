#include "cli/webhook_route.h"

#include "value/json.h"

namespace kstage::cli {

HttpResponse ServeWebhook(const HttpRequest& request, Engine* engine) {
  if (engine == nullptr) return HttpResponse::Text(503, "the API server has not answered yet\n");
  const Value review = ParseJson(request.body).value_or(Value());
  const Value& asked = review["request"];
  const Value response = engine->Admit(request.path(), asked);
  if (response.is_null()) return HttpResponse::Text(404, "not found\n");
  if (!asked["uid"].is_string()) return HttpResponse::Text(400, "not an AdmissionReview\n");
  const Value answer =
      review.Without("request").With("response", response.With("uid", asked["uid"]));
  return HttpResponse::Text(200, ToJson(answer), "application/json");
}

}  // namespace kstage::cli
