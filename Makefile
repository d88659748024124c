# Shortcuts for working on vecact. To use it in a program, CMake is all that you need.
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
ARGS ?=
WITH ?=
MAKEFLAGS += --no-print-directory

VENV := $(BUILD)/venv
PIP := $(VENV)/bin/pip install --quiet --disable-pip-version-check --no-compile
SOURCES = $(shell find include src integrations python test bench examples tools -regex '.*\.\(h\|c\|cc\|cu\|cuh\)')
# The x86 backend that would not run here.
UNUSED_BACKEND = $(if $(shell grep -m1 -ow avx512bw /proc/cpuinfo),avx2,avx512)

.PHONY: help run test test-cpp python bench sweep lint format generate coefficients rounding build

# compile(directory, CMake's flags, the build's flags)
define compile
	cmake -S . -B $(1) $(2) $(CMAKE_FLAGS)
	MAKEFLAGS=--no-print-directory cmake --build $(1) --parallel $(JOBS) $(3)
endef
ctest = ctest --test-dir $(1) --parallel $(JOBS) --output-on-failure $(2) $(ARGS)

run:  ## Build the library, and show the speed and the error of a few ops
	@tools/install_packages.sh library
	$(call compile,$(BUILD)/run,-DVECACT_BUILD_TESTS=OFF -DVECACT_CUDA=OFF -DVECACT_ONNXRUNTIME=OFF -DVECACT_LEAVE_OUT=$(UNUSED_BACKEND) --log-level=WARNING,--target vecact_demo)
	@echo && $(BUILD)/run/vecact_demo

help:  ## This list. ARGS goes to ctest, the sweep or the benchmark, and CMAKE_FLAGS to CMake
	@sed -nE 's/^([a-z-]+):.*## /\1\t/p' Makefile | expand -t 14

test:  ## All tests: test-cpp, and then those of Python, for which it downloads 6 GB
	@tools/install_packages.sh build python
	$(MAKE) -j2 test-cpp $(VENV)/python
	$(MAKE) python
	$(call ctest,$(BUILD),-L python)

test-cpp: $(if $(WITH),with-$(WITH),build)  ## The C, C++ and CUDA tests. WITH=clang, asan, tsan, neon, cutlass or compute-sanitizer
	$(if $(WITH),,$(call ctest,$(BUILD),-LE python))

python: $(VENV)/python  ## Build the Python package in build/python; PyTorch goes into build/venv
	$(MAKE) build CMAKE_FLAGS='$(CMAKE_FLAGS) -DVECACT_BUILD_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(VENV))/bin/python'

bench: $(VENV)/bench  ## The benchmark, with current peers from conda-forge. docs/performance.md has its parts
	$(PIP) --no-deps bigvgan==2.4.1 kokoro==0.9.4
	cmake -DPREFIX=$(abspath $(BUILD))/peer_prefix -P bench/peers/fetch.cmake
	$(MAKE) python CMAKE_FLAGS='$(CMAKE_FLAGS) -DVECACT_PEER_PREFIX=$(abspath $(BUILD))/peer_prefix'
	PYTHONPATH=$(BUILD)/python $(VENV)/bin/python -m bench --build=$(BUILD) $(ARGS)

sweep: build $(VENV)/plots  ## Check every f32 and 16-bit input, and huge arrays; writes docs/errors.md
	rm -f $(BUILD)/errors.jsonl
	$(BUILD)/vecact_test --gtest_filter='*Sweep*:*Every16BitInput*:*Past32Bits*:*Twin/fma3*:*Twin/avx512f' \
	  --sweep_stride=1 --huge --error_report=$(BUILD)/errors.jsonl $(ARGS)
	$(VENV)/bin/python tools/errors/write.py $(BUILD)/errors.jsonl

lint: python $(VENV)/lint  ## clang-format, clang-tidy, ruff and mypy
	@tools/install_packages.sh lint
	clang-format-14 --dry-run --Werror $(SOURCES)
	tools/tidy.sh $(BUILD) $(JOBS)
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/ruff check .
	$(VENV)/bin/mypy bench tools python/write_stubs.py $(BUILD)/python/vecact  # There the package has its stub.

