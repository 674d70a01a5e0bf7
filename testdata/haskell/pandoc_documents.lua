-- build: cp "$SRC" "$OUT.lua"
-- run: exec pandoc lua "$OUT.lua" "$TRUTH"
--
-- Makes pandoc, which is static and stripped, keep documents through stable pointers.
local documents, sections = 30, 100
parsed = {}
for d = 1, documents do
  parsed[d] = pandoc.read(("# Section\n\nSome `naïve` text.\n\n"):rep(sections), "commonmark")
  pandoc.write(parsed[d], "native") -- evaluates it
end

local truth = assert(io.open(arg[1], "w"))
truth:write(("count\tghc\tText\\.Pandoc\\.Definition\\.Header\t%d\t1\n"):format(documents * sections))
truth:close()
print "ready"
io.stdout:flush()
io.read "a"
