PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench

run: .venv/.app
	$(BIN)/dlcore

test: .venv/.dev
	$(BIN)/python -c "import dlcore.search; dlcore.search.warm_up()"
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -rs -n 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# All benchmarks, or some: make bench ONLY="speed accuracy"
bench: .venv/.dev .venv-peers/.ready
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/.app: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -e .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -e ".[dev]"
	touch $@

# utlvce needs numpy 1, so the peers live apart. UT-IGSP needs networkx without saying so, and a
# later graphical-models would bring in PyTorch.
PEERS := "numpy<2" utlvce==0.1.1 ges==1.1.1 gies==0.0.3 gnies==0.3.3 networkx \
	graphical-model-learning==0.1a8 conditional-independence==0.1a6 graphical-models==0.1a11

.venv-peers/.ready: Makefile | $(BIN)/uv
	$(PYTHON) -m venv .venv-peers
	$(BIN)/uv pip install --quiet --python .venv-peers/bin/python $(PEERS)
	touch $@
