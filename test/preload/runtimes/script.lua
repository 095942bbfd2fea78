-- Uses each kind of request through luv, which Lua loads late and locally, and
-- prints what it gets. With the argument "blocked", it needs more threads than
-- libuv has.
local uv = require("luv")

-- Makes the asynchronous call, and returns what its callback gets.
local function await(name, ...)
  local results
  local arguments = table.pack(...)
  arguments[arguments.n + 1] = function(...) results = table.pack(...) end
  assert(uv[name](table.unpack(arguments, 1, arguments.n + 1)))
  while not results do uv.run("once") end
  return table.unpack(results, 1, results.n)
end

local function value(name, ...)
  local err, result = await(name, ...)
  assert(not err, err)
  return result
end

if arg[1] == "blocked" then
  for _ = 1, 8 do uv.fs_open("fifo", "r", 0, function() end) end
  value("fs_stat", ".")
  value("getaddrinfo", "localhost", nil, nil)
  print("not held up")
  os.exit(0)
end

local file = value("fs_open", "a", "w+", tonumber("640", 8))
print(value("fs_write", file, { "one ", "two ", "three ", "four ", "five" }, 0))
print(value("fs_read", file, 9, 4))
print(value("fs_fstat", file).size, value("fs_close", file))
print(value("fs_symlink", "a", "link", nil), value("fs_readlink", "link"))
print(await("fs_rename", "none", "other"))
print(uv.fs_stat(value("fs_mkdtemp", "tmp-XXXXXX")).type)
print(uv.fs_scandir_next(value("fs_scandir", ".")))
print(value("getaddrinfo", "localhost", "80", { family = "inet" })[1].addr)
print(#value("random", 16, 0))

local work = uv.new_work(function(n) return n * n end, print)
work:queue(12)
uv.run()
print("end")
