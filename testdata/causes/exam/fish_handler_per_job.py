# A fish (stripped) dispatcher defines an event handler for each transcoding job, which inherits a copy of the job's
# list of segments. No handler erases itself after it has fired, so the function table keeps every copy. The global
# list of the media library's titles is healthy. The expectation is model-labelled.
# needs: fish
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import os

from cause import ask, hold, start, write

CAUSE = (r"on_transcoded|transcoded_\d|spool/transcode|segment[s_]|function_(properties|set|info)|inherit_vars"
         r"|(?i:function table|event handler)")

write("dispatcher.fish", """
set -g library "Library title "(seq 12000)", remastered edition"
set -g numbers (seq 1000 1119)
set -g finished 0

function submit -a job
    set -l segments /spool/transcode/job$job/segment_$numbers.ts
    function on_transcoded_$job --on-event transcoded_$job --inherit-variable segments
        set -g finished (math $finished + (count $segments))
    end
end

echo MARK
while read -l job
    if test $job = status
        echo MARK $finished
    else
        submit $job
        emit transcoded_$job
    end
end
""")
home = os.getcwd()
shell = start("fish", "--no-config", "dispatcher.fish", env={"PATH": os.environ["PATH"], "HOME": home})
before = ask(shell, "")
after = ask(shell, "".join(f"{job}\n" for job in range(50000, 52400)) + "status\n")
hold(shell.pid, CAUSE, after - before)
