VENV := .venv
BIN := $(VENV)/bin
# The first Python on the PATH that scispaCy supports.
PYTHON ?= $(firstword $(foreach p,python3 python3.12 python3.11,$(shell \
	$(p) -c 'import sys; (3, 11) <= sys.version_info < (3, 13) and print("$(p)")' 2>/dev/null)))

.PHONY: install demo test lint bench model neo4j neo4j-stop llm llm-stop

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml
	@test -n "$(PYTHON)" || { echo "kgbuild needs Python 3.11 or 3.12. Name one with PYTHON=..."; exit 1; }
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(VENV) --compile-bytecode --editable '.[ray]' --group dev
	tools/parser.sh $(BIN)/python
	touch $@

demo: install
	$(BIN)/kgbuild demo

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Over an hour, and leaves 3 GB in .local/full-size.
# The endpoint's row needs `make llm`, so that is started and stopped.
bench: install
	for name in linking robustness systems e3c speed loads cohort stages scale; do \
		$(BIN)/python benchmarks/$$name.py || exit; done
	mkdir -p .local
	$(BIN)/python benchmarks/full_size.py .local/full-size
	$(BIN)/python benchmarks/loads.py .local/full-size/pack
	$(MAKE) llm
	$(BIN)/python benchmarks/throughput.py http://127.0.0.1:$${LLM_PORT:-18888}; status=$$?; $(MAKE) llm-stop; exit $$status

model: install
	$(BIN)/python tools/bundled_model.py

neo4j:
	@tools/neo4j/server.sh start

neo4j-stop:
	@tools/neo4j/server.sh stop

llm: install
	@tools/llm.sh start

llm-stop:
	@tools/llm.sh stop
