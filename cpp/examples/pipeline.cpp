// Compares an ensemble with one EDSM automaton, then stores it and serves it from two threads.

#include <algorithm>
#include <fstream>
#include <future>

#include "common.hpp"

namespace mf = mergeforest;

static void the_vote_is_that_of_the_members(const mf::Model& model, const mf::Sample& test) {
  std::vector<double> for_yes(test.size());
  double total = 0;
  for (std::size_t index = 0; index < model.size(); ++index) {
    const double weight = model.member(index).weight;
    const auto answers = model.predict_member(index, test);
    for (std::size_t trace = 0; trace < test.size(); ++trace) {
      for_yes[trace] += answers[trace] == "yes" ? weight : 0;
    }
    total += weight;
  }
  const auto votes = model.predict(test);
  for (std::size_t trace = 0; trace < test.size(); ++trace) {
    CHECK(votes[trace].label == (2 * for_yes[trace] > total ? "yes" : model.rejecting_label()));
  }
}

static void two_threads_share_a_model(const mf::Model& model, const mf::Sample& test) {
  model.save("model.json");
  const mf::Model loaded = mf::Model::load("model.json");
  const auto serve = [&] { return labels(loaded.predict(test)); };
  auto other = std::async(std::launch::async, serve);
  const auto expected = labels(model.predict(test));
  CHECK(serve() == expected && other.get() == expected);
}

static void mistakes_are_exceptions(const mf::Model& model, mf::Sample train) {
  using mf::Status;
  std::ofstream("corrupt.json") << R"({"nodes": [{"id": "root"}], "edges": 7})";
  CHECK(fails(Status::bad_model, "corrupt.json", [] { mf::Model::load("corrupt.json"); }));
  CHECK(fails(Status::io_error, "absent.dat", [] { mf::Sample::read("absent.dat"); }));
  CHECK(fails(Status::bad_setting, "seed", [] { mf::Settings{{"seed", "many"}}; }));
  CHECK(fails(Status::bad_data, "no traces", [] { mf::learn(mf::Sample()); }));
  CHECK(fails(Status::bad_argument, "UTF-8", [&] { train.add("yes", {"\xff"}); }));
  CHECK(fails(Status::bad_argument, "no member", [&] { model.member(model.size()); }));
  CHECK(fails(Status::unsupported, "no scores", [&] { model.score(train); }));

  const mf::Settings bmte{{"heuristic-name", "bmte"}};
  const auto cancel = [](double) { return mf::Control::cancel; };
  CHECK(fails(Status::cancelled, "cancelled", [&] { mf::learn(train, bmte, cancel); }));
  int caught = 0;
  try {
    mf::learn(train, bmte, [](double done) { return done > 0 ? throw 42 : mf::Control::go_on; });
  } catch (int thrown) {
    caught = thrown;
  }
  CHECK(caught == 42);

  const mf::Sample taken = std::move(train);
  CHECK(fails(Status::bad_argument, "moved from", [&] { model.predict(train); }));
}

int main() {
  const mf::Sample train = sessions(150, 1), test = sessions(2000, 2);
  const mf::Model edsm = mf::learn(train, {{"heuristic-name", "evidence_driven"}});
  const mf::Model ensemble = mf::learn(train, {{"heuristic-name", "bmte"}, {"nrestimators", "50"}});

  for (const auto& [name, model] : {std::pair("EDSM", edsm), std::pair("bmte", ensemble)}) {
    const mf::Metrics metrics = model.evaluate(test);
    std::cout << name << ": " << model.size() << " members, "
              << model.member(model.representative()).labels.size() << " states shown, "
              << "balanced accuracy " << metrics.balanced_accuracy << '\n';
    CHECK(model.evaluate(train).accuracy == 1 && metrics.balanced_accuracy > 0.7);
  }
  CHECK(edsm.size() == 1 && ensemble.size() == 50 && ensemble.evaluate(test).entropy > 0);

  the_vote_is_that_of_the_members(ensemble, test);
  two_threads_share_a_model(ensemble, test);
  mistakes_are_exceptions(ensemble, train);
}
