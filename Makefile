# make regen [CUDA=12.9 | TOOLKIT=dir] [ARGS="--docstrings"], make test, make bench. See docs/development.md.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
HEADERS := --header cuda.h --header cuda_runtime_api.h --header nvrtc.h
RELEASES := 11.8 12.0 12.4 12.8 12.9 13.0 13.5
OLDER_HEADERS := .toolkits/headers-12.9/.ready .toolkits/headers-13.0/.ready
LIBRARY_WHEELS := nvidia-nvjitlink nvidia-nvfatbin nvidia-nvvm nvidia-nvml-dev nvidia-cublas nvidia-cufft \
	nvidia-curand nvidia-cusparse nvidia-cusolver nvidia-cudnn-cu13 nvidia-nccl-cu13 nvidia-cuda-cupti \
	nvidia-cuda-profiler-api nvidia-cuda-cccl nvidia-npp nvidia-cufile nvidia-nvtx nvidia-cusparselt-cu13

# The pinned release by default, whatever CUDA_HOME says. Only the command line sets these two: CUDA="12.9 13.5".
CUDA := 13.5.1
TOOLKIT :=
FROM = $(if $(TOOLKIT),--toolkit "$(TOOLKIT)",$(CUDA:%=--cuda %))

# The tests need whole wheels, with their libraries. From CUDA 13 on these have no suffix, and crt/ has one of its own.
major = $(firstword $(subst ., ,$1))
wheels = $(if $(filter 11 12,$(call major,$1)),$(foreach part,runtime nvcc nvrtc,'nvidia-cuda-$(part)-cu$(call major,$1)==$1.*'),$(foreach part,runtime crt nvrtc,'nvidia-cuda-$(part)==$1.*'))

.PHONY: regen test lint test-releases test-libraries test-platforms test-python bench
.PRECIOUS: .toolkits/%/.ready

regen: $(VENV)/.ready
	$(BIN)/cudagen $(HEADERS) $(FROM) $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest -n auto $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-releases: $(VENV)/.dev $(RELEASES:%=.toolkits/%/.ready)
	$(BIN)/pytest -n auto -m releases $(ARGS)

test-libraries: $(VENV)/.dev .toolkits/libraries/.ready $(OLDER_HEADERS) .toolkits/nvmath/.ready
	$(BIN)/pytest -n auto -m libraries $(ARGS)

# aarch64 under qemu and Windows under Wine. tests/platforms/emulators.py names the Debian packages.
test-platforms: $(VENV)/.dev
	$(BIN)/pytest -n 2 --dist loadfile -m platforms $(ARGS)

# The tests of generated code under another interpreter: make test-python WITH=python3.10
test-python: $(VENV)/.ready
	"$(WITH)" -m venv --clear .pythons/current
	.pythons/current/bin/python -m pip install --quiet --disable-pip-version-check pytest pytest-xdist numpy
	CUDAGEN=$(abspath $(BIN)/cudagen) .pythons/current/bin/python -W error -m pytest -n auto tests/package $(ARGS)

# A Python from conda-forge, as .pythons/VERSION/bin/python: make python-3.15, or python-3.14t for a free-threaded one.
python-%:
	micromamba create --quiet --yes --prefix $(abspath .pythons/$*) --channel conda-forge \
		python=$(*:t=) $(if $(filter %t,$*),python-freethreading)
	.pythons/$*/bin/python -c 'import sys; assert "%d.%d%s" % (*sys.version_info[:2], sys.abiflags) == "$*"'

bench: $(VENV)/.dev $(VENV)/.bench .toolkits/bench/.ready .toolkits/12.9/.ready
	$(BIN)/python -m benchmarks $(ARGS)

$(VENV)/.ready: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(PIP) -e '.[cuda13]'
	touch $@

$(VENV)/.%: $(VENV)/.ready
	$(PIP) -e '.[$*]'
	touch $@

.toolkits/libraries/.ready: | $(VENV)/.ready
	$(PIP) --no-deps --upgrade --target $(@D) $(call wheels,13.5) $(LIBRARY_WHEELS)
	touch $@

# Unlike the wheels, these packages hold the headers without the libraries.
.toolkits/headers-%/.ready:
	micromamba create --quiet --yes --no-deps --prefix $(abspath $(@D)) --channel conda-forge cuda-version=$* \
		$(patsubst %,lib%-dev,cublas cufft curand cusparse cusolver) $(patsubst %,cuda-%_linux-64,cudart-dev crt-dev cccl)
	touch $@

.toolkits/nvmath/.ready: | $(VENV)/.ready
	$(PIP) --no-deps --upgrade --target $(@D) nvmath-python==1.1.0
	touch $@

.toolkits/bench/.ready: | $(VENV)/.ready
	$(PIP) --no-deps --upgrade --target $(@D) $(call wheels,13.5) nvidia-nvml-dev nvidia-cublas nvidia-cuda-cccl
	touch $@

.toolkits/%/.ready: | $(VENV)/.ready
	$(PIP) --no-deps --upgrade --target $(@D) $(call wheels,$*)
	touch $@
