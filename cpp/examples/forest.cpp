// The default learner, with no settings: what it says of itself, and the probability of each label.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common.hpp"

namespace mf = mergeforest;

int main() {
  const mf::Sample test = sessions(200, 2);
  const mf::Model model = mf::learn(sessions(1000, 1), mf::Settings{});
  std::cout << model.summary();
  CHECK(model.summary().find("expect a balanced accuracy") != std::string::npos);
  CHECK(model.evaluate(test).balanced_accuracy > 0.98);

  const auto predictions = model.predict(test);
  const auto probabilities = model.probabilities(test);
  CHECK(probabilities.size() == test.size());
  for (std::size_t trace = 0; trace < test.size(); ++trace) {
    const auto& row = probabilities[trace];
    const auto& names = model.labels();
    const auto predicted = std::find(names.begin(), names.end(), predictions[trace].label);
    CHECK(row.at(predicted - names.begin()) == predictions[trace].probability);
    CHECK(std::abs(std::accumulate(row.begin(), row.end(), 0.0) - 1) < 1e-9);
  }
}
