# shellcheck shell=bash
# Completion for clarify. The words come from the command itself, so they are never out of date.

_clarify() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words="" i
  for ((i = 1; i < COMP_CWORD; ++i)); do
    [[ ${COMP_WORDS[i]} == -- ]] || continue
    if declare -F _command_offset >/dev/null; then _command_offset $((i + 1)); fi
    return
  done
  if ((COMP_CWORD == 1)); then
    words="--help --version $("$1" --help | sed -n '/^Subcommands/,$s/^  \([a-z]\+\) .*/\1/p')"
  elif [[ $previous == --as ]]; then
    words=$("$1" profile --list 2>/dev/null | sed -n 's/^ *\([a-z]\+-[a-z0-9-]\+\)\( .*\)\?$/\1/p')
  elif [[ $previous == --checks ]]; then
    for i in $("$1" check --help | sed -n 's/^ *--checks .* of //p' | sed 's/,\| and//g'); do
      words+=" ${current%"${current##*,}"}$i"
    done
  elif [[ $current == -* ]]; then
    words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -o -- '--[a-z]\+' | sort -u)
  elif [[ $previous == rules ]]; then
    words=$("$1" rules | sed -n 's/^ *\([a-z]\+-[a-z-]\+\) .*/\1/p')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _clarify clarify
