#!/usr/bin/env bash
# The built wheel, away from the checkout, at both ends of what pyproject.toml claims.
# Usage: tests/versions.sh [PYTEST_ARGUMENT...]
set -euo pipefail
cd "$(dirname "$0")/.."
uv=$PWD/.venv/bin/uv
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$uv" build --quiet --wheel --out-dir "$scratch"
mkdir "$scratch/tests-only"
cp -r pyproject.toml README.md constraints.txt benchmarks deploy docs examples helm tests "$scratch/tests-only"
for kept in "$PWD/../shared:shared" "$PWD/.tools:tests-only/.tools"; do
  if [ -e "${kept%:*}" ]; then ln -s "${kept%:*}" "$scratch/${kept#*:}"; fi
done
cd "$scratch/tests-only"

for end in ${ENDS:-3.11:lowest-direct 3.13:highest}; do
  echo "== Python ${end%:*}, ${end#*:} dependencies"
  environment=$scratch/${end%:*}
  "$uv" venv --quiet --python "${end%:*}" "$environment"
  "$uv" pip install --quiet --python "$environment" --compile-bytecode --resolution "${end#*:}" \
    --requirements pyproject.toml --group test "$scratch"/*.whl
  "$environment/bin/python" -m tests.support.programs
  "$environment/bin/pytest" -q -n 2 --dist loadgroup "$@"
done
