#pragma once

#include "engine/engine.h"
#include "net/http_message.h"

namespace kstage::cli {

// Answers /livez, /healthz, /readyz and /metrics. The engine is null until the API server has
// answered for the first time.
HttpResponse ServeStatus(const HttpRequest& request, Engine* engine, bool stopping);

}  // namespace kstage::cli
