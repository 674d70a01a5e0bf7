# Completion for heapinspect. The options, views and formats come from its --help, so they are never out of date.
# shellcheck shell=bash

# _heapinspect_offer COMPGEN-OPTION... adds those matches of the caller's $cur.
_heapinspect_offer() {
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$cur")
}

_heapinspect() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword split
	_init_completion -s || return
	local help line options=()
	local -A argument_of=()
	local pattern='^  ((-.), )?(--[a-z-]+) ([A-Z]*)'
	help=$("${words[0]/#\~/$HOME}" --help 2>/dev/null)
	while IFS= read -r line; do
		[[ $line =~ $pattern ]] || continue
		options+=("${BASH_REMATCH[3]}")
		argument_of[${BASH_REMATCH[3]}]=${BASH_REMATCH[4]}
		[[ -z ${BASH_REMATCH[2]} ]] || argument_of[${BASH_REMATCH[2]}]=${BASH_REMATCH[4]}
	done <<<"$help"

	# After --run, the first word that is no option begins the command.
	local at runs=
	for ((at = 1; at < COMP_CWORD; at++)); do
		[[ ${COMP_WORDS[at]} == --run ]] && runs=1
		[[ $runs && ${COMP_WORDS[at + 1]} != = && -z ${argument_of[${COMP_WORDS[at]:--}]-} ]] || continue
		[[ ${COMP_WORDS[at]} != = ]] || continue
		if [[ ${COMP_WORDS[at]} == -- || ${COMP_WORDS[at + 1]} != -* ]]; then
			_command_offset $((at + 1))
			return
		fi
	done

	case $prev:${argument_of[${prev:--}]-} in
	--view:*) _heapinspect_offer -W "$(sed -n '/^Views/,/^$/s/^  \([^ ]*\).*/\1/p' <<<"$help")" ;;
	--format:*) _heapinspect_offer -W "$(sed -n 's/^Formats://p' <<<"$help")" ;;
	*:PID) _pids ;;
	*:DIR) _filedir -d ;;
	*:FILE | *:CORE) _filedir ;;
	*:) if [[ $cur == -* ]]; then _heapinspect_offer -W "${options[*]}"; else _filedir; fi ;;
	esac
}

complete -F _heapinspect heapinspect
