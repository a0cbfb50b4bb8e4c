#!/usr/bin/env bash
# Installs spaCy's small English pipeline, which is not on PyPI, for the Python given.
set -euo pipefail
python=$1
"$python" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("en_core_web_sm"))' && exit
if conda=$(command -v micromamba || command -v mamba || command -v conda); then
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  site=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  "$conda" create --quiet --yes --no-deps --always-copy --prefix "$scratch/env" --override-channels \
    --channel conda-forge spacy-model-en_core_web_sm=3.8 >&2
  find "$scratch/env" -name 'en_core_web_sm*' -prune -exec cp -R {} "$site" \;
else
  "$python" -m spacy download en_core_web_sm
fi
