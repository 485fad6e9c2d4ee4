#include "cluster/embedded/server/consultation.h"

#include <algorithm>
#include <utility>

namespace kstage::embedded {
namespace {

Result<Value> ResponseOf(const Result<Value>& answer, const Value& review, const std::string& uid) {
  KSTAGE_TRY(answer);
  if (review["apiVersion"].str().ends_with("/v1") &&
      (KindRef::Of(*answer) != KindRef::Of(review) || (*answer)["response"]["uid"] != uid)) {
    return Fail("its answer is no {} with the uid of the request", KindRef::Of(review).ToString());
  }
  if (!(*answer)["response"].is_object()) return Fail("its answer has no response");
  return (*answer)["response"];
}

}  // namespace

struct Consultation::Job {
  WebhookCaller* caller;
  Random& random;
  std::move_only_function<void(Consultation&)> work;
  Task done;
  Consultation consultation;
};

const Result<Value>* Consultation::Ask(const Value& client_config, Duration timeout,
                                       const Value& review) {
  const auto asked = std::ranges::find_if(questions_, [&](const Question& question) {
    return question.review == review && question.client_config == client_config;
  });
  if (asked != questions_.end()) return asked->answer ? &*asked->answer : nullptr;
  questions_.push_back({client_config, timeout, review});
  ++unanswered_;
  return nullptr;
}

void Consultation::Run(WebhookCaller* caller, Random& random,
                       std::move_only_function<void(Consultation&)> work, Task done) {
  Proceed(std::make_shared<Job>(caller, random, std::move(work), std::move(done)));
}

void Consultation::Proceed(const std::shared_ptr<Job>& job) {
  // An object that changes faster than a webhook answers would be asked about for ever.
  constexpr size_t kMostQuestions = 1000;
  Consultation& self = job->consultation;
  job->work(self);
  if (!self.waiting() || job->caller == nullptr || self.questions_.size() > kMostQuestions)
    return job->done();
  for (size_t i = self.questions_.size() - self.unanswered_; i < self.questions_.size(); ++i) {
    const Question& question = self.questions_[i];
    const std::string uid = job->random.Uuid();
    job->caller->Call(question.client_config, question.timeout,
                      question.review.WithPath({"request", "uid"}, uid),
                      [job, i, uid](const Result<Value>& answer) {
                        Question& asked = job->consultation.questions_[i];
                        asked.answer = ResponseOf(answer, asked.review, uid);
                        if (--job->consultation.unanswered_ == 0) Proceed(job);
                      });
  }
}

}  // namespace kstage::embedded
