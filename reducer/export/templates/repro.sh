#!/bin/sh
# Exits with a status other than 0 while the bug is there.
case=$(cd "$(dirname "$0")" && pwd)/test.ll
{% if fallback %}
program=$(command -v reduce) || program={{ fallback | quoted }}
{% else %}
default={{ program | quoted }}
program=${COMPILER:-$default}
{% endif %}
{% if not is_test %}
scratch=$(mktemp -d) && cd "$scratch" || exit
trap 'rm -rf "$scratch"' EXIT
{% endif %}
ulimit -c 0
{% if cpu_seconds %}
ulimit -t {{ cpu_seconds }} # the bug is a hang
{% endif %}
{% set run = '"$program" ' ~ arguments ~ (' >/dev/null && exit 1' if is_test else ' >/dev/null || exit') %}
{% if attempts > 1 %}
for _ in $(seq {{ attempts }}); do # it does not show every time
    {{ run }}
done
{% else %}
{{ run }}
{% endif %}
echo "The bug does not show."
