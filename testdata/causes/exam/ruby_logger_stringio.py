# A Ruby worker still logs to the StringIO that a test helper set up, so one string holds every line ever logged.
# The route table is innocent.
# needs: ruby
# run: exec python3 -B "$SRC"
from cause import ask, hold, start, write

CAUSE = r"StringIO|CAPTURED_LOG|@logdev|request served"

write("worker.rb", """require "logger"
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
    hold(ruby.pid, CAUSE, int(size.read()))
