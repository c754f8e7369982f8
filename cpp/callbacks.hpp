// What the Rust side of the bridge calls: the user's progress callback, system and state merger.

#pragma once

#include <cstdint>
#include <exception>

#include "mergeforest.hpp"
#include "rust/cxx.h"

// By default cxx catches only std::exception, and anything else would end the program.
namespace rust::behavior {
template <typename Try, typename Fail>
static void trycatch(Try&& work, Fail&& fail) noexcept {
  try {
    work();
  } catch (const std::exception& error) {
    fail(error.what());
  } catch (...) {
    fail("it threw something that is not a std::exception");
  }
}
}  // namespace rust::behavior

namespace mergeforest::bridge {

struct Edge;

struct Watcher {
  std::int32_t report(double done) const noexcept;

  const Progress& progress;
  mutable std::exception_ptr thrown;
};

struct Tested {
  void reset() const { system.reset(); }
  rust::String step(rust::Str input) const { return system.step(std::string(input)); }

  System& system;
};

struct Host {
  rust::Vec<std::int32_t> reds() const;
  rust::Vec<std::int32_t> blues() const;
  rust::Vec<Edge> edges(std::int32_t state) const;
  bool allows(std::int32_t red, std::int32_t blue) const { return merger.allows(red, blue); }
  void merge(std::int32_t red, std::int32_t blue) const { merger.merge(red, blue); }
  void promote(std::int32_t blue) const { merger.promote(blue); }
  void undo() const { merger.undo(); }

  Merger& merger;
};

}  // namespace mergeforest::bridge
