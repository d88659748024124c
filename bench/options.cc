#include "options.h"

#include <gflags/gflags.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <regex>
#include <sstream>
#include <stdexcept>

#include "support/reductions.h"

DEFINE_string(op, "all", "Ops, separated by commas, or all");
DEFINE_string(type, "f32", "f32, f64, f16, bf16, several of them, or all");
DEFINE_string(backend, "auto", "Backends, separated by commas, or all");
DEFINE_string(shape, "16384",
              "Shapes, separated by commas: TIME, CHANNELSxTIME or BATCHxCHANNELSxTIME, each with "
              "':last' to store channels last or ':8c' in blocks of 8; or a model's Snake layers: "
              "dac, snac, bigvgan, kokoro");
DEFINE_double(deviation, vecact::bench::kUsualDeviation, "Inputs are normal(0, deviation)");
DEFINE_bool(beside_usual, false, "Also time vecact on inputs of the default deviation");
DEFINE_string(beside_shape, "", "Also time vecact on this shape");
DEFINE_bool(beside_one_thread, false, "Also time vecact on one thread");
DEFINE_int32(offset, 0, "Start x and y this many elements after an aligned address");
DEFINE_int32(input_offset, 0, "Start the inputs this many elements later still");
DEFINE_int32(row_gap, 0, "Leave this many elements between rows");
DEFINE_string(packing, "separate", "The inputs of a gated op: separate, halves or interleaved");
DEFINE_int32(threads, 1, "OpenMP threads for vecact's kernels; the others stay on one");
DEFINE_double(seconds, 0.005, "The least time of one measurement");
DEFINE_int32(rounds, 15, "Measurements of each contender, interleaved");
DEFINE_bool(peers, true, "Also time the installed peers (f32 on avx2 and avx512)");
DEFINE_bool(brief, false, "Of the peers, print only the fastest");
DEFINE_bool(json, false, "Print JSON rather than a table");

