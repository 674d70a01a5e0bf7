# A Ruby worker still logs to the StringIO that a test helper set up, so one string holds every line ever logged.
# The route table is innocent.
# needs: ruby
# run: exec python3 -B "$SRC"
import atexit
import os
import subprocess
import sys

CAUSE = r"StringIO|CAPTURED_LOG|@logdev|request served"


def resident(pid):
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("RssAnon:"))


def start(*command, **options):
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options)
    atexit.register(process.wait)
    atexit.register(process.kill)
    return process


def ask(process, text):
    """Sends the text, waits for the mark, and returns the resident size."""
    process.stdin.write(text)
    process.stdin.flush()
    for line in process.stdout:
        if "MARK" in line:
            return resident(process.pid)
    sys.exit("the program ended early")


def save(name, text):
    with open(name, "w") as file:
        file.write(text)


def hold(process, size):
    save(os.environ["TRUTH"], f"cause\t{CAUSE}\t{size}\t30\n")
    print("ready", process.pid, flush=True)
    sys.stdin.read()


save("worker.rb", """require "logger"
require "stringio"
$stdout.sync = true
ROUTES = (1..20000).to_h { |n| ["/shop/item/#{n}", {controller: "items#{n}"}] }
CAPTURED_LOG = StringIO.new
LOG = Logger.new(CAPTURED_LOG, formatter: proc { |_, _, _, text| text })
puts "MARK"
gets
detail = " header=value" * 90 + "\\n"
45000.times { |n| LOG.info("request served #{n}"); LOG << detail }
GC.start
File.write("size", CAPTURED_LOG.size)
puts "MARK"
gets
""")
ruby = start("ruby", "worker.rb")
ask(ruby, "")
ask(ruby, "\n")
with open("size") as size:
    hold(ruby, int(size.read()))
