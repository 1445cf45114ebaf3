-- Finds requires in the compiler's listing and resolves them with searchpath. Arguments: the project's roots.
local templates = {}
for _, root in ipairs(arg) do
  templates[#templates + 1] = root .. "/?.lua;" .. root .. "/?/init.lua"
end

for path in io.lines() do
  print(path)
  local listing = assert(io.popen(("%q -p -l -l %q"):format(os.getenv("LUAC"), path))):read("a")
  -- After `local require = require` it is loaded from an upvalue or a register.
  listing = listing:gsub("; require\n", '_ENV "require"\n')
  local register = listing:match("\n\t(%d+)\trequire\t%d")
  if register then listing = listing:gsub("MOVE%s+%d+ " .. register .. "\n", '_ENV "require"\n') end
  -- `require` is loaded, then a constant, then comes the call: `pcall(require, "x")` looks the same.
  for name in listing:gmatch('_ENV "require"\n[^\n]*LOADK[^\n]*; "([^"\n]+)"\n[^\n]*CALL') do
    local found = package.searchpath(name, table.concat(templates, ";"))
    if found then print(path, (found:gsub("^%./", ""))) end
  end
end
