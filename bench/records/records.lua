-- Keeps as many records as its argument says, prints `ready`, and ends when its stdin closes.
records = {}
for i = 1, tonumber(arg[1]) do
  records[i] = { name = "record " .. i, tags = { i, i + 1 } }
end
print("ready")
io.stdout:flush()
io.read("*a")