namespace vecact::bench {
namespace {

std::vector<std::string> split(const std::string& flag, const std::string& list) {
  std::vector<std::string> items;
  std::istringstream stream(list);
  for (std::string item; std::getline(stream, item, ',');) items.push_back(item);
  if (items.empty()) throw std::invalid_argument("--" + flag + " is empty");
  return items;
}

/// The choices that a flag's list names.
template <class T, class NameOf>
std::vector<T> choose(const std::string& flag, const std::string& list,
                      const std::vector<T>& choices, const NameOf& name_of) {
  if (list == "all") return choices;
  std::vector<T> chosen;
  for (const std::string& name : split(flag, list)) {
    const auto found = std::find_if(choices.begin(), choices.end(),
                                    [&](const T& choice) { return name == name_of(choice); });
    if (found == choices.end()) {
      std::ostringstream message;
      message << "--" << flag << " has no '" << name << "'; the choices are all";
      for (const T& choice : choices) message << ", " << name_of(choice);
      throw std::invalid_argument(message.str());
    }
    chosen.push_back(*found);
  }
  return chosen;
}

// Only names are checked here: resolving cuda would start its runtime, which cannot survive a fork.
std::vector<vecact_backend> parse_backends(const std::string& list) {
  std::vector<vecact_backend> backends;
  const std::string names = list == "all" ? "scalar,avx2,avx512,neon,cuda" : list;
  for (const std::string& name : split("backend", names)) {
    const vecact_status status = vecact_backend_from_name(name.c_str(), &backends.emplace_back());
    if (status != VECACT_OK) {
      throw std::invalid_argument("--backend=" + name + ": " + vecact_status_message(status));
    }
  }
  return backends;
}

std::optional<vecact_packing> parse_packing(const std::string& name) {
  if (name == "halves") return VECACT_HALVES;
  if (name == "interleaved") return VECACT_INTERLEAVED;
  if (name == "separate") return std::nullopt;
  throw std::invalid_argument("--packing has no '" + name +
                              "'; the choices are separate, halves, interleaved");
}

Shape parse_shape(const std::string& flag, const std::string& text) {
  const std::string number = "([1-9][0-9]{0,10})";
  const std::regex pattern("(?:(?:" + number + "x)?" + number + "x)?" + number +
                           "(?:(:last)|:(2|4|8|16|32|64)c)?");
  std::smatch match;
  if (!std::regex_match(text, match, pattern)) {
    throw std::invalid_argument("--" + flag + " has no '" + text +
                                "'; try 16384, 96x44032, 2x96x688:last or 96x688:8c" +
                                (flag == "shape" ? ", or dac, snac, bigvgan or kokoro" : ""));
  }
  const auto size = [&](std::size_t i) { return match[i].matched ? std::stoll(match[i]) : 1; };
  if (size(1) > (1LL << 32) / size(2) / size(3)) {
    throw std::invalid_argument("--" + flag + "=" + text + " has more than 2^32 elements");
  }
  return {size(1), size(2), size(3), match[4].matched, size(5)};
}

std::vector<Shape> parse_shapes(const std::string& list) {
  const std::map<std::string, std::string> models = {
      {"dac", "1536x86,768x688,384x5504,192x22016,96x44032"},  // The 44 kHz decoder, 1 s.
      {"snac", "1024x16,512x128,256x1024,128x4096,64x8192"},   // 24 kHz, one streaming chunk.
      {"bigvgan", "768x376,384x1504,192x3008,96x6016,48x12032,24x24064"},  // v2 at 24 kHz, 1 s.
      {"kokoro", "256x800,128x4801"}};                                     // 1 s.
  std::vector<Shape> shapes;
  for (const std::string& item : split("shape", list)) {
    for (const std::string& text :
         split("shape", models.count(item) != 0 ? models.at(item) : item)) {
      shapes.push_back(parse_shape("shape", text));
    }
  }
  return shapes;
}

}  // namespace

std::string Shape::name() const {
  std::string text = std::to_string(time) + (channels_last ? ":last" : "");
  if (block != 1) text += ":" + std::to_string(block) + "c";
  if (channels > 1 || batch > 1) text = std::to_string(channels) + "x" + text;
  return batch > 1 ? std::to_string(batch) + "x" + text : text;
}

vecact_layout Shape::layout(std::int64_t x_stride, std::int64_t y_stride) const {
  const vecact_order order = channels_last ? VECACT_CHANNELS_LAST
                             : block == 1  ? VECACT_CHANNELS_FIRST
                                           : VECACT_CHANNELS_BLOCKED(block);
  return {sizeof(vecact_layout), order, batch, channels, time, x_stride, y_stride};
}

Options parse_options(int argc, char** argv) {
  gflags::SetUsageMessage("speed and worst error of vecact and its peers; see --helpon=options");
  gflags::ParseCommandLineFlags(&argc, &argv, true);
  if (argc > 1) throw std::invalid_argument(std::string("unexpected argument '") + argv[1] + "'");
  const auto is_positive = [](double value) { return std::isfinite(value) && value > 0; };
  if (FLAGS_rounds < 1 || !is_positive(FLAGS_seconds) || !is_positive(FLAGS_deviation) ||
      FLAGS_threads < 1 || FLAGS_threads > 1024 ||
      std::min({FLAGS_offset, FLAGS_input_offset, FLAGS_row_gap}) < 0) {
    throw std::invalid_argument(
        "--rounds, --seconds and --deviation must be positive, --threads from 1 to 1024, and "
        "--offset, --input_offset and --row_gap must not be negative");
  }
  std::vector<std::string> ops;
  for (const test::Op& op : test::all_ops()) ops.push_back(op.name);
  for (const test::Reduction& reduction : test::all_reductions()) ops.push_back(reduction.name);
  ops.emplace_back("snake_affine");
  const std::vector<Shape> shapes = parse_shapes(FLAGS_shape);
  std::optional<Shape> beside_shape;
  if (!FLAGS_beside_shape.empty()) beside_shape = parse_shape("beside_shape", FLAGS_beside_shape);
  const auto is_blocked = [](const Shape& shape) { return shape.block != 1; };
  if (std::none_of(shapes.begin(), shapes.end(), is_blocked) &&
      !(beside_shape && is_blocked(*beside_shape))) {
    ops.insert(ops.end(), {"snake_antialiased", "snake_antialiased_step"});
  } else if (FLAGS_op.find("snake_antialiased") != std::string::npos) {
    throw std::invalid_argument(
        "--shape or --beside_shape has blocks of channels, which anti-aliased Snake does not take");
  }
  const std::vector<test::Type> types = {test::kFloat, test::kDouble, test::kHalf,
                                         test::kBrainFloat};
  return {choose("op", FLAGS_op, ops, [](const std::string& name) { return name; }),
          choose("type", FLAGS_type, types, [](const test::Type& type) { return type.name; }),
          parse_backends(FLAGS_backend),
          shapes,
          FLAGS_deviation,
          FLAGS_beside_usual,
          beside_shape,
          FLAGS_beside_one_thread,
          FLAGS_offset,
          FLAGS_input_offset,
          FLAGS_row_gap,
          parse_packing(FLAGS_packing),
          FLAGS_threads,
          FLAGS_seconds,
          FLAGS_rounds,
          FLAGS_peers,
          FLAGS_brief,
          FLAGS_json};
}

}  // namespace vecact::bench
