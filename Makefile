# Every target makes the environment that it needs, from the versions in constraints.txt.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: book lab values train-extra test lint results bench bench-encoder

book: $(VENV)/.installed
	$(BIN)/svlib book

lab: $(VENV)/.installed
	$(BIN)/python -m svbook.lab $(ARGS)

values: $(VENV)/.installed
	$(BIN)/python -m svbook.values

# PyTorch is large, so only this target and lint install it. Without it, the training tests skip.
train-extra: $(VENV)/.has-train

test: $(VENV)/.installed
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/.has-train
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --exclude '*.md' .
	$(BIN)/mypy
	$(BIN)/lint-imports

results: $(VENV)/.installed
	$(BIN)/svlib results $(ARGS)

bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks $(ARGS)

# Resemblyzer's own choice of webrtcvad no longer imports, so its dependencies are named here.
bench-encoder:
	$(PYTHON) -m venv $(VENV)-encoder
	$(VENV)-encoder/$(notdir $(BIN))/python -m pip install --quiet -c constraints.txt -e . librosa torch==2.13.0 webrtcvad-wheels==2.0.14
	$(VENV)-encoder/$(notdir $(BIN))/python -m pip install --quiet --no-deps resemblyzer==0.1.4
	LOKY_MAX_CPU_COUNT=1 $(VENV)-encoder/$(notdir $(BIN))/python -m benchmarks encoder

# The book, the lab and the tests share one installation, so none needs a network after another.
$(VENV)/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("Python 3.11 to 3.13 is needed: try make PYTHON=python3.13")'
	@command -v $(firstword $(CC)) >/dev/null || { echo "A C compiler is needed to build pysptk: install gcc or clang (on macOS, xcode-select --install)." >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[lab,test,dask]'
	@touch $@

$(VENV)/.has-bench: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[bench]'
	@touch $@

$(VENV)/.has-train: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[train]'
	@touch $@