format: $(VENV)/lint  ## Rewrite the sources in the project's format
	@tools/install_packages.sh lint
	clang-format-14 -i $(SOURCES)
	$(VENV)/bin/ruff format .

generate:  ## Write the C prototypes and the manual's tables of ops from the op list
	python3 tools/write_ops.py

# write_tables(script and arguments, header)
define write_tables
	@tools/install_packages.sh lint
	$(VENV)/bin/python tools/coefficients/$(1) > $(BUILD)/$(2)
	clang-format-14 --style=file:.clang-format -i $(BUILD)/$(2)
	mv $(BUILD)/$(2) include/vecact/detail/math/$(2)
endef

coefficients: $(VENV)/coefficients  ## Fit the polynomials again
	$(call write_tables,generate.py,coefficients.h)

rounding: $(VENV)/coefficients  ## Search again for the 16-bit formulas' constants. The first run needs a GPU
	$(call write_tables,round_16_bits.py $(BUILD)/gpu.npz,rounding_tables.h)

# ---- The steps of those ----

build:
	@tools/install_packages.sh build
	$(call compile,$(BUILD),-DVECACT_BUILD_TESTS=ON -DVECACT_BUILD_BENCH=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON)

# test_apart(packages, CMake's flags, ctest's flags): the tests in a build of their own, without CUDA.
define test_apart
	@tools/install_packages.sh build $(1)
	$(call compile,$(BUILD)/$(WITH),-DVECACT_BUILD_TESTS=ON -DVECACT_BUILD_BENCH=OFF -DVECACT_CUDA=OFF -DVECACT_ONNXRUNTIME=OFF -DVECACT_WERROR=ON $(2))
	$(call ctest,$(BUILD)/$(WITH),$(3))
endef
CLANG := -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19
sanitize = $(CLANG) -DCMAKE_CXX_FLAGS='$(addprefix -fsanitize=,$(1)) -fno-sanitize-recover=all -g1' \
  -DCMAKE_CXX_FLAGS_RELEASE=-O1

with-clang:
	$(call test_apart,clang,$(CLANG))

with-asan:
	$(call test_apart,clang,$(call sanitize,address undefined))

with-tsan: export TSAN_OPTIONS := suppressions=$(abspath test/support/tsan_suppressions.txt)
with-tsan:
	$(call test_apart,clang,$(call sanitize,thread),-R 'Thread|Executor')

with-neon: export ARM64_ROOT := $(abspath $(BUILD))/arm64
with-neon: export VECACT_REQUIRE := neon
with-neon:
	@tools/install_packages.sh build neon
	tools/fetch_arm64.sh $(ARM64_ROOT)
	$(call test_apart,neon,--toolchain cmake/aarch64.cmake,-E '/scalar|DeathTest')

with-cutlass: export VECACT_REQUIRE := cuda
with-cutlass: $(VENV)/cutlass
	$(MAKE) build BUILD=$(BUILD)/cutlass CMAKE_FLAGS="$(CMAKE_FLAGS) -DCMAKE_CUDA_ARCHITECTURES=90-real \
	  -DVECACT_CUTLASS_INCLUDE_DIR=$$(echo $(abspath $(VENV))/lib/*/site-packages/cutlass_library/source/include)"
	$(call ctest,$(BUILD)/cutlass,-R 'Cutlass|gemm_snake')

with-compute-sanitizer: build
	test/support/sanitize_cuda.sh $(BUILD)/vecact_test $(JOBS)

cupy := $(if $(wildcard /dev/nvidia0),cupy-cuda13x)
python_packages := accelerate build jax matplotlib ml_dtypes nanobind==3.1.0 numpy onnx onnxruntime \
  onnxscript pytest pytest-xdist scikit-build-core torch==2.16.0 transformers==5.27.1 $(cupy)
bench_packages := attrs diffusers librosa scipy snac==1.2.1 torch==2.16.0
lint_packages := ruff==0.17.8 mypy==2.5.0 numpy
plots_packages := matplotlib
coefficients_packages := mpmath gmpy2 numpy $(cupy)
cutlass_packages := --no-deps nvidia-cutlass==4.2.0.0

# A marker file for each set of Python packages.
$(VENV)/%: Makefile
	@tools/install_packages.sh python
	python3 -m venv $(VENV)
	$(PIP) $($*_packages)
	touch $@
