#pragma once

#include <memory>
#include <vector>

#include "base/executor.h"
#include "base/random.h"
#include "cluster/embedded/refusal.h"
#include "cluster/embedded/submission.h"

namespace kstage::embedded {

// The calls to webhooks that one piece of work needs, and their answers. The work is a plain
// function: where an answer is missing it gives up with Waiting(), and it is run again once the
// answer is there.
class Consultation {
 public:
  // The `response` to an AdmissionReview or a ConversionReview, which has no uid yet. Null if the
  // webhook has not answered; the question is then noted.
  const Result<Value>* Ask(const Value& client_config, Duration timeout, const Value& review);
  bool waiting() const { return unanswered_ > 0; }

  // Runs `work` until it no longer waits, and then `done`. Both may run inside this call.
  static void Run(WebhookCaller* caller, Random& random,
                  std::move_only_function<void(Consultation&)> work, Task done);

 private:
  struct Question {
    Value client_config;
    Duration timeout;
    Value review;
    std::optional<Result<Value>> answer;
  };
  struct Job;

  static void Proceed(const std::shared_ptr<Job>& job);

  std::vector<Question> questions_;
  size_t unanswered_ = 0;
};

inline Refusal Waiting() { return Refuse(504, "Timeout", "a webhook has not answered"); }

}  // namespace kstage::embedded
