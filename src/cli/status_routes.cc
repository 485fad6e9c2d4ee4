#include "cli/status_routes.h"

#include <fmt/ranges.h>

#include <string>
#include <vector>

namespace kstage::cli {

HttpResponse ServeStatus(const HttpRequest& request, Engine* engine, bool stopping) {
  const std::string_view path = request.path();
  if (path == "/livez") return HttpResponse::Text(200, "ok");
  if (path == "/metrics") {
    return HttpResponse::Text(200, engine != nullptr ? engine->metrics().Render() : "",
                              "text/plain; version=0.0.4; charset=utf-8");
  }
  if (path != "/healthz" && path != "/readyz") return HttpResponse::Text(404, "not found\n");
  if (engine == nullptr) return HttpResponse::Text(503, "the API server has not answered yet\n");
  Engine::Health health = engine->health();
  if (path == "/readyz") {
    health.failing.append_range(health.missing);
    if (stopping) health.failing.emplace_back("stopping");
  }
  if (health.failing.empty()) return HttpResponse::Text(200, "ok");
  return HttpResponse::Text(503, fmt::format("{}\n", fmt::join(health.failing, "\n")));
}

}  // namespace kstage::cli
