# An Emacs (stripped) package polls a build server and puts each reply in a new hidden buffer, " *ci-reply*<N>", which
# it never kills. The buffer list keeps every reply's text. An open source file and a table of completions are
# healthy. The expectation is model-labelled.
# needs: emacs-nox
# run: exec python3 -B "$SRC"
"""The size is the growth of the anonymous resident memory."""
import os
import subprocess
import sys

from cause import hold, resident, wait_for, write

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

write("poll.el", SCRIPT)
editor = subprocess.Popen(["emacs-nox", "-Q", "--batch", "-l", "poll.el"], stdin=subprocess.PIPE, stdout=sys.stderr,
                          bufsize=0, env={**os.environ, "HOME": os.getcwd()})
try:
    wait_for(lambda: os.path.exists("warm"))
    before = resident(editor.pid)
    editor.stdin.write(b"\n")
    wait_for(lambda: os.path.exists("grown"))
    hold(editor.pid, CAUSE, resident(editor.pid) - before)
finally:
    editor.kill()
    editor.wait()
