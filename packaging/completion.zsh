#compdef heapinspect
# The options, views and formats come from heapinspect's --help, so they are never out of date.

local line action text
local -a help specs views formats match mbegin mend
local MATCH MBEGIN MEND
help=("${(@f)$(_call_program options ${words[1]} --help 2>/dev/null)}")

for line in $help; do
	if [[ $line =~ '^  ((-.), )?(--[a-z-]+) ([A-Z]*) *(.*)' ]]; then
		case $match[3]:$match[4] in
		(--view:*) action='{_describe view views}' ;;
		(--format:*) action='{_describe format formats}' ;;
		(*:PID) action=_pids ;;
		(*:DIR) action='_files -/' ;;
		(*:FILE | *:CORE) action=_files ;;
		(*) action=' ' ;;
		esac
		text="[${${match[5]//\[/\\[}//\]/\\]}]${match[4]:+:$match[4]:$action}"
		specs+=("*$match[3]${match[4]:+=}$text")
		[[ -z $match[2] ]] || specs+=("*$match[2]${match[4]:++}$text")
	elif [[ $line =~ '^  ([a-z]+) +(.*)' ]]; then
		views+=("$match[1]:$match[2]")
	elif [[ $line == Formats:* ]]; then
		formats=(${=line#Formats:})
	fi
done

if (( ${words[(i)--run]} < CURRENT )); then
	_arguments -s -S -A '-*' $specs '*::command:_normal'
else
	_arguments -s -S $specs '1:core:_files' '2:executable:_files'
fi
