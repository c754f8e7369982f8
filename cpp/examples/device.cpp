// Learns a Mealy machine of a lock, from recorded tests and by testing it, through C++ and C.

#include <cstring>
#include <random>
#include <stdexcept>

#include "common.hpp"

namespace mf = mergeforest;
using Names = std::vector<std::string>;

static const Names requests{"lock", "unlock", "open"};

struct Lock : mf::System {
  void reset() override { locked = false; }

  std::string step(const std::string& request) override {
    if (request == "kick") throw std::runtime_error("the door is broken");
    if (request != "open") locked = request == "lock";
    return request == "open" && locked ? "denied" : "ok";
  }

  bool locked = false;
};

static mf::Sample tests_of_a_lock() {
  std::mt19937 random(1);
  mf::Sample sample;
  for (int test = 0; test < 40; ++test) {
    Names inputs, outputs;
    for (Lock lock; inputs.size() < 8;) {
      inputs.push_back(requests[random() % 3]);
      outputs.push_back(lock.step(inputs.back()));
    }
    sample.add_steps(inputs, outputs);
  }
  return sample;
}

static const char* answer(const char* input, void* user) {
  bool* locked = static_cast<bool*>(user);
  if (input && std::strcmp(input, "open") == 0) return *locked ? "denied" : "ok";
  *locked = input && std::strcmp(input, "lock") == 0;
  return "ok";
}

static void c_tests_the_lock() {
  const char* inputs[] = {"lock", "unlock", "open"};
  bool locked = false;
  const mergeforest_probing probing{answer, &locked, inputs, 3, 1, 0, 0, nullptr};
  mergeforest_model* model;
  CHECK(mergeforest_probe(&probing, nullptr, &model) == MERGEFOREST_STATUS_OK);
  CHECK(std::strstr(mergeforest_model_summary(model), "exact, unless"));
  mergeforest_model_free(model);
}

static void c_reads_the_same_model(const char* path) {
  const char* inputs[] = {"lock", "open"};
  const char* outputs[] = {"ok", "ok"};
  mergeforest_model* model;
  mergeforest_sample* sample;
  mergeforest_reply replies[2];
  mergeforest_conformance figures;
  uint32_t numbers[6];
  const auto ok = MERGEFOREST_STATUS_OK;
  CHECK(mergeforest_model_load(path, &model) == ok && mergeforest_sample_new(&sample) == ok);
  CHECK(mergeforest_sample_add_steps(sample, inputs, outputs, 2) == ok);
  CHECK(mergeforest_model_replies(model, sample, replies, mergeforest_sample_length(sample, 0)) == ok);
  CHECK(std::strcmp(mergeforest_model_output(model, replies[1].output), "denied") == 0);
  CHECK(mergeforest_model_conformance(model, sample, &figures) == ok);
  CHECK(figures.trace_accuracy == 0 && figures.step_accuracy == 0.5);
  CHECK(mergeforest_member_outputs(model, 0, numbers, 6) == ok);
  mergeforest_sample_free(sample);
  mergeforest_model_free(model);
}

int main() {
  mf::Sample tests = tests_of_a_lock();
  const mf::Model model = mf::learn(tests);
  CHECK(model.conformance(tests).trace_accuracy == 1 && tests.outputs_at(0).size() == 8);
  CHECK(model.member(model.representative()).labels.size() == 2);
  CHECK(model.member_outputs(model.representative()).size() == 6);

  mf::Sample plan;
  plan.add(std::nullopt, {"open"});
  plan.add(std::nullopt, {"lock", "lock", "open"});
  const auto replies = model.replies(plan);
  std::cout << replies[1][2].output << " at " << replies[1][2].probability << '\n';
  CHECK(replies[0][0].output == "ok" && replies[1][2].output == "denied");

  CHECK(fails(mf::Status::bad_data, "one output for each", [&] { tests.add_steps({"open"}, {}); }));
  CHECK(fails(mf::Status::unsupported, "no labels", [&] { model.evaluate(tests); }));
  model.save("lock.json");
  c_reads_the_same_model("lock.json");

  Lock lock;
  const mf::Model probed = mf::probe(lock, requests);
  CHECK(probed.conformance(tests).trace_accuracy == 1);
  CHECK(probed.member(probed.representative()).labels.size() == 2);
  CHECK(fails(mf::Status::host_error, "broken", [&] { mf::probe(lock, {"open", "kick"}); }));
  c_tests_the_lock();
}
