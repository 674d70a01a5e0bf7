# An Emacs (stripped) package polls a build server and puts each reply in a new hidden buffer, " *ci-reply*<N>", which
# it never kills. The buffer list keeps every reply's text. An open source file and a table of completions are
# healthy. The expectation is model-labelled.
# needs: emacs-nox
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import os
import subprocess
import sys
import time

CAUSE = r"ci-reply|pipeline_id|stage_name|artifact_digest|Vbuffer_alist|(?i:(emacs|hidden|unkilled) buffers)"
SCRIPT = r""";;; -*- lexical-binding: t -*-
(defvar completions (make-hash-table :test 'equal))
(dotimes (n 20000) (puthash (format "project-function-%d" n) (list n 'defun) completions))
(with-current-buffer (get-buffer-create "main.c")
  (dotimes (n 40000) (insert (format "static int handler_%d(void) { return %d; }\n" n n))))
(defvar stages (mapcar (lambda (n) (format "{\"stage_name\":\"test-%d\",\"artifact_digest\":\"%s\"},\n"
                                           n (md5 (number-to-string n))))
                       (number-sequence 1 900)))
(defun ci-poll (number)
  (with-current-buffer (generate-new-buffer " *ci-reply*")
    (insert (format "{\"pipeline_id\":%d,\"stages\":[\n" number))
    (apply #'insert (nthcdr (% (* number 37) 600) stages))
    (insert "]}")
    (goto-char (point-min))
    (search-forward "test-")))
(garbage-collect)
(write-region "" nil "warm")
(read-string "")
(dotimes (n 1400) (ci-poll n))
(garbage-collect)
(write-region "" nil "grown")
(read-string "")
"""


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("timed out")
        time.sleep(0.02)


def resident(pid):
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("RssAnon:"))


def write(name, text):
    with open(name, "w") as file:
        file.write(text)


def report(pid, size):
    with open(os.environ["TRUTH"], "w") as truth:
        print("cause", CAUSE, size, 30, sep="\t", file=truth)
    print("ready", pid, flush=True)
    sys.stdin.read()


write("poll.el", SCRIPT)
editor = subprocess.Popen(["emacs-nox", "-Q", "--batch", "-l", "poll.el"], stdin=subprocess.PIPE, stdout=sys.stderr,
                          bufsize=0, env={**os.environ, "HOME": os.getcwd()})
try:
    wait_for(lambda: os.path.exists("warm"))
    before = resident(editor.pid)
    editor.stdin.write(b"\n")
    wait_for(lambda: os.path.exists("grown"))
    report(editor.pid, resident(editor.pid) - before)
finally:
    editor.kill()
    editor.wait()
