// Streams a signal through one of BigVGAN's Activation1d layers in uneven chunks, and checks that
// the result has the bits of a single call.
#include <vecact/vecact.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <vector>

namespace {

constexpr std::int64_t kChannels = 24;

/// [time, channels]. With channels last, a stretch of time is a stretch of memory.
using Frames = std::vector<float>;

vecact::Layout layout_of(const Frames& frames) {
  return vecact::Layout::channels_last(1, static_cast<std::int64_t>(frames.size()) / kChannels,
                                       kChannels);
}

void check(vecact::Status status) {
  if (status != vecact::Status::ok) throw std::runtime_error(vecact::message(status));
}

class Activation1d {
 public:
  /// Takes the checkpoint's act.alpha and act.beta.
  Activation1d(const std::vector<float>& alpha, const std::vector<float>& beta) {
    check(vecact::prepare_snake(vecact::SnakeModel::log_beta, kChannels, alpha.data(), beta.data(),
                                a_.data(), g_.data()));
  }

  [[nodiscard]] Frames whole(const Frames& x) const {
    Frames y(x.size());
    check(vecact::vec_snake_antialiased(layout_of(x), a_.data(), g_.data(), x.data(), y.data()));
    return y;
  }

  /// As many frames come out as go in, kAntialiasDelay late.
  Frames step(const Frames& x) {
    Frames y(x.size());
    check(vecact::vec_snake_antialiased_step(layout_of(x), a_.data(), g_.data(), state(), x.data(),
                                             y.data()));
    return y;
  }

  /// The last frames. The layer is then ready for another stream.
  Frames flush() {
    Frames y(vecact::kAntialiasDelay * kChannels);
    check(
        vecact::vec_snake_antialiased_flush(layout_of(y), a_.data(), g_.data(), state(), y.data()));
    return y;
  }

 private:
  vecact::AntialiasState state() {
    return {memory_.data(), static_cast<std::int64_t>(memory_.size())};
  }

  std::vector<float> a_ = std::vector<float>(kChannels);
  std::vector<float> g_ = std::vector<float>(kChannels);
  // Zero bytes start a stream.
  std::vector<std::byte> memory_{
      static_cast<std::size_t>(vecact::antialias_state_bytes<float>(1, kChannels)), std::byte{0}};
};

std::vector<float> wave(std::size_t count, float size) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = size * std::sin(static_cast<float>(i) / 3);
  return values;
}

bool stream_matches_whole() {
  Activation1d layer(wave(kChannels, 1), wave(kChannels, -0.5F));
  const Frames signal = wave(1000 * kChannels, 2);

  Frames streamed;
  const auto append = [&](const Frames& y) { streamed.insert(streamed.end(), y.begin(), y.end()); };
  auto next = signal.begin();
  for (std::ptrdiff_t frames = 1; next != signal.end(); frames *= 3) {
    const auto end = next + std::min(frames * kChannels, signal.end() - next);
    append(layer.step({next, end}));
    next = end;
  }
  append(layer.flush());

  // The first frames are zeros, from before the signal's start.
  streamed.erase(streamed.begin(), streamed.begin() + vecact::kAntialiasDelay * kChannels);
  return streamed == layer.whole(signal);
}

}  // namespace

int main() {
  try {
    const bool matches = stream_matches_whole();
    std::puts(matches ? "The stream matches the whole call." : "The stream differs.");
    return matches ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "vecact: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
