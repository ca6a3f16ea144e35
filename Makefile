PYTHON ?= python3
VENV ?= .venv
TOOLS ?= $(HOME)/.cache/manifest-fixups
BIN := $(abspath $(VENV))/bin

export PATH := $(BIN):$(TOOLS)/tools/bin:$(PATH):$(TOOLS)/argocd/bin:$(TOOLS)/actionlint/bin
export HELM3 ?= $(TOOLS)/helm3/bin/helm
export OLDER_SERVERS ?= $(TOOLS)/servers
export KUBECONFIG := $(abspath $(VENV))/no-kubeconfig

.PHONY: setup demo test e2e shortcuts stories merges combinations previews admission versions servers lint tools tables verdicts mutants bench generated picture fuzz compat

setup: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	test -x "$(BIN)/python" || $(PYTHON) -m venv "$(VENV)"
	"$(BIN)/python" -m pip install --quiet --editable ".[dev]" $(PINS)
	touch "$@"

# The main job needs PyYAML alone, so the demo runs from the source with nothing else installed.
demo: build/demo
	PYTHONPATH=src:build/demo $(PYTHON) -m manifest_fixups -n shop --create-namespaces -f examples/rendered.yaml

build/demo:
	$(PYTHON) -m venv build/pip
	build/pip/bin/pip install --quiet --target "$@" PyYAML typing-extensions

# Tests that need a program which is not installed skip, unless CI is set.
# They start the command very often, so it gets bytecode even under PYTHONDONTWRITEBYTECODE.
test: setup
	"$(BIN)/python" -m compileall -q src
	"$(BIN)/pytest" -q -n auto --dist loadgroup $(ARGS)

e2e: tools
	CI=true $(MAKE) test ARGS="-m e2e"

# Compares --jobs and --cache with plain helmfile, on many more generated helmfiles than `test` does.
shortcuts: tools
	HELMFILE_SEEDS=100 CI=true $(MAKE) test ARGS=tests/render/_helmfile/test_law_of_shortcuts.py

# Syncs every story of tests/sync_stories.py with a real Argo CD, and lets Helm upgrade between
# all sorts of hook and object, where `test` does a few of each.
stories: tools
	ALL_STORIES=1 CI=true $(MAKE) test ARGS="tests/e2e/test_stories.py tests/e2e/test_helm_verdicts.py"

# Merges blind changes to apps, sets and projects under a real Argo CD. SEED=N draws others.
merges: tools
	MERGES=40 CI=true $(MAKE) test ARGS="-rP tests/e2e/test_merges.py"

# Has a real Argo CD render sources and sets that combine options blindly. SEED=N draws others.
SEED ?= 2
combinations: tools
	SEED=$(SEED) CI=true $(MAKE) test ARGS="-rP tests/e2e/test_applications.py -k renders"

# Applies each chart of REFERENCE_DATA and then its preview to one API server.
previews: tools
	ALL_PREVIEWS=1 CI=true $(MAKE) test ARGS=tests/e2e/test_preview.py

# Sends many more pods and objects past Pod Security and admission policies than `test` does.
admission: tools
	ADMISSION_TRIALS=2000 CI=true $(MAKE) test ARGS="-rP tests/e2e/test_admission.py"

# Compares `check` with the API servers of older releases too, where `test` has only the newest.
versions: tools servers
	ALL_SERVERS=1 CI=true $(MAKE) test ARGS="-rP tests/e2e/test_versions.py"

lint: setup
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

tools: $(TOOLS)/tools/bin/kube-apiserver $(TOOLS)/helm3/bin/helm $(TOOLS)/argocd/bin/argocd \
	$(TOOLS)/actionlint/bin/actionlint

$(TOOLS)/tools/bin/kube-apiserver:
	micromamba create -y -q -p "$(TOOLS)/tools" -c conda-forge kubernetes-helm=4.2 helmfile=1.5 \
		kustomize=5.8 kubernetes-client=1.34 kubernetes-server=1.34 etcd go-yq

$(TOOLS)/argocd/bin/argocd:
	micromamba create -y -q -p "$(TOOLS)/argocd" -c conda-forge argocd-cli=3.4 redis-server

$(TOOLS)/actionlint/bin/actionlint:
	micromamba create -y -q -p "$(TOOLS)/actionlint" -c conda-forge actionlint shellcheck

$(TOOLS)/helm3/bin/helm:
	micromamba create -y -q -p "$(TOOLS)/helm3" -c conda-forge kubernetes-helm=3.19

servers: $(foreach version,1.29 1.30 1.31 1.32 1.33,$(OLDER_SERVERS)/$(version)/bin/kube-apiserver)

$(OLDER_SERVERS)/%/bin/kube-apiserver:
	micromamba create -y -q -p "$(OLDER_SERVERS)/$*" -c conda-forge kubernetes-server=$*

tables: setup tools servers
	"$(BIN)/python" -m pip download --quiet --no-deps --dest build kubernetes-validate==1.37.0
	"$(BIN)/python" scripts/generate_tables.py build/kubernetes_validate-1.37.0-*.whl

verdicts: setup tools
	"$(BIN)/python" scripts/differential.py --record tests/fixtures/verdicts.txt tests/fixtures/accepted.yaml
	RECORD_VERDICTS=1 ALL_STORIES=1 CI=true $(MAKE) test ARGS="-m e2e -k recorded"

# Counts how many of 100 random mutants the tests without a server kill.
SRC = src/manifest_fixups
mutants: setup tools
	"$(BIN)/python" -m pip install --quiet "mutmut==3.10.*" "coverage>=7.10"
	"$(BIN)/python" scripts/mutants.py $(ARGS) --source $(SRC)/_gitops $(SRC)/kube/_apply \
		$(SRC)/kube/_policies.py $(SRC)/kube/_pod_security.py $(SRC)/transforms/preview \
		--tests tests/_gitops tests/checks tests/analysis tests/transforms/preview \
		tests/kube/_apply tests/kube/test_admission_words.py tests/transforms/test_sync_plan.py

bench: setup tools
	"$(BIN)/python" benchmarks/run.py $(ARGS)

generated: setup
	"$(BIN)/python" scripts/generate_docs.py
	"$(BIN)/python" scripts/public_api.py

picture: setup
	"$(BIN)/python" scripts/screenshot.py

SECONDS_EACH ?= 60
fuzz: setup
	"$(BIN)/python" -m pip install --quiet atheris
	for target in split splice selector; do \
		"$(BIN)/python" scripts/fuzz.py $$target build/fuzz/$$target \
			-artifact_prefix=build/fuzz/ -timeout=10 -max_total_time=$(SECONDS_EACH) || exit; \
	done

# The tests that need no server, on the oldest Python with the lowest dependencies, and on the newest.
compat: tools
	rm -rf build/compat
	micromamba create -y -q -p "$(CURDIR)/build/compat/oldest" -c conda-forge python=3.10
	micromamba create -y -q -p "$(CURDIR)/build/compat/newest" -c conda-forge python
	$(MAKE) test PYTHON=build/compat/oldest/bin/python VENV=build/compat/oldest-venv \
		PINS="$$($(PYTHON) scripts/lowest_versions.py)" ARGS="-m 'not e2e' $(ARGS)"
	$(MAKE) test PYTHON=build/compat/newest/bin/python VENV=build/compat/newest-venv \
		ARGS="-m 'not e2e' $(ARGS)"
