// What the C++ examples share: checks, and traces to learn from.

#pragma once

#include <cstdlib>
#include <iostream>
#include <mergeforest.hpp>
#include <random>
#include <string>
#include <vector>

#define CHECK(...) check((__VA_ARGS__), #__VA_ARGS__, __LINE__)

inline void check(bool holds, const char* condition, int line) {
  if (holds) return;
  std::cerr << "line " << line << ": " << condition << '\n';
  std::exit(EXIT_FAILURE);
}

// Whether `work` throws an Error of `status` whose message holds `part`.
template <typename Work>
bool fails(mergeforest::Status status, const std::string& part, Work work) {
  try {
    work();
  } catch (const mergeforest::Error& error) {
    if (error.status() == status && std::string(error.what()).find(part) != std::string::npos) {
      return true;
    }
    std::cerr << "unexpected: " << error.what() << '\n';
  }
  return false;
}

// Random sessions, labelled `yes` if they never read or close a file that is not open.
inline mergeforest::Sample sessions(std::size_t count, unsigned seed) {
  const std::vector<std::string> calls = {"open", "read", "close", "wait"};
  std::mt19937 random(seed);
  mergeforest::Sample sample;
  while (sample.size() < count) {
    std::vector<std::string> trace(1 + random() % 8);
    bool open = false, valid = true;
    for (std::string& call : trace) {
      call = calls[random() % calls.size()];
      valid = valid && (open || call == "open" || call == "wait");
      open = call == "open" || (open && call != "close");
    }
    sample.add(valid ? "yes" : "no", trace);
  }
  return sample;
}

inline std::vector<std::string> labels(const std::vector<mergeforest::Prediction>& predictions) {
  std::vector<std::string> found;
  for (const auto& prediction : predictions) found.push_back(prediction.label);
  return found;
}
